"""Brings the store under its limit when expiry is not enough, by dropping the largest texts."""

import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from lsp_recorder.model.base import stable_id
from lsp_recorder.model.phrases import first_few
from lsp_recorder.model.places import Edit
from lsp_recorder.model.steps import Gap
from lsp_recorder.record.timeline.load import Timeline, load_timeline
from lsp_recorder.record.uncommitted_edits import waiting_edits
from lsp_recorder.record.workspace import LockedWorkspace
from lsp_recorder.store.journal import HOOKS
from lsp_recorder.store.store import Store

_LARGEST_SOURCE = 256 << 10  # a larger text is taken for data
_UNDIGESTED_SECONDS = 60  # a text this fresh may belong to an event that is still in the inbox


def drop_snapshots(workspace: LockedWorkspace, excess: int) -> list[str]:
    """Gives the files whose waiting edits lost a text. Each such session gets a gap.

    A text of source size that a waiting edit needs is never dropped.
    """
    if excess <= 0:
        return []
    store = workspace.store
    timelines = [load_timeline(workspace, store.folder(name)) for name in store.waiting()]
    needed = {blob for timeline in timelines for blob in _texts_needed(timeline, only_own=True)}

    dropped = set()
    for size, used, path in _largest_first(store):
        blob = path.parent.name + path.name
        is_in_use = blob in needed or used > time.time() - _UNDIGESTED_SECONDS
        if excess > 0 and (size > _LARGEST_SOURCE or not is_in_use):
            path.unlink(missing_ok=True)
            dropped.add(blob)
            excess -= size

    return sorted({path for timeline in timelines for path in _note_loss(timeline, dropped)})


def _largest_first(store: Store) -> list[tuple[int, float, Path]]:
    """Each snapshot with its size and last use. Of those of like size, the oldest is first."""
    found = []
    for path in store.path.glob("snapshots/*/[!.]*"):
        with suppress(FileNotFoundError):
            status = path.stat()
            found.append((status.st_size, status.st_mtime, path))
    return sorted(found, key=lambda each: (-each[0].bit_length(), each[1]))


def _texts_needed(timeline: Timeline, only_own: bool = False) -> dict[str, list[Edit]]:
    needed = defaultdict(list)
    for _, edit in waiting_edits(timeline.steps, timeline.state):
        if edit.is_own or not only_own:
            for blob in filter(None, (edit.before, edit.blob)):
                needed[blob].append(edit)
    return needed


def _note_loss(timeline: Timeline, dropped: set[str]) -> list[str]:
    needed = _texts_needed(timeline)
    edits = [edit for blob in dropped & needed.keys() for edit in needed[blob]]
    paths = sorted({edit.path for edit in edits})
    if paths:
        session, latest = timeline.root.id, max(edit.time or 0 for edit in edits)
        reason = f"the store was at its limit, so earlier texts of {first_few(paths)} were dropped"
        gap = Gap(id=stable_id(session, reason), session=session, time=latest, reason=reason)
        timeline.folder.append(HOOKS, [gap])
    return paths
