"""Reads a session from before `init` out of the agent's own transcript."""

import sqlite3
from collections.abc import Iterable

from lsp_recorder.agents.adapter import MISREAD, Adapter, Past
from lsp_recorder.agents.registry import ADAPTERS
from lsp_recorder.capture import inbox
from lsp_recorder.model.base import RecorderError, json_line, stable_id
from lsp_recorder.model.steps import Gap
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.store.journal import HOOKS

_REASON = (
    "this session was read from the agent's transcript: the wire and shell edits were not recorded"
)


def import_session(workspace: Workspace, session: str) -> None:
    """Post its events as the hooks would have, from the first agent that has such a session."""
    for adapter in ADAPTERS.values():
        if import_events(workspace, session, adapter, adapter.past(session)):
            break


def import_events(
    workspace: Workspace, session: str, adapter: Adapter, past: Iterable[Past]
) -> bool:
    try:
        events = sorted(past, key=lambda event: event[0])
    except (*MISREAD, sqlite3.Error) as error:
        raise RecorderError(
            f"{adapter.title}'s transcript of that session cannot be read: {error!r}."
        ) from None
    last = 0.0
    for time, payload in events:
        last = max(time, last + 0.001)
        cwd = payload.get("cwd") or str(workspace.repo.root)
        whole = json_line({"session_id": session, **payload, "cwd": cwd})
        event = {"agent": adapter.name, "session": session, "time": last, "file_time": last}
        inbox.post(
            str(workspace.store.path / "inbox"),
            {**event, "payload": whole, "views": [], "is_past": True},
        )
    if events:
        gap = Gap(id=stable_id(session, "past"), session=session, time=0, reason=_REASON)
        workspace.store.session(session).append(HOOKS, [gap])
    return bool(events)
