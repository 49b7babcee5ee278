"""The commits whose symbols are still to be worked out: one marker file each.

A marker goes only when its commit's note is written, so a job that is killed loses nothing. Its
size counts the attempts.
"""

import subprocess
from collections.abc import Iterable
from pathlib import Path

from lsp_recorder.capture import layout, programs
from lsp_recorder.record.workspace import LockedWorkspace
from lsp_recorder.store.locks import is_held
from lsp_recorder.store.store import Store


def marker(store: Store, commit: str) -> Path:
    return store.path / "symbols" / commit


def job_lock(store: Store) -> Path:
    return store.path / "symbols.lock"


def queued(store: Store) -> list[str]:
    return [path.name for path in store.entries("symbols")]


def enqueue(workspace: LockedWorkspace, commits: Iterable[str]) -> None:
    """The job starts when that is released."""
    if workspace.settings.symbols:
        for commit in commits:
            layout.write_whole(str(marker(workspace.store, commit)), b"")


def start_job(store: Store) -> None:
    """Unless there is nothing to do, or a job is at it. Nobody waits for it."""
    if not queued(store) or is_held(job_lock(store)):
        return
    subprocess.Popen(
        programs.worker_command("symbols", str(store.path)),
        cwd="/",  # the worktree that we are in may be removed
        env=programs.git_environment(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
