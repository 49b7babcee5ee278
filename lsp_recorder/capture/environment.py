"""Gives a recorded server the project's Python environment, which few people activate first."""

import os

from lsp_recorder.capture import layout

_NO_MONITOR = ("-c", "core.fsmonitor=false")  # a repository's settings can name any program for it


def activate_project() -> None:
    """One in which git tracks a file came with a branch, and the server must not run from it."""
    worktree = layout.find_worktree(os.getcwd())
    if worktree is None:
        return
    for folder in dict.fromkeys((os.getcwd(), worktree.root)):
        for name in (".venv", "venv"):
            path = os.path.join(folder, name)
            if os.path.isfile(f"{path}/pyvenv.cfg"):
                if os.environ.get("VIRTUAL_ENV") != path and _is_untracked(folder, name):
                    os.environ["VIRTUAL_ENV"] = path
                    os.environ["PATH"] = (
                        f"{path}/bin{os.pathsep}{os.environ.get('PATH', os.defpath)}"
                    )
                return


def would_run_a_strangers_compiler(program: str) -> bool:
    """typescript-language-server loads a project's own TypeScript, and a clone can bring one."""
    from lsp_recorder.capture.programs import git

    worktree = layout.find_worktree(".") if "typescript" in os.path.basename(program) else None
    if worktree is None or os.path.exists(f"{worktree.store}/launcher"):
        return False
    # A folder on the way to it can be a tracked link.
    patterns = ("**/typescript/lib/tsserver.js", "**/node_modules", "**/node_modules/typescript")
    try:
        return bool(
            git(".", *_NO_MONITOR, "ls-files", "--", *(f":(glob,icase){each}" for each in patterns))
        )
    except OSError:
        return True


def _is_untracked(folder: str, name: str) -> bool:
    from lsp_recorder.capture.programs import git

    return not git(folder, *_NO_MONITOR, "ls-files", "--", f":(icase){name}")
