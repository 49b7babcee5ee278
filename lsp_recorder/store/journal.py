"""A session's folder: its append-only journals, and the worker's state."""

import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from lsp_recorder.capture import layout
from lsp_recorder.model.base import FORMAT, Json, json_line, parse_line, refuse_newer
from lsp_recorder.model.notes import Linked
from lsp_recorder.model.steps import Step, step_from
from lsp_recorder.store.locks import is_held
from lsp_recorder.store.state import SessionState

REFUSED = "?"  # ends the id of a step that only stands in for what the hooks may lack
HOOKS = "hooks"  # the journal of the worker; each run of the proxy has one of its own
_BLOB = re.compile(rb"[0-9a-f]{40}")


@dataclass
class Contents:
    """A later line with the same id replaces an earlier one."""

    sessions: dict[str, Linked] = field(default_factory=dict)
    steps: dict[str, Step] = field(default_factory=dict)
    unreadable: int = 0
    newer: int = 0


class SessionFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = path.name

    def append(self, journal: str, entries: Iterable[Step | Linked]) -> None:
        rows = [
            {"v": FORMAT, "kind": entry.kind, **entry.model_dump(exclude_defaults=True)}
            for entry in entries
        ]
        if not rows:
            return
        path = self.path / f"{journal}.jsonl"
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
                    _read_line(line, contents)
        return contents

    def remove(self, ids: set[str]) -> bool:
        """Take out steps, subagents and links to commits. Gives whether there were any."""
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
        try:
            return SessionState.model_validate(self._saved_state())
        except ValidationError:
            return SessionState()

    def save(self, state: SessionState) -> None:
        refuse_newer(self._saved_state().get("v"), f"Session {self.name}")
        saved = {"v": FORMAT, **state.model_dump(exclude_defaults=True)}
        layout.write_whole(str(self.path / "state.json"), json_line(saved))

    def _saved_state(self) -> Json:
        return parse_line(layout.read_bytes(str(self.path / "state.json")) or b"") or {}

    def _journals(self) -> list[Path]:
        return list(self.path.glob("*.jsonl"))


def _names(row: bytes) -> list[str]:
    fields = parse_line(row) or {}
    return [str(fields[key]).rstrip("?") for key in ("id", "session") if key in fields]


def _read_line(line: bytes, contents: Contents) -> None:
    row = parse_line(line) or {}
    try:
        if row.get("v") != FORMAT:
            contents.newer += isinstance(row.get("v"), int)
            contents.unreadable += bool(line.strip()) and not isinstance(row.get("v"), int)
        elif row.get("kind") == "session":
            session = Linked.model_validate(row)
            contents.sessions[session.id] = session
        else:
            step = step_from(row)
            contents.steps[step.id] = step
    except ValueError:
        contents.unreadable += 1
