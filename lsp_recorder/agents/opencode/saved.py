"""OpenCode's saved sessions. Their database also holds credentials, which are never read."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from lsp_recorder.agents.transcript import Past, Saved, lasted, prompted, returned, said
from lsp_recorder.model.base import Json, mapping

_TABLES = "select name from sqlite_master where name in ('session', 'session_v2') order by name"
_SESSIONS = "select id, directory, time_created, time_updated from {} where parent_id is null"
_PARTS = """
    select part.time_created, part.session_id, part.data, message.data
    from part join message on message.id = part.message_id
    where part.session_id in (select id from session where id = ? or parent_id = ?)
    order by part.id
"""
_MESSAGES = """
    select time_created, session_id, type, data from session_message
    where session_id in (select id from session_v2 where id = ? or parent_id = ?)
    order by time_created, seq
"""
_ENDED = ("completed", "error")


def sessions() -> Iterator[Saved]:
    data = os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share"
    database = Path(data, "opencode/opencode.db")
    found = {}  # version 2 copies the sessions of version 1
    try:
        for [table] in _query(database, _TABLES) if database.exists() else ():
            for session, cwd, created, updated in _query(database, _SESSIONS.format(table)):
                found[session] = Saved(session, database, str(updated), cwd, created / 1000)
    except sqlite3.Error:
        yield Saved(database.name, database, stamp="")
    yield from found.values()


def events(saved: Saved) -> Iterator[Past]:
    tables = [name for [name] in _query(saved.path, _TABLES)]
    messages = _query(saved.path, _MESSAGES, saved.id, saved.id) if "session_v2" in tables else []
    for created, owner, kind, data in messages:
        for time, payload in _of_version_2(kind, json.loads(data), created):
            yield Past(time / 1000, {"agent_id": owner, **payload})
    if "session" in tables and not messages:
        yield from _of_version_1(saved)


def _query(database: Path, statement: str, *values: str) -> list[Any]:
    with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as connection:
        return connection.execute(statement, values).fetchall()


def _of_version_1(saved: Saved) -> Iterator[Past]:
    for created, owner, *data in _query(saved.path, _PARTS, saved.id, saved.id):
        part, message = map(json.loads, data)
        if payload := _as_payload(part, message["role"]):
            ended = mapping(mapping(part.get("state")).get("time")).get("end") or created
            yield Past(
                ended / 1000, {"agent_id": owner, "model": message.get("modelID"), **payload}
            )


def _as_payload(part: Json, role: str) -> Json | None:
    if part["type"] == "text" and not (part.get("synthetic") or part.get("ignored")):
        return prompted(part["text"]) if role == "user" else said(part["text"])
    if part["type"] == "step-finish":
        return _usage(part["tokens"])
    if part["type"] == "tool" and (state := part["state"])["status"] in _ENDED:
        took = lasted(state["time"]["start"] / 1000, state["time"]["end"] / 1000)
        return _call(part["tool"], part["callID"], state) | took
    return None


def _of_version_2(kind: str, message: Json, created: float) -> Iterator[tuple[float, Json]]:
    """Its times are in milliseconds."""
    if kind == "user":
        yield (
            created,
            prompted(mapping(message.get("metadata")).get("displayText") or message["text"]),
        )
    if kind != "assistant":
        return

    for part in message.get("content") or ():
        if part["type"] == "text":
            yield created, said(part["text"])
        elif part["type"] == "tool" and part["state"]["status"] in _ENDED:
            began = part["time"]["created"]
            ended = part["time"].get("completed") or began
            took = lasted(began / 1000, ended / 1000)
            yield ended, _call(part["name"], part["id"], part["state"]) | took
    if counts := message.get("tokens"):
        yield created, _usage(counts) | {"model": mapping(message.get("model")).get("id")}


def _call(tool: str, name: str, state: Json) -> Json:
    named = {"tool_name": tool, "tool_use_id": name, "tool_input": state["input"]}
    failed = state["status"] == "error"
    error = mapping(state.get("error"))  # version 2 has a refusal's words as its message
    feedback = error.get("message") if error.get("type") == "permission.rejected" else None
    return returned(
        failed, **named, tool_response=state, error=state.get("error"), feedback=feedback
    )


def _usage(counts: Json) -> Json:
    tokens = {
        "input": counts["input"],
        "output": counts["output"] + counts["reasoning"],
        "cache_read": counts["cache"]["read"],
        "cache_write": counts["cache"]["write"],
    }
    return {"hook_event_name": "Usage", "tokens": tokens}
