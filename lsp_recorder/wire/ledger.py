"""What a client and a server have said to each other, as steps. It knows no protocol."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Literal

from lsp_recorder.model.base import stable_id
from lsp_recorder.model.places import Diagnostic, Edit
from lsp_recorder.model.record import WIRE_EDIT
from lsp_recorder.model.steps import Diagnostics, Gap, Lookup, Step, Tool
from lsp_recorder.wire.answers import Target
from lsp_recorder.wire.documents import Disk, Documents, Moment, Source, Version, as_bytes, path_of
from lsp_recorder.wire.positions import Position
from lsp_recorder.wire.readiness import Readiness

MAX_RESULTS = 20_000
MAX_DIAGNOSTICS = 1000
MAX_MESSAGE = 500
# These answers draw on files that they do not name, so any stale file can make them wrong.
PROJECT_WIDE = {"references", "incomingCalls", "implementation", "symbol", "subtypes"}
_LEAD_TO_THE_NAME = {"references", "definition", "declaration", "incomingCalls"}

Severity = Literal["error", "warning", "information", "hint"]


@dataclass(frozen=True)
class Complaint:
    position: Position
    severity: Severity
    message: str
    code: str | None


@dataclass
class Question:
    step: Lookup
    uri: str
    cancelled: bool = False


@dataclass
class Ledger:
    run: str
    server: str
    documents: Documents
    readiness: Readiness
    disk: Disk
    version: str | None = None
    now: float = 0
    count: int = 0  # of messages; with the run, it gives each step its id
    steps: list[Step] = field(default_factory=list)
    _verdicts: dict[str, tuple[str | None, list[Complaint], int]] = field(default_factory=dict)
    _edits: int = 0
    _warm_at: float = 0
    _typing: dict[str, tuple[dict[str, Any], str]] = field(default_factory=dict)
    _gaps_noted: dict[str, float] = field(default_factory=dict)

    def take_steps(self) -> list[Step]:
        for path in list(self._typing):
            self._end_typing(path)
        steps, self.steps = self.steps, []
        return steps

    def gap(self, reason: str) -> None:
        """A fault that keeps coming is noted once a second, so that each commit gets its own."""
        if self.now >= self._gaps_noted.get(reason, -1) + 1:
            self._gaps_noted[reason] = self.now
            self.steps.append(Gap(**self._stamp(reason), reason=f"{self.server}: {reason}"))

    def lose_track(self) -> None:
        """After a gap, what the server holds of its open documents is no longer known."""
        self.steps = self.take_steps()
        self.documents.open.clear()
        self.documents.started = 0

    def open(self, uri: str, content: str, number: int | None) -> None:
        self._warm_at = self._warm_at or self.now + self.documents.dialect.ready_seconds
        self.documents.replace(path_of(uri, self.disk), content, number, self.now)

    def change(self, uri: str, edits: Iterable[tuple[Any, str]], number: int | None) -> None:
        """Apply (range, new text) pairs in turn. With no range, the text is the whole document."""
        path = path_of(uri, self.disk)
        old = self.documents.current(path)
        content = old.content if old else None
        for span, new in edits:
            if span is None:
                content = new
            elif content is not None:
                content = self.documents.text(content, is_open=True).edited(span[0], span[1], new)
        if content is None:
            return
        self.documents.replace(path, content, number, self.now)
        if old and old.content != content:
            self._edits += 1
            self._typing.setdefault(path, (self._stamp(path), old.content))

    def close(self, uri: str) -> None:
        path = path_of(uri, self.disk)
        self._end_typing(path)
        self.documents.open.pop(path, None)
        self.documents.told[path] = self.now

    def ask(self, op: str, uri: str, position: Position | None, symbol: str | None) -> Question:
        step = Lookup(
            **self._stamp(),
            op=op,
            symbol=symbol,
            status="unanswered",
            source="wire",
            encoding=self.documents.encoding,
            server=self._label(),
            indexing=(self.readiness.is_indexing or self.now < self._warm_at)
            and op in PROJECT_WIDE,
        )
        if position is not None:
            source = self._moment().source(uri)
            step.at = source.locate(position)
            step.symbol = symbol or (source.text.word_at(position) if source.text else None)
            step.stale = source.stale
        elif uri:
            step.path = path_of(uri, self.disk)
        # Written now as unanswered, and again with its answer: a kill cannot lose the question.
        self.steps.append(step.clone())
        return Question(step, uri)

    def answer(self, question: Question, found: Iterable[Target]) -> None:
        step, moment, remaining = question.step, self._moment(), iter(found)
        for target in islice(remaining, MAX_RESULTS):
            expected = step.symbol if step.op in _LEAD_TO_THE_NAME and not target.related else None
            location = moment.source(target.uri).locate(target.position, expected)
            location.name = target.name if isinstance(target.name, str) else None
            (step.related if target.related else step.results).append(location)
        step.omitted = sum(1 for _ in remaining)
        self._mark_doubts(step, moment)
        self.finish(question, "answered")

    def _mark_doubts(self, step: Lookup, moment: Moment) -> None:
        holds = self.documents.dialect.early_answers_hold and (step.results or step.signature)
        step.indexing |= self.readiness.is_indexing and not holds
        step.stale = any(place.stale for place in step.places()) or (
            step.op in PROJECT_WIDE and moment.any_stale()
        )

    def finish(self, question: Question, status: Any) -> None:
        step = question.step
        step.status, step.server = status, self._label()
        step.duration_ms = round((self.now - step.time) * 1000, 1)
        self.steps.append(step)

    def judge(self, uri: str, complaints: list[Complaint] | None, number: int | None) -> None:
        """Take a server's full set for a file. None stands for the same set as before."""
        path = path_of(uri, self.disk)
        before = self._verdicts.get(path)
        if complaints is None:
            if before is None:
                return
            complaints = before[1]
        if not complaints and self._only_clears(path, number):
            return
        source = self._judged_text(uri, path, number)
        verdict = (source.blob, complaints, self._edits)
        if verdict == before:
            return
        self._verdicts[path] = verdict
        self.steps.append(
            Diagnostics(
                **self._stamp(path),
                path=path,
                blob=source.blob,
                stale=source.stale,
                server=self._label(),
                items=[_diagnostic(source, entry) for entry in complaints[:MAX_DIAGNOSTICS]],
                omitted=max(len(complaints) - MAX_DIAGNOSTICS, 0),
            )
        )

    def _only_clears(self, path: str, number: int | None) -> bool:
        """Servers answer `didClose` with an empty set, which can arrive after the next open."""
        closed = self.documents.told.get(path)
        if closed is None:
            return False
        versions = self.documents.open.get(path)
        if not versions:
            return True
        just_reopened = self.now - closed < 1 and len(versions) == 1 and not versions[0].judged
        return just_reopened and number != versions[0].number

    def _judged_text(self, uri: str, path: str, number: int | None) -> Source:
        versions = self.documents.open.get(path)
        if not versions:
            return self._moment().source(uri)
        version: Version | None = versions[-1]
        if number is not None:
            version = next((v for v in reversed(versions) if v.number == number), None)
        elif any(self._may_be_meant(old, versions[-1]) for old in versions[:-1]):
            version = None
        if version is None:
            return Source(path, None)
        version.judged = True
        return self._moment().of_version(path, version)

    def _may_be_meant(self, old: Version, latest: Version) -> bool:
        age = self.now - (old.replaced or 0)
        recent = age < self.documents.dialect.late_diagnostics_seconds
        return recent and not old.judged and old.content != latest.content

    def _end_typing(self, path: str) -> None:
        """A run of changes to one document is one edit."""
        if path in self._typing:
            stamp, old = self._typing.pop(path)
            new = self.documents.open[path][-1].content
            before, after = (self.disk.keep(path, as_bytes(text)) for text in (old, new))
            edit = Edit(path=path, before=before, blob=after, how="wire", time=stamp["time"])
            self.steps.append(
                Tool(**stamp, tool=WIRE_EDIT, action="edit", outcome="ok", edits=[edit])
            )

    def _moment(self) -> Moment:
        return Moment(self.documents, self.disk, self.now)

    def _label(self) -> str:
        return f"{self.server} {self.version}" if self.version else self.server

    def _stamp(self, detail: str = "") -> dict[str, Any]:
        return {"id": stable_id(self.run, self.count, detail), "session": "", "time": self.now}


def _diagnostic(source: Source, complaint: Complaint) -> Diagnostic:
    return Diagnostic(
        **dict(source.locate(complaint.position)),
        severity=complaint.severity,
        message=complaint.message[:MAX_MESSAGE],
        code=complaint.code,
        key="",
    )
