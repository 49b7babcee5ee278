"""Writes records to notes. The summary is always worked out anew from the steps."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from lsp_recorder.git import notes
from lsp_recorder.git.history import CommitInfo, describe
from lsp_recorder.git.notes import PROCESS, SUMMARY, TRANSCRIPT, Notes, Writes
from lsp_recorder.git.patches import Patch, patches
from lsp_recorder.model.base import Json
from lsp_recorder.model.notes import Fingerprint, Linked, Note, Summary, Unexplained, pack
from lsp_recorder.model.record import Record
from lsp_recorder.model.steps import Message, Step
from lsp_recorder.model.story import first_request
from lsp_recorder.record.notes.read import record_of
from lsp_recorder.record.workspace import LockedWorkspace, Workspace

_SUMMARY_FILES = 8
_SUMMARY_REQUEST = 200
_MARKS = 32


@dataclass
class Draft:
    """The notes of one commit, while they are being changed."""

    info: CommitInfo
    summary: Note
    process: Note
    transcript: Note
    _given: dict[str, Linked | Step] = field(default_factory=dict)

    @classmethod
    def of(cls, stored: Notes, info: CommitInfo) -> "Draft":
        summary, process, transcript = (
            Note.parse(stored.read(ref, info.id), commit=info.id) for ref in notes.REFS
        )
        return cls(info, summary, process, transcript)

    def put(self, entry: Linked | Step, extra: Json | None = None) -> None:
        note = self.transcript if isinstance(entry, Message) else self.process
        note.put(pack(entry) | (extra or {}), self.info.id)
        self._given[entry.id] = entry

    def take(self, other: Notes) -> None:
        """Become the union with another clone's notes."""
        commit, self._given = self.info.id, {}
        self.summary, self.process, self.transcript = (
            Note.parse(note.encode(), other.read(ref, commit), commit=commit)
            for ref, note in zip(
                notes.REFS, (self.summary, self.process, self.transcript), strict=True
            )
        )

    def contents(self, forgotten: set[str], patch: Patch | None) -> dict[str, bytes]:
        self.process.forget(forgotten & (self.process.names() | self.transcript.names()))
        self.transcript.forget(self.process.forgotten & self.transcript.names())
        self.summary.forget(self.process.forgotten & self.summary.names())
        if not self.process.newer:
            self._summarise(patch)
        parts = {SUMMARY: self.summary, PROCESS: self.process, TRANSCRIPT: self.transcript}
        return {ref: note.encode() for ref, note in parts.items()}

    def _summarise(self, patch: Patch | None) -> None:
        """Where this clone lacks the commit, what was said of its changes stands."""
        record = record_of(self.process, self.info, self._given)
        if self.process.forgotten and not record.steps:
            record.sessions = []

        lines: list[Summary | Unexplained | Fingerprint] = [*_summaries(record)]
        kinds = ["summary"]
        if patch or not record.has_agent():
            kinds += ["unexplained", "fingerprint"]
        if patch and record.has_agent():
            lines += _changes(record, self.info, patch)
        self._replace_in_summary(kinds, lines)

    def _replace_in_summary(
        self, kinds: list[str], lines: list[Summary | Unexplained | Fingerprint]
    ) -> None:
        stale = {line["id"] for kind in kinds for line in self.summary.of_kind(kind)}
        for name in stale - {line.id for line in lines}:
            del self.summary.lines[name]
        for line in lines:
            self.summary.put(pack(line), self.info.id)


def infos_for(workspace: Workspace, commits: list[str]) -> list[CommitInfo]:
    """A commit that this clone lacks, or whose parent it lacks, stands in with no time."""
    edge = workspace.repo.shallow_edge()
    found = describe(workspace.repo, [commit for commit in commits if commit not in edge])
    return [found.get(commit) or CommitInfo(commit, [], 0, "", "", []) for commit in commits]


def change_notes(
    workspace: LockedWorkspace, commits: list[CommitInfo], change: Callable[[Draft, Notes], None]
) -> bool:
    """Gives whether any note changed."""
    if not commits:
        return False
    forgotten = workspace.store.forgotten()
    changed = patches(workspace.repo, [info.id for info in commits if info.time])

    def plan(stored: Notes) -> Writes:
        writes: Writes = {ref: {} for ref in notes.REFS}
        for info in commits:
            draft = Draft.of(stored, info)
            change(draft, stored)
            for ref, content in draft.contents(forgotten, changed.get(info.id)).items():
                writes[ref][info.id] = content
        return writes

    return notes.update(workspace.repo, plan)


def _summaries(record: Record) -> Iterator[Summary]:
    for root in record.sessions:
        if root.parent is not None:
            continue
        family = [s for s in record.sessions if root.id in (s.id, s.parent)]
        names = {session.id for session in family}
        part = Record(
            sessions=family, steps=[step for step in record.steps if step.session in names]
        )
        request = first_request(part)
        yield Summary(
            **root.model_dump(include={"id", "agent", "model", "reason", "local"}),
            request=request and request[:_SUMMARY_REQUEST],
            files=root.files[:_SUMMARY_FILES],
            totals=part.totals(),
        )


def _changes(record: Record, info: CommitInfo, patch: Patch) -> Iterator[Unexplained | Fingerprint]:
    if files := record.unexplained:
        yield Unexplained(id="unexplained", files=files[:_SUMMARY_FILES], count=len(files))
    explained = [c for c in info.changes if c.path not in record.unexplained][:_SUMMARY_FILES]
    yield Fingerprint(
        id="fingerprint",
        time=info.time,
        parent_commit=info.parents[0] if info.parents else None,
        patch=patch.id,
        marks=" ".join(sorted(patch.added or patch.removed)[:_MARKS]),
        only_removes=not patch.added,
        blobs={change.path: change.after for change in explained if change.after},
    )
