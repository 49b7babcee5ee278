"""Turns the inbox and the agents' transcripts into redacted journal lines."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from lsp_recorder.agents.adapter import Adapter
from lsp_recorder.agents.registry import READERS
from lsp_recorder.agents.transcript import MISREAD, Past, Transcript, seconds
from lsp_recorder.capture import layout
from lsp_recorder.capture.everywhere import reaches_beyond
from lsp_recorder.capture.file_reader import UNKNOWN
from lsp_recorder.capture.watch import DIRTY
from lsp_recorder.model.base import Json, RecorderError, parse_line, stable_id
from lsp_recorder.model.events import (
    Boundary,
    Call,
    CallBegan,
    CallEnded,
    CallRefused,
    Continued,
    Event,
    Identified,
    TextGiven,
)
from lsp_recorder.model.notes import Linked
from lsp_recorder.model.phrases import OUR_BUG, counted
from lsp_recorder.model.places import is_outside
from lsp_recorder.model.steps import (
    Change,
    Diagnostics,
    Gap,
    Hidden,
    Mark,
    Prompt,
    Statement,
    Step,
    Tool,
    Usage,
)
from lsp_recorder.privacy.path_names import Namer
from lsp_recorder.record.claims import claiming_sentences
from lsp_recorder.record.ignored_texts import drop_ignored_on_disk, texts_of
from lsp_recorder.record.ingest.earlier_turns import earlier_turns
from lsp_recorder.record.ingest.inbox_events import (
    DiskChange,
    FileHistory,
    History,
    RawEvent,
    View,
)
from lsp_recorder.record.ingest.tool_calls import ToolSteps, step_id
from lsp_recorder.record.ingest.transcript_rows import new_rows, rewinds_of
from lsp_recorder.record.ingest.writers import Writers
from lsp_recorder.record.timeline.inheritance import session_with
from lsp_recorder.record.uncommitted_edits import note_edits, waiting_edits
from lsp_recorder.record.workspace import LockedWorkspace, Workspace
from lsp_recorder.store.error_log import Kind, log_failure
from lsp_recorder.store.journal import HOOKS, IMPORTED
from lsp_recorder.store.state import OpenCall

_LONGEST_PROMPT = 40_000  # that passages are taken from
_MAX_READ_FOR_CLAIMS = 100_000
_BLURRED = "a command ran a program and also brought in git changes, so its edits are not known"
_CUT_SHORT = "a hook was cut short, so an event or an edit may be missing"
_OVERFLOW = "too much changed at once, so not every file was read"
_PARTIAL_READ = "the agent read a part of a file, and does not tell which"
_LONGEST_RUN_ON = 600  # seconds for which a command in the background may claim a change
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


def digest(workspace: LockedWorkspace) -> Iterator[Digested]:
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
    except Exception:  # they would fail for ever, and hold up all that follow
        log_failure(workspace.store.path, "digest")
        reason = f"{counted(len(events), 'hook event')} met {OUR_BUG}"
        time = events[0].time
        gap = Gap(id=stable_id(session, reason, time), session=session, time=time, reason=reason)
        gap.hides = "calls"
        workspace.store.session(session).append(HOOKS, [gap])
        return []


def _commits_seen(events: list[RawEvent], started: float) -> list[SeenCommit]:
    """The reflog's time has whole seconds, and counts only if it lies within the session."""
    commits = []
    for event in events:
        for view in event.views if event.agent else ():
            for commit, logged, amended in view.commits:
                time = min(event.time, logged + 1) if logged > started - 1 else event.time
                commits.append(SeenCommit(commit, time, view.worktree, amended))
    return commits


class Digest:
    """Appends one session's events to its journal."""

    def __init__(
        self, workspace: Workspace, session: str, events: list[RawEvent], files: FileHistory
    ) -> None:
        self._workspace = workspace
        self._root = session
        self._events = events
        self._files = files
        self._folder = workspace.store.session(session)
        self._state = self._folder.state()
        roots = {view.root for event in events for view in event.views}
        self._calls = ToolSteps(workspace, files, Namer(workspace.repo.worktree.store, roots))
        self._steps: dict[str, Step] = {}
        self._refusals: list[Tool] = []
        self._gaps: set[str] = set()
        self._copied: list[str] = []  # steps of the transcript from before the session began
        self._turn_ended = self._came_late = False
        self.until = math.inf  # of the transcript's rows
        self._agent = next((event.agent for event in events if event.agent), None)

    def run(self) -> Digested:
        state = self._state
        known = {name: session.model_copy() for name, session in state.sessions.items()}
        self._agent = state.adapter = state.adapter or self._agent
        if not state.sessions and not self._events[0].is_past:
            self._add_earlier_turns()
        state.started = min(state.started or math.inf, self._events[0].time)

        self._take_events()
        self._read_transcripts()
        cut_short = self._folder.hooks_cut_short()
        for marker in cut_short:
            self._gap(_CUT_SHORT, marker.stat().st_mtime, hides="calls")

        self._save(known)
        for marker in cut_short:
            marker.unlink()
        self._drop_ignored_texts()

        written = [*self._steps.values(), *self._refusals]
        since = min((step.time for step in written), default=self._events[0].time)
        commits = _commits_seen(self._events, state.started)
        return Digested(self._root, since, commits, bool(state.links), self._turn_ended)

    def _add_earlier_turns(self) -> None:
        adapter, store = READERS.get(self._agent or ""), self._workspace.repo.worktree.store
        earlier = earlier_turns(adapter, store, self._events) if adapter else []
        self._came_late = bool(earlier)
        self._events = sorted([*earlier, *self._events], key=lambda event: event.time)

    def _drop_ignored_texts(self) -> None:
        drop_ignored_on_disk(self._files.copies())
        for view in (view for event in self._events for view in event.views):
            if any(change.path.endswith(".gitignore") for change in view.changes):
                earlier = texts_of(self._folder)
                drop_ignored_on_disk((view.full(path), blob) for path, blob in earlier)
                break

    def _take_events(self) -> None:
        for event in self._events:
            self._workspace.redactor.learn(event.secrets, [view.root for view in event.views])

        consumed = set(self._state.consumed)
        for event in self._events:
            if event.name not in consumed:
                self._take(event)

    def _save(self, known: dict[str, Linked]) -> None:
        """`known` are the sessions as the journal has them."""
        state, steps = self._state, list(self._steps.values())
        introduced = [new for name, new in state.sessions.items() if new != known.get(name)]
        if steps or self._refusals or self._folder.last_active():
            journal = IMPORTED if self._events[0].is_past else HOOKS
            self._folder.append(journal, [*introduced, *steps], self._refusals)
        else:
            state.sessions = {}  # a session that did nothing is not listed

        note_edits(self._workspace, self._folder, [edit for _, edit in waiting_edits(steps, state)])
        state.consumed = [event.name for event in self._events if not event.is_past]
        self._folder.save(state)

        marker = str(self._workspace.store.busy_marker(self._folder.name))
        if any(call.may_write.anything for call in state.open.values()):
            layout.append(marker, b"")
        else:
            layout.remove(marker)

    def _take(self, raw: RawEvent) -> None:
        events = self._events_in(raw)
        ending = next((event for event in events if isinstance(event, CallEnded)), None)
        if ending and ending.call.id not in self._state.open:
            lead = (ending.duration_ms or 0) / 1000
            begun = replace(raw, time=round(raw.time - lead, 3), file_time=raw.file_time - lead - 1)
            self._try_to_apply(CallBegan(ending.call), begun)

        self._changes(raw, ending.call.id if ending else None)
        for name, call in list(self._state.open.items()):
            if call.until and call.until < raw.time:
                del self._state.open[name]
        if raw.elsewhere or (raw.joins and not self._came_late):
            self._keep(Mark(id=stable_id(self._root, raw.time), session=self._root, time=raw.time))
        for event in events:
            self._try_to_apply(event, raw)

    def _events_in(self, raw: RawEvent) -> list[Event]:
        """As many as the adapter can read."""
        events: list[Event] = []
        if not raw.agent:
            return events
        payload = parse_line(raw.payload) or {}
        if raw.cwd:
            payload["cwd"] = raw.cwd
        try:
            events += READERS[raw.agent].events(payload, raw.time)
        except MISREAD as error:
            lacks = f": it lacks {error}" if isinstance(error, KeyError) else ""
            self._failed(f"an event from {raw.agent} could not be read{lacks}", raw.time, "misread")
        return events

    def _try_to_apply(self, event: Event, raw: RawEvent) -> None:
        """An adapter's events are checked by their types, so a failure here is ours."""
        try:
            self._apply(event, raw)
        except (OSError, RecorderError):
            raise
        except Exception:
            self._failed(f"an event from {raw.agent} met {OUR_BUG}", raw.time, "bug")

    def _apply(self, event: Event, raw: RawEvent) -> None:
        match event:
            case Identified():
                self._identify(event)
            case CallBegan(call):
                self._begin(call, raw)
            case CallEnded():
                self._end(event, raw)
            case CallRefused():
                self._refused(event)
            case TextGiven():
                if step := self._calls.given(event, raw):
                    self._keep(step)
            case Continued(origin):
                self._continued(origin)
            case Boundary(session):
                self._close_calls(session)
            case _:
                if isinstance(event, Prompt) and event.session == self._root:
                    self._close_calls(self._root)  # an interrupted turn has no end
                    self._mark_if_away(event, raw)
                self._step(event)

    def _mark_if_away(self, prompt: Prompt, raw: RawEvent) -> None:
        cwd = raw.cwd or (parse_line(raw.payload) or {}).get("cwd")
        if isinstance(cwd, str) and reaches_beyond([cwd], cwd, self._workspace.repo.worktree.store):
            name = stable_id(prompt.id, "away")
            self._keep(Mark(id=name, session=self._root, time=prompt.time, event="away"))

    def _begin(self, call: Call, raw: RawEvent) -> None:
        if raw.elsewhere and not raw.views:
            return  # it is another repository's alone
        self._turn_ended = False
        opened = self._state.open[call.id] = self._calls.begin(call, raw)
        self._keep(opened.step)

    def _end(self, ended: CallEnded, raw: RawEvent) -> None:
        if opened := self._state.open.pop(ended.call.id, None):
            self._calls.end(opened, ended, raw)
            self._keep(opened.step)
            for check in self._calls.checks(opened, ended, raw):
                self._step(check)
            if self._calls.is_part_unknown(ended, raw):
                self._gap(_PARTIAL_READ, raw.time, hides="reading")
            if ended.background:
                self._let_run_on(opened, ended, raw)

    def _let_run_on(self, opened: OpenCall, ended: CallEnded, raw: RawEvent) -> None:
        """A command in the background still writes. A server may run for hours, so only a
        command with a time limit keeps its claim on files that it does not name."""
        opened.may_write.anything &= ended.runs_on_ms is not None
        opened.until = raw.time + min((ended.runs_on_ms or math.inf) / 1000, _LONGEST_RUN_ON)
        if opened.may_write.anything or opened.may_write.targets:
            self._state.open[ended.call.id] = opened

    def _continued(self, origin: str | None) -> None:
        name = stable_id(self._root, "continued", origin)
        time = self._state.started or 0
        self._keep(Mark(id=name, session=self._root, time=time, event="continued", origin=origin))

    def _close_calls(self, session: str) -> None:
        """One in the background keeps only the files that it names: a person may be at work now."""
        self._turn_ended |= session == self._root
        for name, call in list(self._state.open.items()):
            if call.step.session == session:
                call.may_write.anything = False
                if call.until is None or not call.may_write.targets:
                    del self._state.open[name]

    def _identify(self, found: Identified) -> None:
        parent = None if found.session == self._root else self._root
        root = self._state.sessions.get(self._root)
        agent = found.agent or (root.agent if root else self._agent) or "unknown"
        new = Linked(id=found.session, agent=agent, parent=parent)
        session = self._state.sessions.setdefault(found.session, new)
        session.model, session.role = found.model or session.model, found.role or session.role
        self._state.transcript = found.transcript or self._state.transcript

    def _changes(self, raw: RawEvent, ending: str | None) -> None:
        """The call that is ending has the first claim to a change, then the latest to begin."""
        running = self._state.open
        names = sorted(running, key=lambda name: (name != ending, -running[name].since))
        calls = [running[name] for name in names]
        writers = Writers(calls, not raw.agent, self._workspace.texts)

        for view in raw.views:
            if view.overflow:
                self._gap(_OVERFLOW, raw.time)
            for change in view.changes:
                is_own = self._give_to_call(change, view, writers, raw)
                self._keep_change(change, by_others=not is_own and change.relation == DIRTY)

    def _give_to_call(
        self, change: DiskChange, view: View, writers: Writers, raw: RawEvent
    ) -> bool:
        """Give a change to the call that made it, if there is one."""
        if made := writers.edit_for(change, view):
            call, edit = made
            if isinstance(call.step, Tool):
                call.step.edits.append(edit)
                self._keep(call.step)
                return True

        if writers.is_blurred(change):
            self._gap(_BLURRED, raw.time)
        return False

    def _keep_change(self, change: DiskChange, by_others: bool) -> None:
        if change.before == change.after or UNKNOWN in (change.before, change.after):
            return
        self._keep(
            Change(
                id=stable_id(self._root, change.path, change.time),
                session=self._root,
                time=change.time,
                path=change.path,
                before=change.before,
                after=change.after,
                by_others=by_others,
            )
        )

    def _refused(self, event: CallRefused) -> None:
        call = event.call
        path = self._calls.namer.name(call.path) if call.path else None
        self._state.open.pop(call.id, None)
        self._refusals.append(
            Tool(
                id=step_id(call),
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
            if is_outside(step.path):
                return
        if (limit := step.longest_text) and (text := getattr(step, "text", None)):
            step = step.model_copy(update={"text": redactor.trimmed(text, limit)})
            if isinstance(step, Prompt) and step.text != text:
                step.whole = redactor.trimmed(text, _LONGEST_PROMPT)
            if isinstance(step, Statement) and step.topic != "plan" and step.text != text:
                step.claims = claiming_sentences(redactor.trimmed(text, _MAX_READ_FOR_CLAIMS))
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
        if self._copied and not self._came_late:
            self._continued(
                session_with(self._workspace.store, self._copied, but=self._folder.name)
            )

    def _read_transcript(self, path: Path, session: str, reader: Transcript) -> None:
        row_time = self._events[0].time
        for row in new_rows(path, reader, self._state):
            if row is None:
                self._gap("a row of the agent's transcript is damaged", row_time)
                continue
            row_time = seconds(row.get("timestamp")) or row_time
            if row_time >= self.until:
                break
            self._take_row(row, reader)

        if reader.may_have_rewound and session == self._root:
            for mark in rewinds_of(path, reader):
                if (self._state.started or 0) - 1 <= mark.time < self.until:
                    self._keep(mark)

    def _take_row(self, row: Json, reader: Transcript) -> None:
        last = self._events[-1]
        events: list[Event] = []
        try:
            events += (each for each in reader.read(row) if not isinstance(each, Past))
        except MISREAD:
            self._failed("a row of the agent's transcript could not be read", last.time, "misread")

        for event in events:
            # A forked session starts with a copy of its origin's rows.
            is_copied = getattr(event, "time", last.time) < (self._state.started or 0)
            if not is_copied or isinstance(event, TextGiven):
                self._try_to_apply(event, last)
            elif isinstance(event, Usage) and event.session == self._root:
                self._copied.append(event.id)

    def _failed(self, reason: str, time: float, kind: Kind) -> None:
        if reason not in self._gaps:
            log_failure(self._workspace.store.path, "digest", kind)
        self._gap(reason, time, hides="calls")

    def _gap(self, reason: str, time: float, hides: Hidden | None = None) -> None:
        if reason not in self._gaps:
            self._gaps.add(reason)
            name = stable_id(self._root, reason, time)
            gap = Gap(id=name, session=self._root, time=time, reason=reason, hides=hides)
            self._keep(gap)

    def _keep(self, step: Step) -> None:
        self._steps[step.id] = step
