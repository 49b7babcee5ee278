"""Turns the inbox and the agents' transcripts into redacted journal lines."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from lsp_recorder.agents.adapter import MISREAD, Adapter, Transcript, seconds
from lsp_recorder.agents.registry import READERS
from lsp_recorder.capture import layout
from lsp_recorder.capture.watch import DIRTY, MAX_CHANGES, UNKNOWN
from lsp_recorder.model.base import RecorderError, parse_line, stable_id
from lsp_recorder.model.events import (
    Boundary,
    CallBegan,
    CallEnded,
    CallRefused,
    Event,
    Identified,
)
from lsp_recorder.model.notes import Linked
from lsp_recorder.model.steps import Change, Diagnostics, Gap, Mark, Prompt, Step, Tool
from lsp_recorder.record.ingest.inbox_events import FileHistory, History, RawEvent
from lsp_recorder.record.ingest.tool_calls import Calls, claimant, edit_of, step_id
from lsp_recorder.record.privacy.path_names import Namer
from lsp_recorder.record.uncommitted_edits import note_edits, waiting_edits
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.store.journal import HOOKS, REFUSED

MAX_TEXT = {"prompt": 4000, "statement": 800, "message": 20_000}
_BLURRED = "a command ran a program and also brought in git changes, so its edits are not known"
_CUT_SHORT = "a hook was cut short, so an event or an edit may be missing"
_BATCH = 2000  # events in memory at once


@dataclass
class SeenCommit:
    """A commit that a hook of the agent's came across. Git's own hooks may have missed it."""

    commit: str
    time: float
    worktree: str
    amended: str | None


@dataclass
class Digested:
    session: str
    since: float  # the time of the earliest step that was written
    commits: list[SeenCommit]
    has_links: bool
    turn_ended: bool


def digest(workspace: Workspace) -> Iterator[Digested]:
    """Call this with the store's lock held."""
    entries = workspace.store.entries("inbox")
    forgotten = workspace.store.forgotten() if entries else set()
    for start in range(0, len(entries), _BATCH):
        by_session: dict[str, list[RawEvent]] = defaultdict(list)
        for path in entries[start : start + _BATCH]:
            try:
                event = RawEvent.load(path)
                by_session[event.session].append(event)
            except (EOFError, *MISREAD):
                layout.note_miss(str(workspace.store.path), "a hook event was damaged on disk")
                path.unlink()
        for session, events in by_session.items():
            if session not in forgotten:
                yield from _or_gap(workspace, session, sorted(events, key=lambda e: e.time))
            for event in events:
                (workspace.store.path / "inbox" / event.name).unlink()


def _or_gap(workspace: Workspace, session: str, events: list[RawEvent]) -> list[Digested]:
    try:
        return [Digest(workspace, session, events, History(workspace, events)).run()]
    except (OSError, RecorderError):
        raise  # the disk or git may recover, so the events stay
    except Exception as error:  # they would fail for ever, and hold up all that follow
        reason, time = f"{len(events)} hook events could not be read", events[0].time
        layout.note_miss(str(workspace.store.path), f"{reason}: {error!r}")
        gap = Gap(id=stable_id(session, reason, time), session=session, time=time, reason=reason)
        workspace.store.session(session).append(HOOKS, [gap])
        return []


class Digest:
    """Appends one session's events to its journal."""

    def __init__(
        self, workspace: Workspace, session: str, events: list[RawEvent], files: FileHistory
    ) -> None:
        self._workspace = workspace
        self._root = session
        self._events = events
        self._folder = workspace.store.session(session)
        self._state = self._folder.state()
        roots = {view.root for event in events for view in event.views}
        self._calls = Calls(workspace, files, Namer(workspace.repo.worktree.store, roots))
        self._steps: dict[str, Step] = {}
        self._turn_ended = False
        self._agent = next((event.agent for event in events if event.agent), None)

    def run(self) -> Digested:
        state = self._state
        known = {name: session.model_copy() for name, session in state.sessions.items()}
        self._agent = state.adapter = state.adapter or self._agent
        state.started = state.started or self._events[0].time
        consumed = set(state.consumed)
        for event in self._events:
            self._workspace.redactor.learn(event.secrets, [view.root for view in event.views])
        for event in self._events:
            if event.name not in consumed:
                self._take(event)
        self._read_transcripts()
        cut_short = self._folder.hooks_cut_short()
        for marker in cut_short:
            self._gap(_CUT_SHORT, marker.stat().st_mtime)
        steps = list(self._steps.values())
        introduced = [new for name, new in state.sessions.items() if new != known.get(name)]
        if steps or self._folder.last_active():
            self._folder.append(
                HOOKS, [*(introduced if known else state.sessions.values()), *steps]
            )
        else:
            state.sessions = {}  # a session that did nothing is not listed
        note_edits(self._workspace, self._folder, [edit for _, edit in waiting_edits(steps, state)])
        state.consumed = [event.name for event in self._events if not event.is_past]
        self._folder.save(state)
        for marker in cut_short:
            marker.unlink()
        commits = [
            SeenCommit(
                commit,
                min(event.time, when + 1) if when > state.started - 1 else event.time,
                view.worktree,
                amended,
            )
            for event in self._events
            for view in event.views
            for commit, when, amended in view.commits
            if event.agent
        ]
        since = min((step.time for step in steps), default=self._events[0].time)
        return Digested(self._root, since, commits, bool(state.links), self._turn_ended)

    def _take(self, raw: RawEvent) -> None:
        events: list[Event] = []
        if raw.agent:
            try:
                events += READERS[raw.agent].events(parse_line(raw.payload) or {}, raw.time)
            except MISREAD as error:
                lacks = f": it lacks {error}" if isinstance(error, KeyError) else ""
                self._gap(f"an event from {raw.agent} could not be read{lacks}", raw.time)
        ending = next((event for event in events if isinstance(event, CallEnded)), None)
        if ending and ending.call.id not in self._state.open:
            lead = (ending.duration_ms or 0) / 1000
            begun = replace(raw, time=round(raw.time - lead, 3), file_time=raw.file_time - lead - 1)
            self._apply(CallBegan(ending.call), begun)
        self._changes(raw, ending.call.id if ending else None)
        if raw.elsewhere:
            self._keep(Mark(id=stable_id(self._root, raw.time), session=self._root, time=raw.time))
        for event in events:
            try:
                self._apply(event, raw)
            except MISREAD:
                self._gap(f"an event from {raw.agent} could not be read", raw.time)

    def _apply(self, event: Event, raw: RawEvent) -> None:
        running = self._state.open
        match event:
            case Identified():
                self._identify(event)
            case CallBegan(call):
                if raw.views or not raw.elsewhere:
                    self._turn_ended = False
                    running[call.id] = self._calls.begin(call, raw)
                    self._keep(running[call.id].step)
            case CallEnded(call):
                if opened := running.pop(call.id, None):
                    self._calls.end(opened, event, raw)
                    self._keep(opened.step)
                    for check in self._calls.checks(opened, event, raw):
                        self._step(check)
            case CallRefused():
                self._refused(event)
            case Boundary(session):
                self._turn_ended |= session == self._root
                self._state.open = {k: v for k, v in running.items() if v.step.session != session}
            case _:
                if isinstance(event, Prompt) and event.session == self._root:
                    self._apply(Boundary(self._root), raw)  # an interrupted turn has no end
                self._step(event)

    def _identify(self, found: Identified) -> None:
        parent = None if found.session == self._root else self._root
        root = self._state.sessions.get(self._root)
        agent = found.agent or (root.agent if root else self._agent) or "unknown"
        new = Linked(id=found.session, agent=agent, parent=parent)
        session = self._state.sessions.setdefault(found.session, new)
        session.model, session.role = found.model or session.model, found.role or session.role
        self._state.transcript = found.transcript or self._state.transcript

    def _changes(self, raw: RawEvent, ending: str | None) -> None:
        running = sorted(
            self._state.open.items(), key=lambda entry: (entry[0] != ending, -entry[1].since)
        )
        calls = [call for _, call in running]
        for view in raw.views:
            if view.overflow:
                self._gap(
                    f"over {MAX_CHANGES} files changed at once; the rest were not read", raw.time
                )
            for change in view.changes:
                claimed = claimant(calls, view.full(change.path), change, not raw.agent)
                step = claimed[0].step if claimed else None
                edit = edit_of(change, view, claimed[1], self._workspace.texts) if claimed else None
                if edit and isinstance(step, Tool):
                    step.edits.append(edit)
                    self._keep(step)
                elif change.relation == DIRTY and any(
                    c.claim.blurred and c.since <= change.time for c in calls
                ):
                    self._gap(_BLURRED, raw.time)
                if change.before != change.after and UNKNOWN not in (change.before, change.after):
                    self._keep(
                        Change(
                            id=stable_id(self._root, change.path, change.time),
                            session=self._root,
                            time=change.time,
                            path=change.path,
                            before=change.before,
                            after=change.after,
                            by_others=not edit and change.relation == DIRTY,
                        )
                    )

    def _refused(self, event: CallRefused) -> None:
        call = event.call
        path = self._calls.namer.name(call.path) if call.path else None
        self._state.open.pop(call.id, None)
        self._keep(
            Tool(
                id=step_id(call) + REFUSED,
                session=call.session,
                time=event.time,
                tool=call.tool,
                action=call.action,
                outcome="failed",
                failure=event.failure,
                path=path,
            )
        )

    def _step(self, step: Step) -> None:
        redactor = self._workspace.redactor
        if isinstance(step, Diagnostics):
            step.path = self._calls.namer.name(step.path)
            for item in step.items:
                item.path = step.path
            if step.path.startswith("<"):
                return
        if (limit := MAX_TEXT.get(step.kind)) and (text := getattr(step, "text", None)):
            step = step.model_copy(update={"text": redactor.trimmed(text, limit)})
        redactor.step(step)
        self._keep(step)

    def _read_transcripts(self) -> None:
        adapter: Adapter | None = READERS.get(self._agent or "")
        main = self._state.transcript
        for session in list(self._state.sessions):
            if adapter and main and (reader := adapter.transcript(session)):
                path = main if session == self._root else adapter.child_transcript(main, session)
                if path and Path(path).is_file():
                    self._read_transcript(Path(path), session, reader)

    def _read_transcript(self, path: Path, session: str, reader: Transcript) -> None:
        offsets, last = self._state.offsets, self._events[-1]
        row_time = self._events[0].time
        with path.open("rb") as file:
            position = offsets.get(session, 0)
            position = file.seek(position if position <= path.stat().st_size else 0)
            for line in file:
                if not line.endswith(b"\n"):
                    break  # still being written
                row = parse_line(line)
                if row is None and line.strip():
                    self._gap("a row of the agent's transcript is damaged", row_time)
                row = row or {}
                row_time = seconds(row.get("timestamp")) or row_time
                try:
                    for event in reader.read(row):
                        # A forked session starts with a copy of its origin's rows.
                        if getattr(event, "time", last.time) >= (self._state.started or 0):
                            self._apply(event, last)
                except MISREAD:
                    self._gap("a row of the agent's transcript could not be read", last.time)
                position += len(line)
                if reader.is_between_calls:
                    offsets[session] = position

    def _gap(self, reason: str, time: float) -> None:
        if not any(isinstance(s, Gap) and s.reason == reason for s in self._steps.values()):
            self._keep(
                Gap(
                    id=stable_id(self._root, reason, time),
                    session=self._root,
                    time=time,
                    reason=reason,
                )
            )

    def _keep(self, step: Step) -> None:
        self._steps[step.id] = step
