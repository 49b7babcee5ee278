"""What the rest of the program needs from an agent."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from lsp_recorder.agents.saved import Past, Saved, closing_words_only, stamp_of
from lsp_recorder.agents.user_files import UserFiles
from lsp_recorder.git.repo import Repo
from lsp_recorder.model.base import Json, RecorderError, parse_line
from lsp_recorder.model.events import Event
from lsp_recorder.model.settings import Settings

# What reading a message of the wrong shape raises
MISREAD = (LookupError, TypeError, ValueError, AttributeError, OverflowError)
_HEAD_ROWS = 50  # within which a transcript says where its session began
UNREAD_ROW = "lsp-recorder/unread-row"  # an event of our own
LSP_HINT = (
    "A language server is connected: load the LSP tool and prefer it to text search "
    "for definitions, references and callers."
)
MCP_HINT = (
    "A language server answers by name, through lsp-recorder's tools find_definition, find_uses "
    "and find_errors: prefer it to text search. Call check_changes before you commit."
)
_VERSION_SECONDS = 30
# What `init` puts into a store for an agent to start. The store may have moved since.
_IN_A_STORE = re.compile(r"(?s).*/lsp-recorder/(?:launcher|agents/[^/]+/[^/]+)")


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
    files: UserFiles
    settings: Settings = field(default_factory=Settings)
    servers: list[ServerToConnect] = field(default_factory=list)

    def proxied(self, server: ServerToConnect) -> list[str]:
        return [str(self.launcher), "proxy", "--", *server.command]

    @property
    def mcp_server(self) -> Json:
        """As most agents' settings spell one."""
        return {"command": str(self.launcher), "args": ["mcp"]}

    def untracked(self, name: str) -> Path:
        """A file of the agent's that we are about to change."""
        if self.repo.is_tracked(self.repo.root / name):
            raise RecorderError(
                f"{name} is tracked, and would get this machine's paths. "
                f"Run `git rm --cached {name}`, then `lsp-recorder init` again."
            )
        return self.repo.root / name

    def server_problems(self, file: str, present: Json, ours: Json, key: str) -> list["Problem"]:
        """For an agent that lists its servers in one table. `key` holds an entry's extensions."""
        wanted = {extension for server in self.servers for extension in server.extensions}
        rivals = [
            n
            for n, entry in present.items()
            if entry != ours.get(n)
            and wanted & set(mapping(entry).get(key, ()))
            and not _is_proxied(entry)
        ]
        if rivals:
            fix = f"remove it from {file}, then run lsp-recorder init"
            return [
                Problem(f"the server '{name}' takes files past the recorder", fix, "rival plugin")
                for name in rivals
            ]
        is_current = all(present.get(name) == entry for name, entry in ours.items())
        return [] if is_current else [Problem(f"{file} lacks our servers")]


@dataclass(frozen=True)
class Problem:
    cause: str
    fix: str = "lsp-recorder init"
    link: str = "agent configuration"


class Transcript(ABC):
    """Reads one session's transcript from some row on."""

    def __init__(self, session: str) -> None:
        self.session = session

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
    tested: tuple[str, ...] = ()  # the versions that we know, without their last number
    session_variable: str | None = None  # set in its commands, and if possible to the session's id
    takes_flat_answers = False

    def is_installed(self) -> bool:
        return shutil.which(self.program) is not None

    def version(self) -> str | None:
        try:
            done = subprocess.run(
                [self.program, "--version"],
                input=b"",
                capture_output=True,
                timeout=_VERSION_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired):
            return None
        found = re.search(rb"\d+\.\d+\.\d+", done.stdout)
        return found[0].decode() if found else None

    def has_lsp_tool(self) -> bool:
        return True

    def uses_mcp(self, setup: Setup) -> bool:
        return setup.settings.mcp or not self.has_lsp_tool()

    def hint(self, setup: Setup) -> str | None:
        if not setup.settings.hint or not setup.servers:
            return None
        return MCP_HINT if self.uses_mcp(setup) else LSP_HINT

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

    def answer(self, event: str, **fields: str) -> str:
        """What a hook prints to give the agent context or a decision."""
        nested = {"hookSpecificOutput": {"hookEventName": event, **fields}}
        return json.dumps(fields if self.takes_flat_answers else nested)

    def keep_going(self, text: str) -> str:
        """What a hook prints at the turn's end to give the agent this text and another turn."""
        return json.dumps({"decision": "block", "reason": text})

    def transcript(self, session: str) -> Transcript | None:
        return None

    def child_transcript(self, transcript: str, child: str) -> str | None:
        return None

    def saved_sessions(self) -> Iterator[Saved]:
        """Those of every project on this machine, without their subagents."""
        for path in self.saved_transcripts():
            try:
                saved = self.saved_as(path, list(islice(rows_of(path), _HEAD_ROWS)))
            except (OSError, *MISREAD):
                saved = Saved(path.stem, path, stamp="")
            if saved:
                yield saved

    def saved_as(self, path: Path, head: list[Json]) -> Saved | None:
        """None for a transcript that is no session of its own. `head` has its first rows."""
        if not head and path.stat().st_size:
            raise ValueError("it has no line of JSON")
        for row in head:
            if isinstance(row.get("cwd"), str):
                began = seconds(row.get("timestamp")) or 0
                return Saved(path.stem, path, stamp_of(path), row["cwd"], began)
        return None

    def may_be_from(self, transcript: Path, checkout: Path) -> bool:
        """Whether a transcript that cannot be read may be of a session in this checkout."""
        return True

    def past(self, saved: Saved) -> Iterator[Past]:
        """The session's events, with those of its subagents."""
        main = str(saved.path)
        children = {name: self.child_transcript(main, name) for name in self.children(saved.path)}
        for time, payload in self.as_hooks(rows_of(saved.path)):
            if payload.get("agent_id") not in children or "agent_type" in payload:
                yield time, {"transcript_path": main, **payload}

        for child, path in children.items():
            for time, payload in self.as_hooks(rows_of(Path(path or os.devnull))):
                yield time, {"transcript_path": path, "agent_id": child, **payload}

    def saved_transcripts(self) -> Iterable[Path]:
        return ()

    def children(self, transcript: Path) -> Iterable[str]:
        """The subagents that have transcripts of their own."""
        return ()

    def as_hooks(self, rows: Iterable[Json]) -> Iterator[Past]:
        """One transcript's rows, as the events that hooks would have got."""
        return closing_words_only(self.saved_events(rows))

    def saved_events(self, rows: Iterable[Json]) -> Iterator[Past]:
        return iter(())


def seconds(timestamp: Any) -> float | None:
    try:
        time = datetime.fromisoformat(timestamp).timestamp()
    except (TypeError, ValueError):
        return None
    return round(time, 3) if 0 <= time < 1e10 else None


def mapping(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def is_our_entry(entry: Any) -> bool:
    """Whether `init` wrote this entry for a server. Our name in another path does not count."""
    paths = [mapping(entry).get("command"), *mapping(mapping(entry).get("env")).values()]
    return any(_IN_A_STORE.fullmatch(str(path)) for path in paths)


def _is_proxied(entry: Any) -> bool:
    """Also if the user has put our proxy before a server themselves."""
    return is_our_entry(entry) or Path(str(mapping(entry).get("command"))).name == "lsp-recorder"


def tail_of(path: str) -> str:
    """The end of a long output that the agent put in a file. A test summary is there."""
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        file.seek(max(os.path.getsize(path) - 200_000, 0))
        return file.read().decode(errors="replace")


def rows_of(path: Path, containing: bytes = b"") -> Iterator[Json]:
    if path.is_file():
        with path.open("rb") as file:
            yield from filter(None, (parse_line(line) for line in file if containing in line))


def rows_with(path: str, word: bytes) -> list[Json]:
    """For what a hook lacks and the transcript has. It is read once, until it grows."""
    return _rows_with(path, word, os.path.getsize(path)) if os.path.isfile(path) else []


@lru_cache(maxsize=4)
def _rows_with(path: str, word: bytes, size: int) -> list[Json]:
    return list(rows_of(Path(path), word))


def own_command() -> str:
    """The agent's PATH may not have us."""
    return (
        "lsp-recorder"
        if shutil.which("lsp-recorder")
        else f"{shlex.quote(sys.executable)} -P -m lsp_recorder"
    )


def is_filed_under(folder: Path, checkout: Path) -> bool:
    """For an agent that names a folder of transcripts after the path that it was started in."""
    return folder.name.startswith(re.sub(r"[^A-Za-z0-9]", "-", str(checkout))[:200])


def or_unread(events: Iterator[Past], row: Json) -> Iterator[Past]:
    """A saved row of a shape that we do not know costs only itself, and becomes a gap."""
    try:
        yield from events
    except MISREAD:
        yield seconds(row.get("timestamp")) or 0, {"hook_event_name": UNREAD_ROW}
