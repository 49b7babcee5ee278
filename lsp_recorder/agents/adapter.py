"""What the rest of the program needs from an agent."""

import json
import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from lsp_recorder.git.repo import Repo
from lsp_recorder.model.base import Json
from lsp_recorder.model.events import Event
from lsp_recorder.model.settings import Settings
from lsp_recorder.store.changes import FileChanges

HINT = (
    "A language server is connected: load the LSP tool and prefer it to text search "
    "for definitions, references and callers."
)


@dataclass(frozen=True)
class ServerToConnect:
    name: str
    command: list[str]  # the server's own, without the proxy
    extensions: dict[str, str]


@dataclass
class Setup:
    repo: Repo
    folder: Path  # the adapter's own, inside the store
    launcher: Path
    files: FileChanges
    settings: Settings = field(default_factory=Settings)
    servers: list[ServerToConnect] = field(default_factory=list)


@dataclass(frozen=True)
class Problem:
    cause: str
    fix: str = "lsp-recorder init"


class Transcript(ABC):
    """Reads one session's transcript from some row on."""

    @abstractmethod
    def read(self, row: Json) -> Iterator[Event]: ...

    @property
    def is_between_calls(self) -> bool:
        """Whether a later reader can start after the last row without missing anything."""
        return True


class Adapter(ABC):
    name: str
    title: str
    program: str
    install: str
    session_variable: str | None = None

    def is_installed(self) -> bool:
        return shutil.which(self.program) is not None

    @abstractmethod
    def connect(self, setup: Setup) -> list[str]:
        """Route the agent's servers and hooks to us. Gives what the user should be told."""

    @abstractmethod
    def disconnect(self, setup: Setup) -> list[str]: ...

    @abstractmethod
    def problems(self, setup: Setup) -> list[Problem]:
        """What keeps a connected agent from being recorded."""

    @abstractmethod
    def events(self, payload: Json, time: float) -> Iterator[Event]: ...

    def keep_going(self, text: str) -> str:
        """What a hook prints at the turn's end to give the agent this text and another turn."""
        return json.dumps({"decision": "block", "reason": text})

    def transcript(self, session: str) -> Transcript | None:
        return None

    def child_transcript(self, transcript: str, child: str) -> str | None:
        return None


def seconds(timestamp: Any) -> float | None:
    try:
        return round(datetime.fromisoformat(timestamp).timestamp(), 3)
    except (TypeError, ValueError):
        return None


def mapping(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def tail_of(path: str) -> str:
    """The end of a long output that the agent put in a file. A test summary is there."""
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        file.seek(max(os.path.getsize(path) - 200_000, 0))
        return file.read().decode(errors="replace")
