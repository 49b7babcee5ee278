"""Brings journals and notes up to date with all that hooks and proxies have left behind."""

import marshal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lsp_recorder.capture import layout
from lsp_recorder.capture.inbox import post
from lsp_recorder.git.history import describe
from lsp_recorder.record.attach import Attacher
from lsp_recorder.record.digest import digest
from lsp_recorder.record.spools import finish_decoding
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.store.store import locked


def settle(workspace: Workspace) -> None:
    if workspace.store.path.is_dir():
        with settled(workspace):
            pass


@contextmanager
def settled(workspace: Workspace) -> Iterator[Attacher]:
    """Hold the store's lock, with nothing left to do."""
    finish_decoding(workspace.store)
    with locked(workspace.store.path / "lock"):
        # A commit's event is posted after those of its edits, so list the queue first.
        known = workspace.store.entries("queue")
        posted = _queue_digested(workspace)
        attacher = Attacher(workspace)
        for path in [
            *known,
            *(entry for entry in workspace.store.entries("queue") if entry.name in posted),
        ]:
            workspace.settings  # noqa: B018  # with broken settings, the event waits
            _handle(workspace, attacher, marshal.loads(path.read_bytes()))
            path.unlink()
        yield attacher


def _queue_digested(workspace: Workspace) -> set[str]:
    """What follows from new steps goes through the queue too, so that a crash cannot lose it."""
    queue = str(workspace.store.path / "queue")
    posted = set()
    for digested in digest(workspace):
        for seen in digested.commits:
            posted.add(post(queue, {"hook": "post-commit", **vars(seen)}))
        folder = workspace.store.session(digested.session)
        if digested.commits or digested.has_links:
            posted.add(
                post(queue, {"hook": "new-steps", "folder": folder.name, "since": digested.since})
            )
        if digested.turn_ended:
            layout.remove(str(folder.path / "committed"))
    return posted


def _handle(workspace: Workspace, attacher: Attacher, event: dict[str, Any]) -> None:
    if event["hook"] == "new-steps":
        attacher.complete(attacher.timeline(event["folder"]), event["since"])
    elif info := describe(workspace.repo, [event["commit"]]).get(event["commit"]):
        attacher.attach(info, event["time"], event["worktree"])
