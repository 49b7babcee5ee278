"""Finds the notes and local sessions that have changed since the index read them."""

from collections.abc import Iterator

from lsp_recorder.git.notes import PROCESS, Notes, NoteTooLargeError
from lsp_recorder.insights.index import Index
from lsp_recorder.insights.turns import KINDS, Turn, turns_in
from lsp_recorder.model.notes import Linked
from lsp_recorder.model.steps import Step, edits_in
from lsp_recorder.record.notes.read import entry_of
from lsp_recorder.record.notes.stored import StoredNotes
from lsp_recorder.record.timeline.activity import entries_of
from lsp_recorder.record.timeline.load import load_timeline
from lsp_recorder.record.workspace import Workspace


class IndexSources:
    def __init__(self, workspace: Workspace, index: Index) -> None:
        self._workspace, self._index = workspace, index
        self._notes = StoredNotes(workspace.repo, Notes(workspace.repo, [PROCESS]))
        self._local = self._notes.local.stamps(PROCESS)
        self._commits = self._changed_notes()
        self._last_write = workspace.store.last_write()
        self._stamps = self._changed_sessions() if self._last_write != index.fact("write") else {}

    def __len__(self) -> int:
        return len(self._commits) + len(self._stamps)

    def __iter__(self) -> Iterator[tuple[str, list[Turn]]]:
        """Each source's name, with all that it now holds."""
        for commit in self._commits:
            yield commit, self._of_note(commit)
        for name, stamp in self._stamps.items():
            yield f"session {name}", self._of_session(name)
            self._index.put("sessions", [(name, stamp)])

        tip = self._notes.in_refs.tips.get(PROCESS)
        for name, value in (("notes", tip), ("local", self._local), ("write", self._last_write)):
            if self._index.fact(name) != value:
                self._index.set_fact(name, value)

    def _changed_notes(self) -> list[str]:
        in_refs = self._notes.in_refs.changed_since(PROCESS, self._index.fact("notes"))
        local = (self._index.fact("local") or {}).items() ^ self._local.items()
        return sorted({*in_refs, *(commit for commit, _ in local)})

    def _changed_sessions(self) -> dict[str, str]:
        known = dict(self._index.rows("select name, stamp from sessions where stamp != ''"))
        now = dict.fromkeys(known, "") | self._workspace.store.stamps()
        return {name: stamp for name, stamp in now.items() if known.get(name, "") != stamp}

    def _of_note(self, commit: str) -> list[Turn]:
        try:
            note = self._notes.note(PROCESS, commit)
        except NoteTooLargeError:
            return []  # one such note must not keep all others out of the index

        sessions: list[Linked] = []
        steps: list[Step] = []
        for line in note.lines.values():
            entry = entry_of(line) if line.get("kind") in ("session", *KINDS) else None
            if isinstance(entry, Linked):
                sessions.append(entry)
            elif entry:
                steps.append(entry)

        turns = turns_in(steps, {session.id: session.parent for session in sessions})
        held = _files_held(sessions, steps)
        for turn in turns:  # a note also has the turns whose work was dropped, or left waiting
            is_in_commit = not turn.paths() or not held.isdisjoint(turn.paths())
            turn.noted = [commit] if is_in_commit else []
        return turns

    def _of_session(self, name: str) -> list[Turn]:
        timeline = load_timeline(self._workspace, self._workspace.store.folder(name))
        outlived = self._workspace.store.outlived(name).read().steps.values()
        steps: list[Step] = [*timeline.steps, *entries_of(timeline), *outlived]
        for step in (step for step in steps if step.kind in KINDS):
            self._workspace.redactor.step(step)
        return turns_in(steps, {each.id: each.parent for each in timeline.sessions.values()})


def _files_held(sessions: list[Linked], steps: list[Step]) -> set[str]:
    """Under the commit's names, and those that they had when they were edited."""
    held = {path for session in sessions for path in session.files}
    return held | {edit.path for _, edit in edits_in(steps) if edit.path_in_commit in held}
