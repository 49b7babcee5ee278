"""Expires the local store by age and size. Notes are never touched."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from lsp_recorder.capture import layout
from lsp_recorder.model.settings import DAY, Settings
from lsp_recorder.pruning.make_room import drop_snapshots
from lsp_recorder.record.ignored_texts import drop_ignored, texts_of
from lsp_recorder.record.ingest.spools import relay_is_alive
from lsp_recorder.record.timeline.activity import entries_of
from lsp_recorder.record.timeline.load import load_timeline
from lsp_recorder.record.workspace import LockedWorkspace, Workspace
from lsp_recorder.store.journal import HOOKS, SessionFolder
from lsp_recorder.store.store import Store

_IN_USE_SECONDS = 3600  # a session or snapshot this fresh may belong to a turn that is running


@dataclass
class Pruned:
    removed: list[str] = field(default_factory=list)
    waiting_kept: list[str] = field(default_factory=list)
    waiting_removed: list[str] = field(default_factory=list)
    texts_dropped: list[str] = field(default_factory=list)  # files with work that still waits
    bytes_freed: int = 0
    bytes_left: int = 0


def prune(workspace: LockedWorkspace, settings: Settings, drop_waiting: bool = False) -> Pruned:
    store, now, result = workspace.store, time.time(), Pruned()
    cutoff = now - settings.keep_days * DAY
    grace = now - min(_IN_USE_SECONDS, settings.keep_days * DAY)
    before = size_of(store.path)

    _remove_leftovers(store, cutoff)
    folders = [store.folder(path.name) for path in store.entries("sessions")]
    drop_ignored(workspace.repo, {text for folder in folders for text in texts_of(folder)})
    collect_snapshots(store, lambda _, used: used < grace)
    excess = _excess(store, settings)

    for folder, size in _oldest_first(store):
        if _last_use(folder) >= (grace if excess > 0 else cutoff):
            break
        if store.waiting_marker(folder.name).exists() and not drop_waiting:
            result.waiting_kept.append(folder.name)
            continue
        _remove_session(workspace, folder, result)
        excess -= size

    _expire_activity(store, now - settings.keep_activity_days * DAY)
    collect_snapshots(store, lambda _, used: used < grace)
    result.texts_dropped = drop_snapshots(workspace, _excess(store, settings))
    layout.write_whole(str(store.path / "pruned"), b"")
    result.bytes_left = size_of(store.path)
    result.bytes_freed = max(before - result.bytes_left, 0)
    return result


def _excess(store: Store, settings: Settings) -> int:
    exempt = size_of(store.index_file) + size_of(store.path / layout.LOCAL_NOTES)
    return size_of(store.path) - exempt - settings.max_store_mb * 1_000_000


def _oldest_first(store: Store) -> Iterator[tuple[SessionFolder, int]]:
    """Each session with the bytes that it frees. A snapshot goes with the last one that uses it."""
    folders = sorted((store.folder(path.name) for path in store.entries("sessions")), key=_last_use)
    last_user = {blob: folder.name for folder in folders for blob in folder.blobs()}
    for folder in folders:
        own = [blob for blob in folder.blobs() if last_user.get(blob) == folder.name]
        yield folder, size_of(folder.path) + sum(size_of(store.snapshot_path(b)) for b in own)


def _remove_session(workspace: Workspace, folder: SessionFolder, result: Pruned) -> None:
    """Its activity entries and what was stated outlive it."""
    marker = workspace.store.waiting_marker(folder.name)
    if folder.last_active():
        removed = result.waiting_removed if marker.exists() else result.removed
        removed.append(folder.name)

    timeline = load_timeline(workspace, folder)
    said = [s.clone(session=timeline.root.id) for s in timeline.steps if s.kind == "annotation"]
    workspace.store.outlived(folder.name).append(HOOKS, [*entries_of(timeline), *said])
    marker.unlink(missing_ok=True)
    workspace.store.busy_marker(folder.name).unlink(missing_ok=True)
    shutil.rmtree(folder.path)


def _expire_activity(store: Store, cutoff: float) -> None:
    for path in store.entries("activity"):
        if store.outlived(path.name).last_active() < cutoff:
            shutil.rmtree(path)


def is_due(store: Store) -> bool:
    stamp = store.path / "pruned"
    return not stamp.exists() or stamp.stat().st_mtime < time.time() - DAY


def collect_snapshots(store: Store, may_go: Callable[[str, float], bool]) -> None:
    """Remove snapshots that no session refers to. `may_go` gets each one's id and last use."""
    used = {blob for path in store.entries("sessions") for blob in store.folder(path.name).blobs()}
    for path in store.path.glob("snapshots/*/*"):
        blob = path.parent.name + path.name
        with suppress(FileNotFoundError):
            if blob not in used and may_go(blob, path.stat().st_mtime):
                path.unlink()


def size_of(path: Path) -> int:
    total = 0
    for file in path.rglob("*") if path.is_dir() else [path]:
        with suppress(FileNotFoundError):
            total += file.stat().st_size if file.is_file() else 0
    return total


def _last_use(folder: SessionFolder) -> float:
    return folder.last_active() or folder.path.stat().st_mtime


def _remove_leftovers(store: Store, cutoff: float) -> None:
    """Spools that could not be decoded, old logs, and what killed writers left half done."""
    cutoff = min(cutoff, time.time() - DAY)
    for spool in store.entries("spool"):
        with suppress(FileNotFoundError):
            if spool.stat().st_mtime < cutoff and not relay_is_alive(spool):
                shutil.rmtree(spool)
    patterns = ("clients/*", "busy/*", "inbox/.*", "queue/.*", "*.log")
    files = [path for pattern in patterns for path in store.path.glob(pattern)]
    for pattern in ("visits/*", "clients/*"):
        files += Path(layout.user_state()).glob(pattern)
    for path in files:
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < cutoff:
                path.unlink()
