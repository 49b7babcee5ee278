"""Whether events really arrive. Sound settings do not prove it: an agent may ignore its hooks."""

import time
from collections.abc import Iterator

from lsp_recorder.agents.registry import ADAPTERS
from lsp_recorder.agents.setup import Problem
from lsp_recorder.importing.find_sessions import Found, find_sessions, has_recorded_journal
from lsp_recorder.model.mcp_tools import NO_HOOKS
from lsp_recorder.record.query.listing import SessionRow
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.setup import for_user, install, launcher

_RECENT_SECONDS = 7 * 86400


def last_event(workspace: Workspace, recent: list[SessionRow], agent: str = "") -> float | None:
    """An imported session is no sign of life, nor is one that only our MCP server knows of."""
    rows = (row for row in recent if agent in ("", row.agent) and row.agent != NO_HOOKS)
    return next((row.time for row in rows if has_recorded_journal(workspace.store, row.id)), None)


def unheard_agents(workspace: Workspace, recent: list[SessionRow]) -> Iterator[Problem]:
    """Those whose latest session here, by their own transcripts, sent us nothing."""
    set_up = workspace.recording_since()
    if set_up is None:
        return
    lately = max(set_up, time.time() - _RECENT_SECONDS)
    sessions = [each for each in find_sessions(workspace, lately).sessions if not each.until]
    connected = install.connected(workspace) if sessions else []
    for adapter in ADAPTERS.values():
        since = max(lately, last_event(workspace, recent, adapter.name) or 0)
        own = [each for each in sessions if each.adapter is adapter and each.saved.began > since]
        if own:
            yield Problem(
                f"{adapter.title} has worked here, and no event of it reached us",
                f"{_fix(workspace, own[-1], adapter in connected)}. "
                "`lsp-recorder import` recovers that work",
                adapter.name,
            )


def _fix(workspace: Workspace, found: Found, is_connected: bool) -> str:
    has_own = launcher.is_written(workspace.store.path)
    if found.is_visitor and has_own and not for_user.is_set_up():
        return f"it was started in another folder, which needs `{for_user.COMMAND}`"
    command = install.command_for(workspace)
    if is_connected:
        return f"take the steps that `{command}` prints, and restart it"
    return f"run `{command} --agent {found.adapter.name}`"
