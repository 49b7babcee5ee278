"""Makes a step of each tool call: what it was asked, how it ended, and what it showed."""

import os
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

from lsp_recorder.agents.file_writes import writes_of
from lsp_recorder.capture.file_reader import UNKNOWN
from lsp_recorder.model.base import parse_line, stable_id
from lsp_recorder.model.events import Call, CallEnded, TextGiven
from lsp_recorder.model.phrases import file_names_in
from lsp_recorder.model.places import Edit, Location, Span, is_outside
from lsp_recorder.model.ranges import Ranges, joined
from lsp_recorder.model.record import ATTACHED
from lsp_recorder.model.steps import Check, Lookup, Tool
from lsp_recorder.privacy.path_names import OTHER_REPOSITORY, Namer
from lsp_recorder.record.ingest.check_runs import ShellCall
from lsp_recorder.record.ingest.inbox_events import FileHistory, RawEvent
from lsp_recorder.record.ingest.write_hints import add_hints, mention
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.shell.checks.rewrites import rewrites_in
from lsp_recorder.shell.checks.runs import MAX_COMMANDS
from lsp_recorder.shell.output_lines import Output
from lsp_recorder.shell.reads import Read, Search, reads_of
from lsp_recorder.shell.syntax import parse
from lsp_recorder.shell.writes import writes_in
from lsp_recorder.store.state import MayWrite, OpenCall
from lsp_recorder.text.blobs import measure
from lsp_recorder.text.diff import Lines, split_lines

MAX_COMMAND = 400
MAX_PATTERN = 200
_MAX_SCRIPT = 20_000  # bytes
_MAX_DIFFED = 20  # changed files that a diff without headings is held against

_parsed = lru_cache(maxsize=64)(parse)


def step_id(call: Call, began: float = 0) -> str:
    return stable_id(call.session, call.id, *[began] * call.id_repeats)


def may_write_in(call: Call) -> MayWrite:
    if call.command is not None:
        return writes_in(_parsed(call.command, call.cwd))
    if call.action == "edit":
        targets = [call.path] if call.path else call.targets
        return MayWrite(targets=targets, anything=not targets, rewrites=True)
    return MayWrite(anything=call.tool.startswith("mcp_") and not call.op)


@dataclass
class ToolSteps:
    workspace: Workspace
    history: FileHistory
    namer: Namer

    def begin(self, call: Call, event: RawEvent) -> OpenCall:
        stamp: Any = {"id": step_id(call, event.time), "session": call.session, "time": event.time}
        trimmed = self.workspace.redactor.trimmed
        pattern = trimmed(call.pattern, MAX_PATTERN) if call.pattern else None
        step: Tool | Lookup
        if call.op:
            step = Lookup(**stamp, op=call.op, symbol=pattern, tool=call.tool, source="agent")
            step.status = "unanswered"
            if call.path and call.position:
                step.at = self._location(call, call.path, *call.position)
            elif call.path and call.op != "symbol":
                step.path = self.namer.name(call.path)
        else:
            step = Tool(**stamp, tool=call.tool, action=call.action, skill=call.skill)
            step.pattern = pattern
            if call.path and call.action in ("read", "edit"):
                step.path = self.namer.name(call.path)
            if call.command is not None:
                step.command = trimmed(_parsed(call.command, call.cwd).text, MAX_COMMAND)

        may_write = may_write_in(call)
        if call.command is not None and may_write.anything:
            own_checks = self.workspace.journal_settings.checks
            script = _parsed(call.command, call.cwd)
            add_hints(may_write, call.command, script, own_checks, partial(self._text_of, event))
        elif may_write.anything:
            mention(may_write, file_names_in(event.payload.decode(errors="replace")))
        return OpenCall(
            step=step, since=event.file_time, cwd=call.cwd, may_write=may_write, files=event.files()
        )

    def end(self, opened: OpenCall, ended: CallEnded, event: RawEvent) -> None:
        step = opened.step
        waited = round((event.time - step.time) * 1000)
        if isinstance(step, Lookup):
            step.duration_ms = waited
            step.status = "answered" if ended.outcome == "ok" else "error"
            step.results = [self._location(ended.call, *place) for place in ended.shown]
            step.shows_all = ended.shows_all
            return

        step.outcome, step.exit_code, step.failure = ended.outcome, ended.exit_code, ended.failure
        step.background, step.child = ended.background, ended.child
        step.duration_ms = waited if ended.duration_ms is None else round(ended.duration_ms)
        if ended.outcome == "ok":
            step.path = None
            if event.is_past:
                step.edits += self._edits_by_name_only(step, opened.may_write)
            elif step.action == "edit":
                self._leave_out_what_came_first(step, ended, event)
        step.edits = _with_renames(step.edits)
        _take_output_as_sign(step.edits, ended)
        self._add_what_it_showed(step, opened, ended, event)

    def _leave_out_what_came_first(self, step: Tool, ended: CallEnded, event: RawEvent) -> None:
        """A person may save the file while the call waits for permission. Its result tells."""
        texts = self.workspace.texts
        writes = writes_of(ended.call, parse_line(event.payload) or {})
        if len(writes) != 1 or len(step.edits) != 1 or not writes[0].before:
            return
        [edit], original = step.edits, writes[0].before.encode(errors="replace")
        watched = texts.lines(edit.before) if edit.before else None
        if watched is None or watched == split_lines(original):
            return
        if not self.workspace.repo.ignored({edit.path}):
            edit.before = self.workspace.store.keep(original)
            measure(edit, texts)

    def _add_what_it_showed(
        self, step: Tool, opened: OpenCall, ended: CallEnded, event: RawEvent
    ) -> None:
        call = ended.call
        if call.command is not None:
            reads, searches = reads_of(_parsed(call.command, opened.cwd))
            output = Output(ended.output)
            step.reads = self._printed(reads, output, opened, event)
            step.reads += self._in_diffs(output, call.command, opened.cwd, event)
            self._add_hits(step, searches, output, event)
        elif ended.outcome == "failed":
            step.path = self.namer.name(call.path) if call.path else None
        elif call.action == "read" and call.path:
            step.reads = self._read(call.path, ended.lines or self._whole(ended, event), event)
        elif call.action == "search":
            search = Search(call.pattern or "", call.cwd, [call.path] if call.path else [])
            self._add_hits(step, [search], Output(ended.output), event)

    def is_part_unknown(self, ended: CallEnded, event: RawEvent) -> bool:
        """Whether a read gave less than the file, and does not say which lines."""
        return ended.length is not None and not self._whole(ended, event)

    def _whole(self, ended: CallEnded, event: RawEvent) -> Ranges:
        if ended.length is None or not ended.call.path:
            return []
        lines = self._lines_of(event, ended.call.path) or []
        length = len(b"\n".join(lines).decode(errors="replace"))
        return [(1, len(lines))] if ended.length >= length else []

    def _read(self, path: str, lines: Ranges, event: RawEvent) -> list[Span]:
        """A read tool can count a line past the end."""
        blob = self._blob(path, event)
        text = self.workspace.texts.lines(blob) if blob else None
        if text is not None:
            lines = [(first, min(last, len(text))) for first, last in lines]
        return self._spans({(path, blob): lines})

    def checks(self, opened: OpenCall, ended: CallEnded, event: RawEvent) -> list[Check]:
        if ended.call.command is None or not isinstance(opened.step, Tool):
            return []
        call = ShellCall(
            _parsed(ended.call.command, opened.cwd), opened.step, ended, event, self.namer
        )
        own = self.workspace.journal_settings.checks
        checks, unknown = call.checks(own)
        rewrites = rewrites_in(call.script.pipelines[:MAX_COMMANDS], own)
        opened.step.formats = rewrites.formats
        if event.is_past:  # a command that failed may have written the files that it names
            has_unlisted_edits = bool(self._edits_by_name_only(opened.step, opened.may_write))
            opened.step.might_write = rewrites.anything or has_unlisted_edits
        opened.step.might_test = unknown is not None
        opened.step.unknown = unknown and self.workspace.redactor.text(unknown)
        return checks

    def _edits_by_name_only(self, step: Tool, may_write: MayWrite) -> list[Edit]:
        """A transcript may tell that a call wrote a file, and not what it wrote."""
        names = {self.namer.name(path) for path in may_write.targets if not os.path.isdir(path)}
        unknown = names - {edit.path for edit in step.edits}
        return [Edit(path=name, time=step.time) for name in sorted(unknown) if not is_outside(name)]

    def _printed(
        self, reads: list[Read], output: Output, opened: OpenCall, event: RawEvent
    ) -> list[Span]:
        read: dict[tuple[str, str | None], Ranges] = {}
        for wanted in reads:
            # The command may also have changed the file, before or after it printed it.
            tried = []
            for blob in dict.fromkeys(
                (self._blob(wanted.path, event), opened.files.get(wanted.path))
            ):
                if blob and blob != UNKNOWN and (text := self.workspace.texts.lines(blob)):
                    lines, is_whole = output.of_read(wanted, text)
                    tried.append((is_whole, lines, blob))

            _, lines, blob = max(tried, key=lambda each: each[0], default=(False, [], ""))
            if lines:
                read.setdefault((wanted.path, blob), []).extend(lines)
        return self._spans(read)

    def _in_diffs(self, output: Output, command: str, cwd: str, event: RawEvent) -> list[Span]:
        folders = [*(view.root for view in event.views), cwd]
        shown = output.of_diffs(folders, partial(self._lines_of, event))
        if not shown and re.search(r"\bgit diff\b[^;&]{0,400}\|", command):
            changed = [view.full(path) for view in event.views for path in view.dirty or ()]
            for path in changed[:_MAX_DIFFED]:
                if lines := output.of_cut_diff(self._lines_of(event, path) or []):
                    shown[path] = lines
        return self._spans({(path, self._blob(path, event)): each for path, each in shown.items()})

    def given(self, given: TextGiven, event: RawEvent) -> Tool | None:
        """It is no call, but counts as a read."""
        event = replace(event, time=given.time, views=[replace(v, files={}) for v in event.views])
        text = self._lines_of(event, given.path)
        if not text:
            return None
        lines = Output(given.text).of_part(text, given.first_line)
        step = Tool(id=given.id, session=given.session, time=given.time, tool=ATTACHED)
        step.action, step.outcome = "read", "ok"
        step.reads = self._spans({(given.path, self._blob(given.path, event)): lines})
        return step if lines else None

    def _lines_of(self, event: RawEvent, path: str) -> Lines | None:
        blob = self._blob(path, event)
        return self.workspace.texts.lines(blob) if blob else None

    def _text_of(self, event: RawEvent, path: str) -> str:
        """Of a script: as the hook saw it, or else as it is installed."""
        blob = event.files().get(path, UNKNOWN)
        if blob != UNKNOWN:
            return b"\n".join(self.workspace.texts.lines(blob) or []).decode(errors="replace")
        installed = shutil.which(path) or shutil.which(os.path.basename(path)) or os.devnull
        with suppress(OSError), open(installed, "rb") as file:
            start = file.read(_MAX_SCRIPT)
            return start.decode(errors="replace") if start.startswith(b"#!") else ""
        return ""

    def _add_hits(
        self, step: Tool, searches: list[Search], output: Output, event: RawEvent
    ) -> None:
        lines_of = partial(self._lines_of, event)
        hits: dict[tuple[str, str | None], Ranges] = {}
        for search in searches:
            if search.printed:
                for path, lines in output.of_search(search, lines_of).items():
                    hits.setdefault((path, self._blob(path, event)), []).extend(lines)

        step.hits, step.searches = self._spans(hits), len(searches)
        if searches:
            patterns = "|".join(search.pattern for search in searches)
            step.pattern = self.workspace.redactor.trimmed(patterns, MAX_PATTERN)

    def _blob(self, path: str, event: RawEvent) -> str | None:
        """Nothing is read or kept of a file outside this repository."""
        return None if is_outside(self.namer.name(path)) else self.history.blob_at(path, event)

    def _spans(self, shown: dict[tuple[str, str | None], Ranges]) -> list[Span]:
        spans = [
            Span(path=self.namer.name(path), blob=blob, lines=joined(lines))
            for (path, blob), lines in shown.items()
        ]
        return [span for span in spans if span.path != OTHER_REPOSITORY]

    def _location(self, call: Call, path: str, line: int, column: int | None) -> Location:
        """Without the wire, we cannot know which text the server had."""
        name = self.namer.name_in_answer(path, asked_in=call.path or f"{call.cwd}/.")
        return Location(path=name, line=line, column=column, text="unknown")


def _take_output_as_sign(edits: list[Edit], ended: CallEnded) -> None:
    """Git lists a person's changes too, so its output is no sign."""
    unsigned = [edit for edit in edits if edit.lacks_sign]
    if unsigned and not re.search(r"\b(?:git|jj) ", ended.call.command or ""):
        printed = set(file_names_in(ended.printed or ended.output))
        for edit in unsigned:
            edit.lacks_sign = os.path.basename(edit.path) not in printed


def _with_renames(edits: list[Edit]) -> list[Edit]:
    """A file that went, and one that came with the same content, are a rename."""
    gone = {edit.before: edit for edit in edits if edit.change == "deleted"}
    paired = set()
    for edit in edits:
        if edit.change == "added" and edit.blob and (old := gone.pop(edit.blob, None)):
            edit.change, edit.old_path, edit.before = "renamed", old.path, old.before
            edit.lines, edit.added, edit.removed = [], 0, 0
            paired.add(id(old))
    return [edit for edit in edits if id(edit) not in paired]
