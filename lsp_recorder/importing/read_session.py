"""Writes a saved session's journal, through the same digest as a recorded session's."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from lsp_recorder.agents.file_writes import writes_of
from lsp_recorder.agents.hook_events import plan_in
from lsp_recorder.agents.transcript import MISREAD, Past
from lsp_recorder.capture import inbox, layout
from lsp_recorder.capture.agent_habits import PROMPT
from lsp_recorder.importing.find_sessions import Found, fork_marker, stamp_file
from lsp_recorder.importing.past_commits import PastCommits
from lsp_recorder.importing.past_files import PastFiles, view_of
from lsp_recorder.model.base import Json, RecorderError, json_line, mapping, stable_id
from lsp_recorder.model.events import CallEnded
from lsp_recorder.model.steps import LONGEST_CALL, Gap
from lsp_recorder.privacy.path_names import OTHER_REPOSITORY, Namer
from lsp_recorder.record.ingest.digest_hooks import Digest
from lsp_recorder.record.ingest.earlier_turns import is_in_another_repository
from lsp_recorder.record.ingest.inbox_events import RawEvent
from lsp_recorder.record.ingest.tool_calls import may_write_in
from lsp_recorder.record.workspace import LockedWorkspace, Workspace
from lsp_recorder.store.journal import IMPORTED

_REASON = (
    "this session was imported from the agent's saved chat, so the record can lack language"
    " server answers and files that a script changed"
)


class UnreadableTranscriptError(RecorderError):
    pass


def is_read(workspace: Workspace, found: Found) -> bool:
    """Whether the journal has all that the transcript has."""
    store, saved = workspace.store, found.saved
    is_current = layout.read_text(str(stamp_file(store, saved.id))) == _stamp_of(found)
    return is_current and bool(store.session(saved.id).last_active())


def read_session(workspace: LockedWorkspace, found: Found, commits: PastCommits) -> None:
    """A step that was read before keeps its id."""
    adapter, saved = found.adapter, found.saved
    try:
        past = list(adapter.past(saved))
        copied = {time for origin in found.origins for time, _ in adapter.past(origin)}
    except (OSError, sqlite3.Error, *MISREAD) as error:
        raise UnreadableTranscriptError(
            f"{adapter.title}'s transcript {saved.path} cannot be read: {error!r}."
        ) from None

    stamp = str(stamp_file(workspace.store, saved.id))
    layout.write_whole(stamp, b"")  # first, or half a journal would pass for a recorded one
    if found.origins:
        layout.write_whole(str(fork_marker(workspace.store, saved.id)), b"")

    own = [event for event in past if event.time not in copied]
    folder = workspace.store.session(saved.id)
    live = folder.state()
    anew: Json = {"offsets": {}, "open": {}, "last_row": None}
    folder.save(live.model_copy(update=anew))
    try:
        _write_journal(workspace, found, _before(own, found.until) if found.until else own, commits)
    finally:
        if found.until:  # the hooks go on from where they were
            folder.save(live.model_copy(update={"sessions": folder.state().sessions}))


def _before(past: list[Past], until: float) -> list[Past]:
    """The prompt with which the hooks began can stand a moment earlier in the transcript."""
    earlier = sorted((event for event in past if event.time < until), key=lambda each: each.time)
    while earlier and earlier[-1].payload["hook_event_name"] == PROMPT:
        earlier.pop()
    return earlier


def mark_read(workspace: Workspace, found: Found) -> None:
    stamp = stamp_file(workspace.store, found.saved.id)
    layout.write_whole(str(stamp), _stamp_of(found).encode())


def _stamp_of(found: Found) -> str:
    return f"{found.until or found.saved.stamp}\n"


def _write_journal(
    workspace: Workspace, found: Found, past: Iterable[Past], commits: PastCommits
) -> None:
    session = found.saved.id
    namer = Namer(workspace.repo.worktree.store, [found.root])
    files = PastFiles(workspace, commits, namer)
    events = _as_raw_events(found, past)
    if not events:
        return
    _replay_files(found, events, files, namer)

    folder = workspace.store.session(session)
    raws = [raw for raw, _ in events]
    raws[0].secrets = list(inbox.secret_values())
    digest = Digest(workspace, session, raws, files)
    digest.until = found.until or digest.until
    digest.run()
    folder.append(
        IMPORTED, [Gap(id=stable_id(session, "past"), session=session, time=0, reason=_REASON)]
    )
    if forgotten := workspace.store.forgotten():
        folder.remove(forgotten)


def _as_raw_events(found: Found, past: Iterable[Past]) -> list[tuple[RawEvent, Json]]:
    """Each with its payload. No two get the same time, since their order goes by it."""
    session, home = found.saved.id, view_of(found.root)
    events = []
    last = 0.0
    for time, fields in sorted(_with_plans(past), key=lambda event: event[0]):
        last = round(max(time, last + 0.001), 3)
        payload = {"session_id": session, **fields}
        payload["cwd"] = fields.get("cwd") or found.saved.cwd or found.root

        raw = RawEvent("", session, last, last, [replace(home, files={}, changes=[])])
        raw.agent, raw.payload, raw.is_past = found.adapter.name, json_line(payload), True
        events.append((raw, payload))
    return events


def _with_plans(past: Iterable[Past]) -> Iterator[Past]:
    """A plan is taken from its call's beginning, which a transcript has no event for."""
    for time, payload in past:
        if plan_in(str(payload.get("tool_name")), mapping(payload.get("tool_input"))):
            yield Past(time, payload | {"hook_event_name": "PreToolUse"})
        yield Past(time, payload)


def _replay_files(
    found: Found, events: list[tuple[RawEvent, Json]], files: PastFiles, namer: Namer
) -> None:
    reads = []
    for raw, payload in events:
        with suppress(*MISREAD):  # the digest meets the same fault, and records a gap
            for ended in found.adapter.events(payload, raw.time):
                if not isinstance(ended, CallEnded):
                    continue
                _replay_call(ended, payload, raw, files)
                _mark_elsewhere(ended, raw, namer, found.is_visitor)
                if ended.call.action == "read":
                    reads.append((ended, raw))

    files.finish()
    for ended, raw in reads:
        files.read(ended, raw)


def _replay_call(ended: CallEnded, payload: Json, raw: RawEvent, files: PastFiles) -> None:
    call = ended.call
    if call.action == "edit" and ended.outcome == "ok":
        for write in writes_of(call, payload):
            files.edit(write, raw)
    elif call.command is not None and ended.outcome != "failed":
        may_write = may_write_in(call)
        lasted = (ended.duration_ms or 0) / 1000 if may_write.commits else 0
        for path in may_write.targets:
            files.command_wrote(path, raw, raw.time - lasted)
        if may_write.commits:
            seconds = LONGEST_CALL if ended.duration_ms is None else ended.duration_ms / 1000
            files.committed(raw.time - seconds, raw.time)


def _mark_elsewhere(ended: CallEnded, raw: RawEvent, namer: Namer, is_visitor: bool) -> None:
    """As a hook does: a call in another repository is not this one's, and nor are its words."""
    is_at_home = is_visitor and is_in_another_repository(ended, namer.store)
    if is_at_home or namer.name(ended.call.path or f"{ended.call.cwd}/.") == OTHER_REPOSITORY:
        raw.elsewhere = True
        raw.views = [view for view in raw.views if view.changes]
