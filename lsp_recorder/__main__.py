"""The `lsp-recorder` program. Hot commands leave before the command-line library is loaded."""

import sys


def main() -> None:
    _refuse_windows()
    arguments = sys.argv[1:]
    if arguments[:1] in (["proxy"], ["hook"]) and arguments[1:2] not in ([], ["--help"], ["-h"]):
        from lsp_recorder.capture.entry import run

        run(arguments)

    import gc

    gc.set_threshold(100_000)  # a command builds many objects and frees few
    from lsp_recorder.cli.main import main as command_line

    command_line(prog_name="lsp-recorder")


def _refuse_windows() -> None:
    try:
        import fcntl  # noqa: F401
    except ImportError:
        print("lsp-recorder does not run on Windows itself. Use it inside WSL.", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
