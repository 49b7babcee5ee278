"""Only the help of `proxy`: a real run leaves in `__main__`, before click is loaded."""

import click

from lsp_recorder.capture.entry import run


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("command", nargs=-1, type=click.UNPROCESSED)
def proxy(command: tuple[str, ...]) -> None:
    """Stand in for a language server, and record its traffic.

    Give it to any LSP client in place of the server's own command:

        lsp-recorder proxy -- pyright-langserver --stdio
    """
    run(["proxy", "--", *command])
