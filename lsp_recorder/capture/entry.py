"""Where `proxy` and `hook` start, from the launcher or from the command line."""

import os
import sys

GIT_HOOKS = ("prepare-commit-msg", "commit-msg", "post-commit", "post-rewrite", "pre-push")


def run(arguments: list[str], home: str | None = None) -> None:
    """Run a hot command and end the process. `home` is the folder whose launcher started us."""
    if arguments[0] == "proxy":
        from lsp_recorder.capture.relay import become_server

        become_server(arguments[2:] if arguments[1:2] == ["--"] else arguments[1:], home)

    if arguments[0] == "mcp":
        _become_mcp_server(home, *arguments[1:2])

    status = 0
    try:
        if arguments[1] in (*GIT_HOOKS, "probe"):  # `doctor` sends the last
            from lsp_recorder.capture.git_hook import on_git_hook

            status = on_git_hook(arguments[1], arguments[2:])
        else:
            from lsp_recorder.capture.agent_hook import on_agent_hook
            from lsp_recorder.capture.hook import MAX_EVENT_BYTES

            data = sys.stdin.buffer.read(MAX_EVENT_BYTES + 1)
            while sys.stdin.buffer.read(1 << 16):
                pass  # the agent must be able to write all of it
            on_agent_hook(arguments[1], data, home, *arguments[2:3])
    except Exception as error:
        _leave_word(home, f"hook {arguments[1]}", error)
    os._exit(status)


def _become_mcp_server(home: str | None, folder: str = ".") -> None:
    """It needs the libraries, which a launcher's Python does not load."""
    from lsp_recorder.capture import everywhere, layout, programs

    folder = folder if os.path.isdir(folder) else "."  # an agent may not fill in its variable
    here = layout.find_worktree(folder)
    if home and layout.is_user_folder(home):
        if here is None or everywhere.refusal(here, home):
            os.execv(sys.executable, programs.worker_command("no-tools", home))
    elif home and not (here and here.store == home):
        folder = os.path.dirname(os.path.dirname(home))
    os.execv(sys.executable, [sys.executable, "-E", "-P", "-m", "lsp_recorder", "mcp", folder])


def _leave_word(home: str | None, job: str, error: Exception) -> None:
    """The worker writes the log, since it may load libraries."""
    import traceback

    from lsp_recorder.capture import layout, programs

    worktree = layout.find_worktree(".")
    store = home or (worktree.store if worktree else None)
    if layout.is_user_folder(home):
        store = worktree.store if worktree and worktree.is_recorded() else None
    layout.note_miss(store, f"{job}: {error!r}")
    if store and not isinstance(error, OSError | ValueError):  # the disk, or an event's JSON
        programs.start_work("log", store, job, traceback.format_exc()[-20_000:])
