"""A note is an unordered set of JSON lines. This is its algebra, and the packing of one line."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import Field

from lsp_recorder.model import formats
from lsp_recorder.model.base import Json, Model, json_line, parse_line
from lsp_recorder.model.places import BlobId
from lsp_recorder.model.record import Session, Totals

TOMBSTONE = "forgotten"
_VERSION = formats.NOTE_LINE.version
MAX_LINE_BYTES = 4 << 20
_OF_THE_COMMIT = ("fingerprint", "unexplained")  # every commit has lines with these same ids
_FORGOTTEN_BY = ("id", "session", "parent", "commit")


class Envelope(Model):
    v: int = Field(description="Format version")
    id: str
    rev: int = Field(
        description="Rises when the content changes; the highest wins. It is 0 for a provisional "
        "copy, made by a clone that lacked the commit that it came from."
    )
    commit: str = Field(description="The commit that the line was mapped for")


class Linked(Session):
    kind: Literal["session"] = "session"


class Summary(Model):
    """One linked session with its subagents, for lists of commits."""

    kind: Literal["summary"] = "summary"
    id: str
    agent: str
    model: str | None = None
    reason: str | None = None
    request: str | None = None
    files: list[str] = Field(default=[], description="The first few")
    totals: Totals
    local: bool = False


class Unexplained(Model):
    kind: Literal["unexplained"] = "unexplained"
    id: str
    files: list[str] = Field(description="The first few changed files that no session explains")
    count: int


class Fingerprint(Model):
    """What `repair` knows the commit by, in a clone that does not have it."""

    kind: Literal["fingerprint"] = "fingerprint"
    id: str
    time: float
    parent_commit: str | None = None
    patch: str = Field(description="A hash of all changed lines")
    marks: str = Field(description="The lowest few hashes of added lines")
    only_removes: bool = Field(default=False, description="The marks are of removed lines")
    blobs: dict[str, BlobId] = Field(default={}, description="The first few explained files")


@dataclass
class Note:
    lines: dict[str, Json] = field(default_factory=dict)
    forgotten: set[str] = field(default_factory=set)
    foreign: set[bytes] = field(default_factory=set)  # not ours, or of a newer format: kept as is
    newer: bool = False
    copied: int = 0

    @classmethod
    def parse(cls, *contents: bytes, commit: str | None = None) -> "Note":
        """The union of some notes, the same in any order.

        With `commit`, lines for other commits are left out: git copied those without mapping them.
        """
        note = cls()
        for content in contents:
            for raw in content.split(b"\n"):
                if raw.strip():
                    note._read(raw, commit)
        note.forget(note.forgotten)
        return note

    def put(self, line: Json, commit: str) -> None:
        """Write a line, with a higher revision if it differs from the one that is there."""
        old = self.lines.get(line["id"])
        head = {"v": _VERSION, "id": line["id"], "rev": old["rev"] if old else 1, "commit": commit}
        new = {**head, **{key: value for key, value in line.items() if key not in head}}
        if old and json_line(old) != json_line(new):
            new["rev"] += 1
        if not self._is_forgotten(new):
            self.lines[line["id"]] = new

    def is_provisional(self, *names: str) -> bool:
        """Whether any of these lines is, or with no name, any line."""
        return any(self.lines[n]["rev"] == 0 for n in names or self.lines if n in self.lines)

    def rank(self, name: str, is_provisional: bool) -> None:
        if line := self.lines.get(name):
            line["rev"] = 0 if is_provisional else max(line["rev"], 1)

    def forget(self, ids: Iterable[str]) -> None:
        self.forgotten |= set(ids)
        self.lines = {i: line for i, line in self.lines.items() if not self._is_forgotten(line)}

    def names(self) -> set[str]:
        """Every id by which a tombstone could remove one of these lines."""
        return {name for line in self.lines.values() for name in _names(line)}

    def of_kind(self, kind: str) -> list[Json]:
        return [line for line in self.lines.values() if line.get("kind") == kind]

    def local_ids(self) -> set[str]:
        """Of the sessions that are marked as local, with their subagents and steps."""
        sessions = {name for name, line in self.lines.items() if line.get("local") is True}
        if not sessions:
            return set()
        sessions |= {line["id"] for line in self.of_kind("session") if sessions & {*_names(line)}}
        return {name for name, line in self.lines.items() if sessions.intersection(_names(line))}

    def without(self, ids: set[str]) -> "Note":
        """A copy, with no tombstones for these. With no session left, no other line is needed."""
        lines = {name: line for name, line in self.lines.items() if name not in ids}
        if all(line.get("kind") in _OF_THE_COMMIT for line in lines.values()) and ids:
            lines = {}
        return Note(lines, set(self.forgotten), set(self.foreign), self.newer)

    def beyond(self, other: "Note") -> "Note":
        """The lines and tombstones that the other note lacks, or has in another form."""
        lines = {name: line for name, line in self.lines.items() if other.lines.get(name) != line}
        return Note(lines, self.forgotten - other.forgotten, self.foreign - other.foreign)

    def in_order(self) -> list[Json]:
        return sorted(self.lines.values(), key=_reading_order)

    def encode(self) -> bytes:
        ours = [json_line(line) for line in self.in_order()]
        gone = [
            json_line({"v": _VERSION, "id": i, "kind": TOMBSTONE}) for i in sorted(self.forgotten)
        ]
        return b"".join([*ours, *gone, *(raw + b"\n" for raw in sorted(self.foreign))])

    def _read(self, raw: bytes, commit: str | None) -> None:
        line = (parse_line(raw) if len(raw) <= MAX_LINE_BYTES else None) or {}
        version = line.get("v")
        is_ours = formats.NOTE_LINE.can_read(version) and isinstance(line.get("id"), str)
        if is_ours and version != _VERSION:
            line = formats.NOTE_LINE.upgraded(line, line["v"]) | {"v": _VERSION}

        if is_ours and line.get("kind") == TOMBSTONE:
            self.forgotten.add(line["id"])
        elif is_ours and _has_envelope(line):
            self._take(line, commit)
        else:
            self.newer |= formats.NOTE_LINE.is_newer(version) and "id" in line
            self.foreign.add(raw)

    def _take(self, line: Json, commit: str | None) -> None:
        old = self.lines.get(line["id"])
        if commit not in (None, line["commit"]):
            self.copied += 1
        elif not old or (line["rev"], json_line(line)) > (old["rev"], json_line(old)):
            self.lines[line["id"]] = line

    def _is_forgotten(self, line: Json) -> bool:
        return not self.forgotten.isdisjoint(_names(line))


def _has_envelope(line: Json) -> bool:
    return isinstance(line.get("rev"), int) and isinstance(line.get("commit"), str)


def _names(line: Json) -> list[str]:
    if line.get("kind") in _OF_THE_COMMIT:
        return [line["commit"]]
    return [name for key in _FORGOTTEN_BY if isinstance(name := line.get(key), str)]


def _reading_order(line: Json) -> tuple[float, str]:
    time = line.get("time")
    return time if isinstance(time, int | float) and time == time else 0, line["id"]


def pack(model: Model) -> Json:
    """A model as a line. It leaves out defaults, a line that has not moved, and a repeated blob."""
    line = {"kind": getattr(model, "kind", None), **model.model_dump(exclude_defaults=True)}
    places = list(_places(line))
    blobs: dict[str, set[str | None]] = {}
    for place in places:
        blobs.setdefault(place["path"], set()).add(place.get("blob"))

    written = set()
    for place in places:
        if len(blobs[place["path"]]) > 1:
            place.setdefault("blob", None)
        elif place["path"] in written:
            place.pop("blob", None)
        written.add(place["path"])
        mapping = place.pop("mapping", "unknown")
        unmoved = all(place.get(key) == place.get(f"commit_{key}") for key in ("line", "lines"))
        if mapping == "exact" and unmoved:
            place.pop("commit_line", None)
            place.pop("commit_lines", None)
        else:
            place["mapping"] = mapping
    return line


def unpack(line: Json) -> Json:
    """A copy of a packed line with every place spelled out."""
    full = {key: _copied(value) for key, value in line.items()}
    blobs = {place["path"]: place["blob"] for place in _places(full) if "blob" in place}
    for place in _places(full):
        place.setdefault("blob", blobs.get(place["path"]))
        if "mapping" not in place:
            place["mapping"] = "exact"
            place.update({f"commit_{key}": place[key] for key in ("line", "lines") if key in place})
    return full


def _copied(value: Any) -> Any:
    if isinstance(value, list):
        return [dict(entry) if isinstance(entry, dict) else entry for entry in value]
    return dict(value) if isinstance(value, dict) else value


def _places(line: Json) -> Iterator[Json]:
    for value in line.values():
        for entry in value if isinstance(value, list) else [value]:
            if isinstance(entry, dict) and isinstance(entry.get("path"), str):
                yield entry
