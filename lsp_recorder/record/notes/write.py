"""Writes records to notes. The summary is always worked out anew from the steps.

A draft is one commit's whole record. It is saved in two parts: the lines that are held back go
to the store, and the others to git's refs. If a held line has an earlier form in the refs, as when
`import` adds words to a step that was shared, the refs keep that form.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from lsp_recorder.git import notes
from lsp_recorder.git.history import CommitInfo, describe
from lsp_recorder.git.notes import PROCESS, SUMMARY, TRANSCRIPT, Notes, Writes
from lsp_recorder.git.patches import Patch, patches
from lsp_recorder.model.base import Json
from lsp_recorder.model.fates import free_texts
from lsp_recorder.model.notes import Fingerprint, Linked, Note, Summary, Unexplained, pack
from lsp_recorder.model.record import Record
from lsp_recorder.model.step_base import BaseStep
from lsp_recorder.model.steps import Prompt, Step
from lsp_recorder.reasons.story import first_request
from lsp_recorder.record.notes.read import entry_of, record_of
from lsp_recorder.record.notes.stored import StoredNotes
from lsp_recorder.record.notes.words import texts_of
from lsp_recorder.record.workspace import LockedWorkspace, Workspace
from lsp_recorder.store.local_notes import LocalNotes

_SUMMARY_FILES = 8
_SUMMARY_REQUEST = 200
_MARKS = 32


@dataclass
class NoteContents:
    """By ref, what one commit's notes are to be."""

    in_refs: dict[str, bytes]
    local: dict[str, bytes]
    drops_words: bool  # the refs had words that they are not to have


@dataclass
class Draft:
    """The notes of one commit, while they are being changed."""

    info: CommitInfo
    summary: Note
    process: Note
    transcript: Note
    held: set[str] = field(default_factory=set)  # ids of the lines that must not leave
    _in_refs: dict[str, list[bytes]] = field(default_factory=dict)  # as they were read
    _given: dict[str, Linked | Step] = field(default_factory=dict)

    @classmethod
    def empty(cls, info: CommitInfo) -> "Draft":
        return cls(info, Note(), Note(), Note(), _in_refs={ref: [] for ref in notes.REFS})

    @classmethod
    def of(cls, stored: StoredNotes, info: CommitInfo) -> "Draft":
        draft = cls.empty(info)
        draft.summary, draft.process, draft.transcript = (
            Note.parse(stored.local.read(ref, info.id), commit=info.id) for ref in notes.REFS
        )
        draft.held = {*draft.process.lines, *draft.transcript.lines}
        draft.take(stored.in_refs)
        return draft

    def put(self, entry: Linked | Step, extra: Json | None = None) -> None:
        self.note_for(entry).put(pack(entry) | (extra or {}), self.info.id)
        self._given[entry.id] = entry

    def adds_words(self, entry: Linked | Step) -> bool:
        """Whether an entry has free text that its line does not have yet."""
        texts = free_texts(entry)
        known = texts_of(self.note_for(entry).lines.get(entry.id)) if texts else []
        return not set(texts) <= set(known)

    def remove(self, name: str) -> None:
        """With no tombstone, so it is only for a line that no other clone has."""
        self.process.lines.pop(name, None)
        self.transcript.lines.pop(name, None)

    def release(self) -> None:
        """Let all that is held back leave."""
        self.held = set()
        for line in self.process.of_kind("session"):
            self.process.put({key: line[key] for key in line if key != "local"}, self.info.id)

    def take(self, other: Notes) -> None:
        """Become the union with the notes in some refs, ours or another clone's."""
        self._given = {}
        united = []
        for ref, note in self._notes().items():
            content = other.read(ref, self.info.id)
            self._in_refs[ref].append(content)
            united.append(Note.parse(note.encode(), content, commit=self.info.id))
        self.summary, self.process, self.transcript = united

    def contents(self, forgotten: set[str], patch: Patch | None) -> NoteContents:
        gone = [self.process.lines[name] for name in forgotten & self.process.lines.keys()]
        self.process.forget(forgotten & (self.process.names() | self.transcript.names()))
        self._stand_in_for_prompts(gone)
        self.transcript.forget(self.process.forgotten & self.transcript.names())
        self.summary.forget(self.process.forgotten & self.summary.names())

        shared = self._shared_part()
        if shared is not self:
            shared._summarise(patch)
            self.summary = Note.parse(shared.summary.encode(), self.summary.encode())
        self._summarise(patch)

        in_refs = shared._notes()
        return NoteContents(
            {ref: note.encode() for ref, note in in_refs.items()},
            {ref: note.beyond(in_refs[ref]).encode() for ref, note in self._notes().items()},
            any(map(self._lacks_words_of, (PROCESS, TRANSCRIPT))),
        )

    def _lacks_words_of(self, ref: str) -> bool:
        before = Note.parse(*self._in_refs[ref], commit=self.info.id)
        lines = self._notes()[ref].lines
        changed = (line for name, line in before.lines.items() if lines.get(name) != line)
        return any(set(texts_of(old)) - set(texts_of(lines.get(old["id"]))) for old in changed)

    def _stand_in_for_prompts(self, gone: list[Json]) -> None:
        """Unless all the steps of their session went with them."""
        for prompt in map(entry_of, gone):
            if not isinstance(prompt, Prompt) or prompt.origin != "user":
                continue
            if any(line.get("session") == prompt.session for line in self.process.lines.values()):
                self.put(prompt.stand_in())
                if prompt.id in self.held:
                    self.held.add(prompt.stand_in().id)

    def _notes(self) -> dict[str, Note]:
        return {SUMMARY: self.summary, PROCESS: self.process, TRANSCRIPT: self.transcript}

    def note_for(self, entry: Linked | Step) -> Note:
        is_talk = isinstance(entry, BaseStep) and entry.shared_from == "transcript"
        return self.transcript if is_talk else self.process

    def _shared_part(self) -> "Draft":
        held = self.held | _local_ids(self.process, self.transcript)
        if not held:
            return self

        shared = self._as_shared_before()
        was_shared = bool(shared.process.lines)
        for part, whole in ((shared.process, self.process), (shared.transcript, self.transcript)):
            earlier_forms = {name: line for name, line in part.lines.items() if name in held}
            part.lines = whole.without(held).lines | earlier_forms
            part.foreign, part.newer = whole.foreign, whole.newer

        if was_shared or shared.process.lines:  # otherwise not even a tombstone has to leave
            for ref, part in shared._notes().items():
                part.forget(self._notes()[ref].forgotten)
        return shared

    def _as_shared_before(self) -> "Draft":
        """What the refs had, less the local sessions that an earlier release kept there."""
        summary, process, transcript = (
            Note.parse(*self._in_refs[ref], commit=self.info.id) for ref in notes.REFS
        )
        local = _local_ids(process, transcript)
        return Draft(
            self.info, summary.without(local), process.without(local), transcript.without(local)
        )

    def _summarise(self, patch: Patch | None) -> None:
        """Where this clone lacks the commit, what was said of its changes stands."""
        if self.process.newer:
            return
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


Change = Callable[[Draft, StoredNotes], None]


def change_notes(workspace: LockedWorkspace, commits: list[CommitInfo], change: Change) -> bool:
    """Gives whether any note changed.

    Words that leave a note leave the refs' history too, since `git push --mirror` sends that.
    """
    if not commits:
        return False
    planned: dict[str, NoteContents] = {}

    def plan(in_refs: Notes) -> Writes:
        planned.update(plan_notes(workspace, StoredNotes(workspace.repo, in_refs), commits, change))
        return writes_to_refs(planned)

    has_changed = notes.update(workspace.repo, plan)
    if any(contents.drops_words for contents in planned.values()):
        notes.drop_history(workspace.repo)
    return write_local(workspace, planned) or has_changed


def plan_notes(
    workspace: Workspace, stored: StoredNotes, commits: list[CommitInfo], change: Change
) -> dict[str, NoteContents]:
    """What the notes would be after a change, by commit. It writes nothing."""
    forgotten = workspace.store.forgotten()
    changed = patches(workspace.repo, [info.id for info in commits if info.time])
    planned = {}
    for info in commits:
        draft = Draft.of(stored, info)
        change(draft, stored)
        planned[info.id] = draft.contents(forgotten, changed.get(info.id))
    return planned


def writes_to_refs(planned: dict[str, NoteContents]) -> Writes:
    return {
        ref: {commit: contents.in_refs[ref] for commit, contents in planned.items()}
        for ref in notes.REFS
    }


def write_local(workspace: Workspace, planned: dict[str, NoteContents]) -> bool:
    """The summary is last: `import` takes it for the sign that a record is whole."""
    local = LocalNotes(workspace.repo.worktree.store)
    has_changed = False
    for commit, contents in planned.items():
        for ref in (PROCESS, TRANSCRIPT, SUMMARY):
            has_changed |= local.write(ref, commit, contents.local[ref])
    return has_changed


def _local_ids(process: Note, transcript: Note) -> set[str]:
    return Note(process.lines | transcript.lines).local_ids()


def _summaries(record: Record) -> Iterator[Summary]:
    for root in record.roots():
        part = record.family(root.id)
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
