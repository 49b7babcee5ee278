"""Sync on push. A pre-push hook cannot know if the push will happen, so this waits and looks."""

import os
from contextlib import suppress

import psutil

from lsp_recorder.capture import layout

SYNC_SECONDS = 60
_LONGEST_PUSH = 1800


def outlast_push() -> None:
    """Let the hook return, and go on in a detached process when `git push` has ended."""
    push = next((parent for parent in psutil.Process().parents() if parent.name() == "git"), None)
    if os.fork():
        os._exit(0)
    os.setsid()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    if push:
        with suppress(psutil.Error):
            push.wait(_LONGEST_PUSH)


def sync_after_push(store: str, name: str, updates: str | None = None) -> None:
    """`updates` is the pre-push hook's input. A dry run or a rejection made none of them."""
    from lsp_recorder.git.remote import Remote
    from lsp_recorder.git.repo import Repo
    from lsp_recorder.record.workspace import Workspace
    from lsp_recorder.sharing.sync import sync

    workspace = Workspace(Repo.of_store(store))
    if not workspace.settings.sync_on_push:
        return
    remote = Remote(workspace.repo, name, SYNC_SECONDS)
    if updates is not None:
        refs = remote.refs()
        rows = [row.split(" ") for row in updates.split("\n")]
        if not any(len(row) == 4 and refs.get(row[2]) == row[1] != row[3] for row in rows):
            return
        layout.write_whole(f"{store}/pushed/{layout.file_name(name)}", os.fsencode(name))
    sync(workspace, remote)
