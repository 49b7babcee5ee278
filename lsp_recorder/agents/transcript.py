"""What adapters share for reading an agent's transcript, both to record and to import."""

import json
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from lsp_recorder.model.base import Json, json_line, parse_line
from lsp_recorder.model.events import Event

# What reading a message of the wrong shape raises
MISREAD = (LookupError, TypeError, ValueError, AttributeError, OverflowError)
UNREAD_ROW = "lsp-recorder/unread-row"  # an event of our own
SAID = "Said"  # another, for an agent whose words we get from no transcript


class Past(NamedTuple):
    """The payload that a hook got at this time, or would have got."""

    time: float
    payload: Json


class Rewind(NamedTuple):
    prompt: float  # when the prompt that was taken back had been sent
    time: float


class Transcript(ABC):
    """Reads one session's rows, from any row on."""

    def __init__(self, session: str) -> None:
        self.session = session
        self.last_row: str | None = None  # its id, where rows form a tree. A later reader gets it.
        self.may_have_rewound = False  # by the rows that were read

    @abstractmethod
    def read(self, row: Json) -> Iterator[Past | Event]:
        """All that a row tells. Recording skips each `Past`, since a hook has told it."""

    @property
    def is_between_calls(self) -> bool:
        """Whether a later reader can start after the last row without missing anything."""
        return True

    def rewinds(self, rows: list[Json]) -> Iterator[Rewind]:
        """Of the whole transcript."""
        return iter(())

    def prompt_times(self, rows: Iterable[Json]) -> list[float]:
        """Without the briefs of subagents."""
        own = (each for each in self.as_hooks(rows) if not each.payload.get("agent_id"))
        return [time for time, each in own if each["hook_event_name"] == "UserPromptSubmit"]

    def as_hooks(self, rows: Iterable[Json]) -> Iterator[Past]:
        """For `import`. A row of a shape that we do not know costs only itself."""
        for row in rows:
            try:
                yield from (each for each in self.read(row) if isinstance(each, Past))
            except MISREAD:
                yield Past(time_of(row), {"hook_event_name": UNREAD_ROW})


@dataclass(frozen=True)
class Saved:
    """One session, as far as the first rows of its transcript tell."""

    id: str
    path: Path
    stamp: str  # differs once the transcript has grown
    cwd: str | None = None  # None if those rows cannot be read, and empty if they do not say
    began: float = 0
    commit: str | None = None  # the one that was checked out


def stamp_of(path: Path) -> str:
    return str(path.stat().st_size)


def prompted(text: str) -> Json:
    return {"hook_event_name": "UserPromptSubmit", "prompt": text}


def said(text: str) -> Json:
    """Any words of the agent's. `closing_words_only` keeps those that ended a turn."""
    return {"hook_event_name": "Stop", "last_assistant_message": text}


def returned(failed: object, **fields: Any) -> Json:
    return {"hook_event_name": "PostToolUseFailure" if failed else "PostToolUse", **fields}


def lasted(began: float, ended: float) -> Json:
    return {"duration_ms": max(round((ended - began) * 1000), 0)}


def closing_words_only(events: Iterable[Past]) -> Iterator[Past]:
    """Old transcripts do not mark a turn's end. Words close it if no call or words follow them."""
    last_words: dict[str | None, Past] = {}
    for time, payload in events:
        speaker, event = payload.get("agent_id"), payload["hook_event_name"]
        if event == "Stop":
            last_words[speaker] = Past(time, payload)
            continue

        if event == "UserPromptSubmit" and speaker in last_words:
            yield last_words.pop(speaker)
        elif event.startswith("PostToolUse"):
            last_words.pop(speaker, None)
        yield Past(time, payload)
    yield from last_words.values()


def time_of(row: Json) -> float:
    return seconds(row.get("timestamp")) or 0


def seconds(timestamp: Any) -> float | None:
    try:
        time = datetime.fromisoformat(timestamp).timestamp()
    except (TypeError, ValueError):
        return None
    return round(time, 3) if 0 <= time < 1e10 else None


def open_transcript(path: Path) -> BinaryIO:
    """As lines of JSON. Codex packs its older ones, and Gemini CLI once wrote a single object."""
    if path.suffix == ".zst":
        import zstandard  # not at the top, where each commit would wait for it

        try:
            with zstandard.open(path) as packed:
                return BytesIO(packed.read())
        except zstandard.ZstdError as error:
            raise ValueError(str(error)) from None
    if path.suffix == ".json":
        chat = json.loads(path.read_bytes())
        messages = chat.pop("messages")
        return BytesIO(b"".join(map(json_line, [chat, *messages])))
    return path.open("rb")


def rows_of(path: Path, containing: bytes = b"") -> Iterator[Json]:
    if path.is_file():
        with open_transcript(path) as file:
            yield from filter(None, (parse_line(line) for line in file if containing in line))


def rows_with(path: str, word: bytes) -> list[Json]:
    """For what a hook lacks and the transcript has. It is read once, until it grows."""
    return _rows_with(path, word, os.path.getsize(path)) if os.path.isfile(path) else []


@lru_cache(maxsize=4)
def _rows_with(path: str, word: bytes, size: int) -> list[Json]:
    return list(rows_of(Path(path), word))


def is_filed_under(folder: Path, checkout: Path) -> bool:
    """For an agent that names a folder of transcripts after the path that it was started in."""
    return folder.name.startswith(re.sub(r"[^A-Za-z0-9]", "-", str(checkout))[:200])
