"""Whether events really arrive. Sound settings do not prove it: an agent may ignore its hooks."""

import time
from collections.abc import Iterator

from lsp_recorder.agents.setup import Problem
from lsp_recorder.importing.find_sessions import find_sessions, has_recorded_journal
from lsp_recorder.model.mcp_tools import NO_HOOKS
from lsp_recorder.record.query.listing import SessionRow
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.setup import install

_RECENT_SECONDS = 7 * 86400


def last_event(workspace: Workspace, recent: list[SessionRow], agent: str = "") -> float | None:
    """An imported session is no sign of life, nor is one that only our MCP server knows of."""
    rows = (row for row in recent if agent in ("", row.agent) and row.agent != NO_HOOKS)
    return next((row.time for row in rows if has_recorded_journal(workspace.store, row.id)), None)


def unheard_agents(workspace: Workspace, recent: list[SessionRow]) -> Iterator[Problem]:
    """Those whose latest session here, by their own transcripts, sent us nothing."""
    set_up = workspace.store.recording_since()
    if set_up is None:
        return
    sessions = find_sessions(workspace).sessions
    for adapter in install.connected(workspace):
        heard = last_event(workspace, recent, adapter.name) or 0
        since = max(set_up, heard, time.time() - _RECENT_SECONDS)
        if any(found.adapter is adapter and found.saved.began > since for found in sessions):
            yield Problem(
                f"{adapter.title} has worked here, and no event of it reached us",
                "take the steps that `lsp-recorder init` prints, and restart it. "
                "`lsp-recorder import` recovers that work",
                adapter.name,
            )
