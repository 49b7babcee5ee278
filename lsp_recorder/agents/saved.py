"""What adapters share for reading a session that an agent saved, and that we did not record."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lsp_recorder.model.base import Json

Past = tuple[float, Json]  # a time, and the payload that a hook would have got then


@dataclass(frozen=True)
class Saved:
    """One session, as far as the first rows of its transcript tell."""

    id: str
    path: Path
    stamp: str  # differs once the transcript has grown
    cwd: str | None = None  # None if those rows cannot be read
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
            last_words[speaker] = (time, payload)
            continue

        if event == "UserPromptSubmit" and speaker in last_words:
            yield last_words.pop(speaker)
        elif event.startswith("PostToolUse"):
            last_words.pop(speaker, None)
        yield time, payload
    yield from last_words.values()
