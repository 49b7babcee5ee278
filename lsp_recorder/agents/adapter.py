"""What the rest of the program needs from an agent."""

import json
import os
import re
import shutil
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from lsp_recorder.agents.settings_files import AgentFile
from lsp_recorder.agents.setup import Problem, Setup
from lsp_recorder.agents.transcript import (
    MISREAD,
    Past,
    Saved,
    Transcript,
    closing_words_only,
    rows_of,
    stamp_of,
    time_of,
)
from lsp_recorder.model.base import Json
from lsp_recorder.model.events import CallEnded, Event

_HEAD_ROWS = 50  # within which a transcript says where its session began
LSP_HINT = (
    "A language server is connected: load the LSP tool and prefer it to text search "
    "for definitions, references and callers."
)
MCP_HINT = (
    "A language server answers by name, through lsp-recorder's tools find_definition, find_uses "
    "and find_errors: prefer it to text search. Call check_changes before you commit."
)
_VERSION_SECONDS = 30


class Adapter(ABC):
    name: str
    title: str
    program: str
    install: str
    tested: tuple[str, ...] = ()  # the versions that we know, without their last number
    session_variable: str | None = None  # set in its commands, and if possible to the session's id
    commit_sign: str | None = None  # a pattern for how it names itself as a commit's author
    takes_flat_answers = False
    time_step = 0.0  # seconds by which its transcript can date a call too early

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

    def files(self, setup: Setup) -> list[AgentFile]:
        """The agent's files that route its hooks and servers to us."""
        return []

    def advice(self, setup: Setup) -> list[str]:
        """What `init` tells the user."""
        return []

    def obstacle(self, setup: Setup) -> Problem | None:
        """What keeps the agent from being recorded, though its files are right."""
        return None

    def connect(self, setup: Setup) -> list[str]:
        """Gives what the user should be told. If one file cannot be changed, none is."""
        files = self.files(setup)
        for file in files:
            file.check(setup)
        for file in files:
            file.write(setup)
        return self.advice(setup)

    def disconnect(self, setup: Setup) -> list[str]:
        for file in reversed(self.files(setup)):
            file.restore(setup)
        return []

    def problems(self, setup: Setup) -> list[Problem]:
        for file in self.files(setup):
            if problems := file.problems(setup):
                return problems
        obstacle = self.obstacle(setup)
        return [obstacle] if obstacle else []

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

    def saved_session(self, session: str, transcript: str | None) -> Saved | None:
        """One that is running, with the transcript that its hooks name."""
        if transcript:
            return Saved(session, Path(transcript), stamp="")
        return next((saved for saved in self.saved_sessions() if saved.id == session), None)

    def call_in(self, event: Past, saved: Saved) -> CallEnded | None:
        if event.payload["hook_event_name"].startswith("PostToolUse"):
            cwd = event.payload.get("cwd") or saved.cwd
            with suppress(*MISREAD):
                told = self.events(
                    {"session_id": saved.id, **event.payload, "cwd": cwd}, event.time
                )
                return next((each for each in told if isinstance(each, CallEnded)), None)
        return None

    def saved_as(self, path: Path, head: list[Json]) -> Saved | None:
        """None for a transcript that is no session of its own. `head` has its first rows."""
        if not head and path.stat().st_size:
            raise ValueError("it has no line of JSON")
        for row in head:
            if isinstance(row.get("cwd"), str):
                return Saved(path.stem, path, stamp_of(path), row["cwd"], time_of(row))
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
                yield Past(time, {"transcript_path": main, **payload})

        for child, path in children.items():
            for time, payload in self.as_hooks(rows_of(Path(path or os.devnull))):
                yield Past(time, {"transcript_path": path, "agent_id": child, **payload})

    def saved_transcripts(self) -> Iterable[Path]:
        return ()

    def children(self, transcript: Path) -> Iterable[str]:
        """The subagents that have transcripts of their own."""
        return ()

    def as_hooks(self, rows: Iterable[Json]) -> Iterator[Past]:
        """One transcript's rows, as the events that hooks would have got."""
        reader = self.transcript("")
        return closing_words_only(reader.as_hooks(rows) if reader else ())
