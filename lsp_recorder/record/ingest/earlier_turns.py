"""The prompts of a session that came to this repository in mid-turn, as from the folder above.

Outside a repository our hooks keep nothing, so those words are only in the agent's transcript.
"""

import sqlite3
from contextlib import suppress
from dataclasses import replace

from lsp_recorder.agents.adapter import Adapter
from lsp_recorder.agents.transcript import MISREAD, Past, Saved
from lsp_recorder.capture import agent_habits as habits
from lsp_recorder.capture import everywhere
from lsp_recorder.capture.named_paths import paths_of
from lsp_recorder.model.base import json_line, parse_line
from lsp_recorder.model.events import CallBegan, CallEnded, Identified
from lsp_recorder.model.steps import Prompt
from lsp_recorder.record.ingest.inbox_events import RawEvent

_MAX_EVENTS = 20


def earlier_turns(adapter: Adapter, store: str, events: list[RawEvent]) -> list[RawEvent]:
    """`events` are the session's first in this store. A turn in another repository ends the look
    back. If the present turn began in one, its prompt is marked so."""
    transcript = None
    for raw in events:
        with suppress(OSError, sqlite3.Error, *MISREAD):  # the prompt is then not known
            for event in adapter.events(parse_line(raw.payload) or {}, raw.time):
                if isinstance(event, Prompt):
                    return []
                if isinstance(event, Identified):
                    transcript = event.transcript or transcript
                if isinstance(event, CallBegan | CallEnded):
                    saved = adapter.saved_session(raw.session, transcript)
                    return _before(raw, adapter, saved, store) if saved else []
    return []


def is_in_another_repository(ended: CallEnded, store: str) -> bool:
    call = ended.call
    paths = paths_of([call.path] if call.path else call.targets, call.command or "", call.cwd)
    return everywhere.reaches_beyond(paths, call.cwd, store, ended.output)


def _before(first: RawEvent, adapter: Adapter, saved: Saved, store: str) -> list[RawEvent]:
    kept: list[RawEvent] = []
    is_elsewhere = False
    for event in sorted(adapter.past(saved), key=lambda event: event.time):
        name = event.payload["hook_event_name"]
        if event.time >= first.time:
            break
        if name == habits.PROMPT and is_elsewhere:
            kept, is_elsewhere = [], False
        is_roots = event.payload.get("agent_id") in (None, saved.id)
        if name in (habits.PROMPT, habits.STOP) and is_roots:
            kept.append(_as_raw(event, first))
        elif ended := adapter.call_in(event, saved):
            is_elsewhere |= is_in_another_repository(ended, store)

    while kept and (parse_line(kept[-1].payload) or {})["hook_event_name"] != habits.PROMPT:
        kept.pop()  # the present turn has not ended
    if kept and is_elsewhere:
        return [replace(kept[-1], elsewhere=True)]
    return kept[-_MAX_EVENTS:]


def _as_raw(event: Past, first: RawEvent) -> RawEvent:
    payload = json_line({"session_id": first.session, **event.payload})
    time = round(event.time, 3)
    return RawEvent(f"earlier-{time}", first.session, time, time, [], first.agent, payload)
