"""Writes records to notes. The summary is always worked out anew from the steps."""

from collections.abc import Callable
from dataclasses import dataclass

from lsp_recorder.git import notes
from lsp_recorder.git.history import CommitInfo
from lsp_recorder.git.notes import PROCESS, SUMMARY, TRANSCRIPT, Notes, Writes
from lsp_recorder.model.notes import Linked, Note, Summary, Unexplained, pack
from lsp_recorder.model.record import Record
from lsp_recorder.model.steps import Message, Step
from lsp_recorder.record.read import record_of
from lsp_recorder.record.workspace import Workspace

_SUMMARY_FILES = 8
_SUMMARY_REQUEST = 200


@dataclass
class Draft:
    """The notes of one commit, while they are being changed."""

    info: CommitInfo
    summary: Note
    process: Note
    transcript: Note

    @classmethod
    def of(cls, stored: Notes, info: CommitInfo) -> "Draft":
        return cls(info, *(Note.parse(stored.read(ref, info.id)) for ref in notes.REFS))

    def put(self, entry: Linked | Step) -> None:
        (self.transcript if isinstance(entry, Message) else self.process).put(
            pack(entry), self.info.id
        )

    def contents(self) -> dict[str, bytes]:
        self.transcript.forget(self.process.forgotten if self.transcript.lines else ())
        self.summary.forget(self.process.forgotten)
        lines = _summary_lines(record_of(self.process, self.info))
        stale = {
            line["id"] for kind in ("summary", "unexplained") for line in self.summary.of_kind(kind)
        }
        for name in stale - {line.id for line in lines}:
            del self.summary.lines[name]
        for line in lines:
            self.summary.put(pack(line), self.info.id)
        parts = {SUMMARY: self.summary, PROCESS: self.process, TRANSCRIPT: self.transcript}
        return {ref: note.encode() for ref, note in parts.items()}


def change_notes(
    workspace: Workspace, commits: list[CommitInfo], change: Callable[[Draft, Notes], None]
) -> bool:
    """Call this with the store's lock held. Gives whether any note changed."""

    def plan(stored: Notes) -> Writes:
        writes: Writes = {ref: {} for ref in notes.REFS}
        for info in commits:
            draft = Draft.of(stored, info)
            change(draft, stored)
            for ref, content in draft.contents().items():
                writes[ref][info.id] = content
        return writes

    return notes.update(workspace.repo, plan)


def _summary_lines(record: Record) -> list[Summary | Unexplained]:
    lines: list[Summary | Unexplained] = []
    for root in (session for session in record.sessions if session.parent is None):
        family = [s for s in record.sessions if root.id in (s.id, s.parent)]
        names = {session.id for session in family}
        part = Record(
            sessions=family, steps=[step for step in record.steps if step.session in names]
        )
        request = next((prompt.text for prompt in part.requests()), None)
        lines.append(
            Summary(
                **root.model_dump(include={"id", "agent", "model", "reason"}),
                request=request and request[:_SUMMARY_REQUEST],
                files=root.files[:_SUMMARY_FILES],
                totals=part.totals(),
            )
        )
    if record.unexplained:
        lines.append(
            Unexplained(
                id="unexplained",
                files=record.unexplained[:_SUMMARY_FILES],
                count=len(record.unexplained),
            )
        )
    return lines
