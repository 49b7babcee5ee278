"""OpenCode: one plugin file sets the servers, and turns its events into the common shape."""

import json
import os
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from importlib.resources import files
from pathlib import Path
from typing import Any, ClassVar

from lsp_recorder.agents.adapter import HINT, Problem, Setup, mapping
from lsp_recorder.agents.hook_events import HookAdapter, exited
from lsp_recorder.agents.saved import Past, Saved, lasted, prompted, returned, said
from lsp_recorder.capture import layout
from lsp_recorder.model.base import Json, stable_id
from lsp_recorder.model.events import CallEnded, Event
from lsp_recorder.model.places import Diagnostic
from lsp_recorder.model.steps import Action, Diagnostics

_PLUGIN = ".opencode/plugins/lsp-recorder.js"
# Under these ids our command replaces the built-in server, which would otherwise run beside it.
_BUILT_IN = {".py": "pyright", ".ts": "typescript", ".go": "gopls", ".rs": "rust", ".c": "clangd"}
_ENDED = ("completed", "error")
_SESSIONS = """
    select id, directory, time_created, time_updated from session where parent_id is null
"""
_PARTS = """
    select part.time_created, part.session_id, part.data, message.data
    from part join message on message.id = part.message_id
    where part.session_id in (select id from session where id = ? or parent_id = ?)
    order by part.id
"""


class OpenCode(HookAdapter):
    name = program = "opencode"
    title = "OpenCode"
    install = "npm install -g opencode-ai"
    takes_flat_answers = True
    session_variable = "OPENCODE_SESSION_ID"
    actions: ClassVar[dict[str, Action]] = {
        "read": "read",
        "grep": "search",
        "bash": "shell",
        "lsp": "lookup",
        "skill": "skill",
        "task": "agent",
        **dict.fromkeys(("edit", "write", "multiedit", "patch", "apply_patch"), "edit"),
    }

    def connect(self, setup: Setup) -> list[str]:
        setup.files.write(setup.untracked(_PLUGIN), _plugin(setup))
        return [
            "OpenCode gives the model its LSP tool only with "
            "OPENCODE_EXPERIMENTAL_LSP_TOOL=true set."
        ]

    def disconnect(self, setup: Setup) -> list[str]:
        setup.files.restore(setup.repo.root / _PLUGIN)
        return []

    def problems(self, setup: Setup) -> list[Problem]:
        is_current = layout.read_text(str(setup.repo.root / _PLUGIN)) == _plugin(setup)
        return [] if is_current else [Problem(f"{_PLUGIN} is missing or out of date")]

    def events(self, payload: Json, time: float) -> Iterator[Event]:
        yield from super().events(payload, time)
        response, session = (
            mapping(payload.get("tool_response")),
            payload.get("agent_id") or payload["session_id"],
        )
        for path, items in mapping(mapping(response.get("metadata")).get("diagnostics")).items():
            # The result lists every file's; the model gets the errors of those that the text names.
            errors = [
                item
                for item in items
                if item.get("severity") == 1 and path in response.get("output", "")
            ]
            if errors:
                shown = [_diagnostic(path, item) for item in errors]
                yield Diagnostics(
                    id=stable_id(session, time, path),
                    session=session,
                    time=time,
                    path=path,
                    source="agent",
                    items=shown,
                )

    def finish(self, ended: CallEnded, payload: Json) -> None:
        if ended.outcome == "failed":
            return
        response = mapping(payload.get("tool_response"))
        details, action = mapping(response.get("metadata")), ended.call.action
        ended.output = response.get("output") or ""
        if action == "shell":
            exited(ended, details.get("exit"))
        elif action == "read" and "lineStart" in (shown := mapping(details.get("display"))):
            ended.lines = [(shown["lineStart"], shown["lineEnd"])]
        elif action == "search":
            ended.output = re.sub(
                r"(?m)^  Line (\d+): |(?<=\w):$", lambda m: f"{m[1]}:" if m[1] else "", ended.output
            )
        elif action == "lookup":
            ended.shows_all = not details.get("truncated")
        elif action == "agent":
            ended.child = details.get("sessionId")

    def saved_sessions(self) -> Iterator[Saved]:
        """Its transcripts are in a database. That also holds credentials, which are never read."""
        data = os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share"
        database = Path(data, "opencode/opencode.db")
        try:
            rows = _query(database, _SESSIONS) if database.exists() else []
        except sqlite3.Error:
            yield Saved(database.name, database, stamp="")
            return
        for session, cwd, created, updated in rows:
            yield Saved(session, database, str(updated), cwd, created / 1000)

    def past(self, saved: Saved) -> Iterator[Past]:
        rows = _query(saved.path, _PARTS, saved.id, saved.id)
        return self.as_hooks(
            {"time": time, "owner": owner, "part": json.loads(part), "message": json.loads(message)}
            for time, owner, part, message in rows
        )

    def saved_events(self, rows: Iterable[Json]) -> Iterator[Past]:
        for row in rows:
            part, message = row["part"], row["message"]
            if payload := _as_payload(part, message["role"]):
                ended = mapping(mapping(part.get("state")).get("time")).get("end") or row["time"]
                context = {"agent_id": row["owner"], "model": message.get("modelID")}
                yield ended / 1000, context | payload


def _query(database: Path, statement: str, *values: str) -> list[Any]:
    with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as connection:
        return connection.execute(statement, values).fetchall()


def _as_payload(part: Json, role: str) -> Json | None:
    if part["type"] == "text" and not part.get("synthetic"):
        return prompted(part["text"]) if role == "user" else said(part["text"])

    if part["type"] == "step-finish":
        counts = part["tokens"]
        tokens = {
            "input": counts["input"],
            "output": counts["output"] + counts["reasoning"],
            "cache_read": counts["cache"]["read"],
            "cache_write": counts["cache"]["write"],
        }
        return {"hook_event_name": "Usage", "tokens": tokens}

    if part["type"] == "tool" and (state := part["state"])["status"] in _ENDED:
        return returned(
            state["status"] == "error",
            tool_name=part["tool"],
            tool_use_id=part["callID"],
            tool_input=state["input"],
            tool_response=state,
            error=state.get("error"),
            **lasted(state["time"]["start"] / 1000, state["time"]["end"] / 1000),
        )
    return None


def _plugin(setup: Setup) -> str:
    servers = {
        next((_BUILT_IN[e] for e in server.extensions if e in _BUILT_IN), server.name): {
            "command": setup.proxied(server),
            "extensions": list(server.extensions),
        }
        for server in setup.servers
    }
    values = {
        "launcher": str(setup.launcher),
        "servers": servers,
        "hint": setup.settings.hint and HINT,
    }
    return (
        (files("lsp_recorder.agents") / "opencode.js")
        .read_text()
        .replace("SETUP", json.dumps(values))
    )


def _diagnostic(path: str, item: Json) -> Diagnostic:
    start = item["range"]["start"]
    return Diagnostic(
        path=path,
        line=start["line"] + 1,
        text="unknown",
        severity="error",
        message=item["message"],
        key="",
    )
