"""The few keys that agents' hook payloads have in common. An adapter reads the rest, later."""

import _json
import os
import time

from lsp_recorder.capture import layout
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
    if not isinstance(payload, dict) or not {"session_id", "hook_event_name"} <= payload.keys():
        raise ValueError("the event lacks session_id or hook_event_name")
    return payload


class Hook:
    def __init__(self, agent: str, data: bytes, home: str | None, event: str = "") -> None:
        """`home` is the store whose launcher was called. `event` is our name for the agent's."""
        if len(data) > MAX_EVENT_BYTES:
            raise ValueError(f"an event over the limit of {MAX_EVENT_BYTES >> 20} MB")
        self.time, self.file_time = time.time(), file_clock()
        self.agent, self.data, self.text = agent, data, data.decode(errors="replace").strip()
        payload = _event_in(self.text)
        self.payload: dict[str, Any] = payload
        self.session: str = payload.get("parent_agent_id") or payload["session_id"]
        self.event: str = event or payload["hook_event_name"]
        self.is_call = "tool_name" in payload
        given = payload.get("tool_input")
        self.arguments: dict[str, Any] = given if isinstance(given, dict) else {}
        self.cwd: str = os.path.abspath(payload.get("cwd") or ".")
        self.here = layout.find_worktree(self.cwd)
        self.home = home or (self.here.store if self.here else None)
