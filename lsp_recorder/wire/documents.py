"""Which text a server's position refers to: its copy of an open document, or the file."""

import os
import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Protocol
from urllib.parse import unquote_to_bytes

from lsp_recorder.model.dialect import Dialect
from lsp_recorder.model.places import Location
from lsp_recorder.wire.positions import BOM, Counting, Position, Text

_VERSIONS_KEPT = 4
_FILE_URI = re.compile(r"file:(?>(?://(?:localhost)?)?)(/.*)", re.I | re.S)
_indexed = lru_cache(maxsize=16)(Text)


@dataclass(frozen=True)
class OnDisk:
    content: bytes
    changed: float


class Disk(Protocol):
    def resolve(self, path: str) -> str:
        """The path without symbolic links."""

    def read(self, path: str) -> OnDisk | None: ...

    def keep(self, path: str, content: bytes) -> str | None:
        """Snapshot a text, and give its blob id."""


@dataclass
class Version:
    number: int | None
    content: str
    sent: float
    replaced: float | None = None
    judged: bool = False  # diagnostics have come for it


@dataclass
class Documents:
    dialect: Dialect
    started: float
    encoding: str = "utf-16"
    open: dict[str, list[Version]] = field(default_factory=dict)
    told: dict[str, float] = field(default_factory=dict)  # when a closed file was last announced

    def text(self, content: str, is_open: bool) -> Text:
        return _indexed(content, counting_of(self.dialect, self.encoding, is_open))

    def replace(self, path: str, content: str, number: int | None, now: float) -> None:
        versions = self.open.setdefault(path, [])
        if versions:
            versions[-1].replaced = now
        versions.append(Version(number, content, now))
        del versions[:-_VERSIONS_KEPT]

    def current(self, path: str) -> Version | None:
        return self.open[path][-1] if path in self.open else None


def counting_of(dialect: Dialect, encoding: str, is_open: bool) -> Counting:
    bom = dialect.counts_bom == "always" or (is_open and dialect.counts_bom == "when-open")
    return Counting(
        dialect.encoding or encoding, dialect.lone_cr_ends_line, dialect.u2028_ends_line, bom
    )


def path_of(uri: str, disk: Disk) -> str:
    """An absolute path or, for a URI that names no local file, a portable name."""
    if local := _FILE_URI.fullmatch(uri):
        return disk.resolve(os.fsdecode(unquote_to_bytes(local[1].encode(errors="replace"))))
    return "<outside>/" + re.split(r"[/\\:]", uri.rstrip("/\\"))[-1]


def as_bytes(content: str) -> bytes:
    return content.encode(errors="replace")


@dataclass
class Source:
    """One text, and what is known about the server's use of it."""

    path: str
    text: Text | None
    blob: str | None = None
    is_open: bool = False
    stale: bool = False
    doubtful: bool = False  # changed on disk, and the server may or may not have noticed

    def locate(self, position: Position, expected: str | None = None) -> Location:
        text = self.text
        unconfirmed = bool(
            text and self.doubtful and expected and text.word_at(position) != expected
        )
        if text is None or unconfirmed or not text.has_line(position):
            line, column = position[0] + 1, position[1] + 1
            return Location(
                path=self.path, line=line, column=column, text="unknown", stale=unconfirmed
            )
        line, column = text.place(position)
        return Location(
            path=self.path,
            blob=self.blob,
            line=line,
            column=column,
            text="server" if self.is_open else "disk",
            stale=self.stale,
        )


class Moment:
    """The texts as the server had them at one time. Each file is read once."""

    def __init__(self, documents: Documents, disk: Disk, now: float) -> None:
        self._documents = documents
        self._disk = disk
        self._now = now
        self._sources: dict[str, Source] = {}

    def source(self, uri: str) -> Source:
        if uri not in self._sources:
            path = path_of(uri, self._disk)
            version = self._documents.current(path)
            self._sources[uri] = self.of_version(path, version) if version else self._closed(path)
        return self._sources[uri]

    def of_version(self, path: str, version: Version) -> Source:
        text = self._documents.text(version.content, is_open=True)
        blob = self._disk.keep(path, as_bytes(version.content))
        return Source(path, text, blob, is_open=True, stale=self._is_stale(path, version))

    def any_stale(self) -> bool:
        return any(self._is_stale(path, kept[-1]) for path, kept in self._documents.open.items())

    def _is_stale(self, path: str, version: Version) -> bool:
        """The file was changed after the client last sent it. Unsaved typing is not that."""
        file = self._disk.read(path)
        if file is None or version.replaced or not version.sent - 0.01 < file.changed <= self._now:
            return False
        return _plain(file.content.decode(errors="replace")) != _plain(version.content)

    def _closed(self, path: str) -> Source:
        file = self._disk.read(path)
        if file is None or file.changed > self._now:
            return Source(path, None)
        text = self._documents.text(file.content.decode(errors="replace"), is_open=False)
        known_since = self._documents.told.get(path, self._documents.started)
        blob = self._disk.keep(path, file.content)
        return Source(path, text, blob, doubtful=file.changed > known_since)


def _plain(content: str) -> str:
    return content.removeprefix(BOM).replace("\r\n", "\n")
