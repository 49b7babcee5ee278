"""A hook event as `capture` left it in the inbox, and the files' history that such events tell."""

import marshal
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from lsp_recorder.capture.file_reader import UNKNOWN
from lsp_recorder.record.ignored_texts import Text
from lsp_recorder.record.ingest.local_disk import read_file
from lsp_recorder.record.workspace import Workspace


class DiskChange(NamedTuple):
    path: str
    before: str | None
    after: str | None
    time: float
    relation: str
    stamp: float | None = None  # the time by the file system's own clock, which may be off

    def came_after(self, file_time: float) -> bool:
        return file_time <= (self.stamp or self.time)


@dataclass
class View:
    """One worktree, as a hook found it."""

    root: str
    worktree: str
    head: str | None
    files: dict[str, str | None]
    changes: list[DiskChange]
    commits: list[tuple[str, float, str | None]]  # with its time, and the commit that it amends
    overflow: bool
    dirty: dict[str, str | None] | None  # all that differs from HEAD, if the hook scanned

    def full(self, path: str) -> str:
        return f"{self.root}/{path}"


@dataclass
class RawEvent:
    name: str
    session: str
    time: float
    file_time: float
    views: list[View]
    agent: str | None = None  # None comes from a git hook inside the session
    payload: bytes = b""
    cwd: str | None = None  # the payload's in full, or else the hook's own
    secrets: list[str] = field(default_factory=list)
    elsewhere: bool = False
    joins: bool = False  # the session comes from another store, where this turn may have begun
    is_past: bool = False  # from a transcript, long after

    @classmethod
    def load(cls, path: Path) -> "RawEvent":
        fields: dict[str, Any] = marshal.loads(path.read_bytes())
        views = [View(**view) for view in fields.pop("views")]
        for view in views:
            view.changes = [DiskChange(*change) for change in view.changes]
        return cls(name=path.name, views=views, **{**fields, "time": round(fields["time"], 3)})

    def files(self) -> dict[str, str | None]:
        return {view.full(path): blob for view in self.views for path, blob in view.files.items()}


class FileHistory(Protocol):
    def blob_at(self, path: str, event: RawEvent) -> str | None: ...

    def copies(self) -> list[Text]:
        """The texts that may have been copied to the store for these events."""


class History:
    """Tells which text a file had at the time of an event, though it may have changed since."""

    def __init__(self, workspace: Workspace, events: list[RawEvent]) -> None:
        self._workspace = workspace
        self._changes: dict[str, list[tuple[float, DiskChange]]] = defaultdict(list)
        self._disk: dict[str, tuple[float, str] | None] = {}
        self._named = [text for event in events for text in event.files().items()]
        for event in events:
            for view in event.views:
                for change in view.changes:
                    self._changes[view.full(change.path)].append((event.time, change))

    def copies(self) -> list[Text]:
        copies = [*self._named, *((path, found and found[1]) for path, found in self._disk.items())]
        for path, changes in self._changes.items():
            copies += [(path, blob) for _, each in changes for blob in (each.before, each.after)]
        return copies

    def blob_at(self, path: str, event: RawEvent) -> str | None:
        """An ignored file's copy is gone if an earlier call named it, so it is read again."""
        blob, texts = self._blob_at(path, event), self._workspace.texts
        if blob and path not in self._disk and texts.lines(blob) is None and self._on_disk(path):
            texts.lines.cache_clear()
        return blob

    def _blob_at(self, path: str, event: RawEvent) -> str | None:
        changes = self._changes.get(path, [])
        earlier = [change for seen, change in changes if seen <= event.time]
        for blob in (self._by_next_change(path, event), event.files().get(path, UNKNOWN)):
            if blob != UNKNOWN:
                return blob

        on_disk = self._on_disk(path)
        if on_disk and on_disk[0] <= event.time:
            return on_disk[1]
        if earlier:
            return None if earlier[-1].after == UNKNOWN else earlier[-1].after
        return self._in_head(path, event)

    def _by_next_change(self, path: str, event: RawEvent) -> str | None:
        """A later hook may have found a change that had happened by then."""
        for seen, change in self._changes.get(path, ()):
            if seen > event.time:
                return change.after if change.time <= event.time else change.before
        return UNKNOWN

    def _in_head(self, path: str, event: RawEvent) -> str | None:
        """The scan after a command lists all that differs from HEAD, and this was not among it."""
        for view in event.views:
            if view.head and path.startswith(f"{view.root}/"):
                return self._workspace.texts.blob_at(view.head, path[len(view.root) + 1 :])
        return None

    def _on_disk(self, path: str) -> tuple[float, str] | None:
        if path not in self._disk:
            file = read_file(path)
            self._disk[path] = (
                (file.changed, self._workspace.store.keep(file.content)) if file else None
            )
        return self._disk[path]
