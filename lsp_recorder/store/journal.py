"""A session's folder: its append-only journals, and the worker's state."""

import math
import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from lsp_recorder.capture import layout
from lsp_recorder.model import formats
from lsp_recorder.model.base import Json, json_line, parse_line
from lsp_recorder.model.notes import Linked
from lsp_recorder.model.steps import Mark, Prompt, Step, Tool, step_from
from lsp_recorder.store.locks import is_held
from lsp_recorder.store.state import SessionState

HOOKS = "hooks"  # the journal of the worker; each run of the proxy has one of its own
# The worker's steps that came from a transcript. An older install, which would share them with
# the next commit, looks only for the other ending.
IMPORTED = "hooks.imported"
_REFUSAL = "?"  # ends a refusal's id on disk, so that it does not replace the hooks' own step
_BLOB = re.compile(rb"[0-9a-f]{40}")


@dataclass
class Contents:
    """A later line with the same id replaces an earlier one."""

    sessions: dict[str, Linked] = field(default_factory=dict)
    steps: dict[str, Step] = field(default_factory=dict)
    refusals: dict[str, Tool] = field(
        default_factory=dict
    )  # failed calls, as a transcript has them
    unreadable: int = 0
    newer: int = 0
    imported_until: float = -math.inf  # the time of the last step that came from a transcript


class SessionFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = path.name

    def file(self, journal: str) -> Path:
        return self.path / (journal if journal == IMPORTED else f"{journal}.jsonl")

    def append(
        self, journal: str, entries: Iterable[Step | Linked], refusals: Iterable[Tool] = ()
    ) -> None:
        rows = [_row(entry) for entry in entries]
        rows += [_row(call) | {"id": call.id + _REFUSAL} for call in refusals]
        if not rows:
            return
        path = self.file(journal)
        active = path.stat().st_mtime if path.exists() else 0
        with open(path, "a+b", opener=layout.open_private) as file:
            file.seek(max(file.tell() - 1, 0))
            mend = b"" if file.read(1) in (b"", b"\n") else b"\n"  # a torn line costs only itself
            file.write(mend + b"".join(map(json_line, rows)))
        # Sessions are ordered by when things happened, not by when we got round to them.
        active = max(active, *(row.get("time", 1) for row in rows))
        os.utime(path, (active, active))
        os.utime(self.path.parent, ns=(now := time.time_ns(), now))  # see `Store.last_write`

    def read(self) -> Contents:
        contents = Contents()
        # The worker's journal is last: it knows a session better than the proxy does.
        for path in sorted(self._journals(), key=lambda path: (path.stem == HOOKS, path)):
            with path.open("rb") as file:
                for line in file:
                    time = _read_line(line, contents)
                    if path.name == IMPORTED:
                        contents.imported_until = max(contents.imported_until, time)
        return contents

    def remove(self, ids: set[str]) -> bool:
        """Take out steps, subagents and links to commits. Gives whether there were any."""
        self._mark_turns(ids)
        state = self.state()
        links = [link for link in state.links if link.commit not in ids]
        found = links != state.links
        if found:
            self.save(state.model_copy(update={"links": links}))
        for path in self._journals():
            rows, dates = path.read_bytes().splitlines(keepends=True), path.stat()
            kept = [row for row in rows if ids.isdisjoint(_names(row))]
            if kept != rows:
                layout.write_whole(str(path), *kept)
                os.utime(path, (dates.st_atime, dates.st_mtime))
                found = True
        return found

    def _mark_turns(self, ids: set[str]) -> None:
        """A turn whose prompt goes must not join the one before, or make a new activity entry."""
        contents = self.read()
        for step in contents.steps.values():
            if isinstance(step, Prompt) and step.origin == "user" and step.id in ids:
                mark = Mark(id=step.stand_in().id, session=step.session, time=step.time)
                mark.event = "forgotten"
                self.append(IMPORTED if step.time <= contents.imported_until else HOOKS, [mark])

    def mentions(self, word: bytes) -> bool:
        return any(word in (layout.read_bytes(str(path)) or b"") for path in self._journals())

    def blobs(self) -> set[str]:
        """Every snapshot that may be needed for this session."""
        contents = (layout.read_bytes(str(path)) or b"" for path in self.path.glob("*"))
        return {blob.decode() for content in contents for blob in _BLOB.findall(content)}

    def hooks_cut_short(self) -> list[Path]:
        """A hook locks its marker, fills it, and removes it when its event is safe."""
        found = []
        for marker in self.path.glob("running.*"):
            with suppress(FileNotFoundError):
                if marker.stat().st_size and not is_held(marker) and marker.exists():
                    found.append(marker)
        return found

    def has_wire(self) -> bool:
        return any(path.stem != HOOKS for path in self._journals())

    def last_active(self) -> float:
        return max((path.stat().st_mtime for path in self._journals()), default=0)

    def stamp(self) -> str:
        """Differs after each write."""
        return " ".join(sorted(f"{path.name}:{path.stat().st_size}" for path in self._journals()))

    def state(self) -> SessionState:
        saved = self._saved_state()
        if formats.SESSION_STATE.can_read(saved.get("v")):
            saved = formats.SESSION_STATE.upgraded(saved, saved["v"])
        try:
            return SessionState.model_validate(saved)
        except ValidationError:
            return SessionState()

    def save(self, state: SessionState) -> None:
        formats.SESSION_STATE.refuse_newer(self._saved_state().get("v"), f"Session {self.name}")
        saved = {"v": formats.SESSION_STATE.version, **state.model_dump(exclude_defaults=True)}
        layout.write_whole(str(self.path / "state.json"), json_line(saved))

    def _saved_state(self) -> Json:
        return parse_line(layout.read_bytes(str(self.path / "state.json")) or b"") or {}

    def _journals(self) -> list[Path]:
        return [*self.path.glob("*.jsonl"), *self.path.glob(IMPORTED)]


def _names(row: bytes) -> list[str]:
    fields = parse_line(row) or {}
    return [str(fields[key]).removesuffix(_REFUSAL) for key in ("id", "session") if key in fields]


def _row(entry: Step | Linked) -> Json:
    fields = entry.model_dump(exclude_defaults=True)
    return {"v": formats.JOURNAL_LINE.version, "kind": entry.kind, **fields}


def _read_line(line: bytes, contents: Contents) -> float:
    """Gives the time of its step, or 0."""
    row = parse_line(line) or {}
    if formats.JOURNAL_LINE.can_read(row.get("v")):
        try:
            _take(formats.JOURNAL_LINE.upgraded(row, row["v"]), contents)
            return float(row.get("time", 0))
        except ValueError:
            contents.unreadable += 1
    elif formats.JOURNAL_LINE.is_newer(row.get("v")):
        contents.newer += 1
    elif line.strip():
        contents.unreadable += 1
    return 0


def _take(row: Json, contents: Contents) -> None:
    if row.get("kind") == "session":
        session = Linked.model_validate(row)
        contents.sessions[session.id] = session
        return

    step = step_from(row)
    if isinstance(step, Tool) and step.id.endswith(_REFUSAL):
        step.id = step.id.removesuffix(_REFUSAL)
        contents.refusals[step.id] = step
    else:
        contents.steps[step.id] = step
