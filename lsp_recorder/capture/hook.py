"""The few keys that agents' hook payloads have in common. An adapter reads the rest, later."""

import _json
import os
import time

from lsp_recorder.capture import agent_habits as habits
from lsp_recorder.capture import everywhere, layout
from lsp_recorder.capture.watch import file_clock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_EVENT_BYTES = 64 << 20


class _Json:
    """What the C scanner behind `json.loads` needs; importing `json` would double our cost."""

    strict = False
    parse_int = int
    parse_float = parse_constant = float

    def __getattr__(self, hook: str) -> None:
        """It also asks for hooks, and each Python may add one. We have none."""


def _event_in(text: str) -> "dict[str, Any]":
    try:
        payload = _json.make_scanner(_Json())(text, 0)[0]  # type: ignore[arg-type]
    except (StopIteration, RecursionError, SystemError):  # what the bare scanner raises
        raise ValueError("the event is not JSON, or is nested too deeply") from None
    if isinstance(payload, dict) and "conversation_id" in payload:  # Cursor's name for it
        payload.setdefault("session_id", payload["conversation_id"])
    if not isinstance(payload, dict) or not {"session_id", "hook_event_name"} <= payload.keys():
        raise ValueError("the event lacks session_id or hook_event_name")
    return payload


class Hook:
    def __init__(self, agent: str, data: bytes, home: str | None, event: str = "") -> None:
        """`home` is the folder whose launcher was called. `event` is our name for the agent's."""
        if len(data) > MAX_EVENT_BYTES:
            raise ValueError(f"an event over the limit of {MAX_EVENT_BYTES >> 20} MB")
        self.time, self.file_time = time.time(), file_clock()
        self.agent, self.data, self.text = agent, data, data.decode(errors="replace").strip()
        payload = _event_in(self.text)
        self.payload: dict[str, Any] = payload
        self.session: str = payload.get("parent_agent_id") or payload["session_id"]
        self.event: str = event or payload["hook_event_name"]
        if agent == habits.CURSOR or "cursor_version" in payload:  # it runs Claude Code's hooks too
            self.agent = habits.CURSOR
            self.event = habits.CURSOR_EVENTS.get(self.event, self.event)
        self.is_call = "tool_name" in payload
        given = payload.get("tool_input")
        self.arguments: dict[str, Any] = given if isinstance(given, dict) else {}
        roots = payload.get("workspace_roots") or ["."]
        self.cwd: str = os.path.abspath(os.path.join(roots[0], payload.get("cwd") or ""))
        self.here = layout.find_worktree(self.cwd)

        self._find_home(home)

    def _find_home(self, home: str | None) -> None:
        """The store that gets every event of the session, if there is one."""
        self.is_global = layout.is_user_folder(home)
        # Beside the global set-up, a repository's own hook must judge others as that one does.
        user = home if self.is_global else layout.user_state()
        self.user_folder = (
            user if self.is_global or (home and layout.is_user_folder(user)) else None
        )
        self.home: str | None = None if self.is_global else home
        if self.here and self.home is None and (not self.is_global or self.records(self.here)):
            self.home = self.here.store

    def records(self, worktree: layout.Worktree) -> bool:
        """With the global set-up, the first yes makes the store."""
        is_judged = not self.is_global or (self.here and worktree.root == self.here.root)
        if worktree.store == self.home and is_judged:
            return True
        if self.user_folder is None:
            return worktree.is_recorded()
        if everywhere.is_a_tools_copy(worktree, self.cwd):
            return False
        try:
            return everywhere.admit(worktree, self.user_folder)
        except OSError:  # someone else's repository, or a read-only one, must not cost the event
            return False
