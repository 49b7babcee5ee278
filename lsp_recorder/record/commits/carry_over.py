"""Carries records from commits to the commits that they became.

Say commits A and B are squashed into C. Each `Move` gives C a share: the sessions whose files C
still changes, with their steps mapped from that commit's lines to C's. The shares are merged, so a
step that both had counts once, and A's closing words are now before the commit. The sessions' local
links move too, so that the end of the turn completes C's note.

A clone that lacks A can place the lines that were written, but not all that were read. Its share
is provisional: it replaces no line, and any other copy replaces it.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from lsp_recorder.git.history import CommitInfo, FileChange, describe, differences
from lsp_recorder.git.notes import PROCESS, SUMMARY, TRANSCRIPT
from lsp_recorder.model.base import Json
from lsp_recorder.model.notes import Linked, Note
from lsp_recorder.model.places import Edit
from lsp_recorder.model.ranges import each_line
from lsp_recorder.model.record import Record
from lsp_recorder.model.steps import Step, Tool
from lsp_recorder.model.symbols import Symbol
from lsp_recorder.record import symbol_queue
from lsp_recorder.record.commits.line_map import LineMap
from lsp_recorder.record.commits.line_marks import marked_lines, place_by_marks
from lsp_recorder.record.commits.link import tokens_of
from lsp_recorder.record.commits.own_turns import only_own_words_in_record
from lsp_recorder.record.notes.read import combined, fingerprint_of, record_of
from lsp_recorder.record.notes.stored import StoredNotes
from lsp_recorder.record.notes.symbols import anchor
from lsp_recorder.record.notes.write import Draft, change_notes
from lsp_recorder.record.workspace import LockedWorkspace, Workspace
from lsp_recorder.store.journal import SessionFolder
from lsp_recorder.store.state import Link
from lsp_recorder.text.diff import Diff

Needs = Literal["nothing", "file", "lines"]
Renames = dict[str, str]  # from a file's old name to its new one


@dataclass(frozen=True)
class Move:
    old: str
    new: str
    # What the new commit must still have of a session's work: one of its files, or of its lines.
    needs: Needs = "file"
    replaces: bool = True  # the old commit is given up, unlike one that was picked


def carry(
    workspace: LockedWorkspace, moves: list[Move], also_clean: tuple[str, ...] = ()
) -> list[Move]:
    """Gives the moves that carried something.

    Git's own `notes.rewriteRef` may have copied notes, also to the wrong commit. Writing a note
    drops such copies, which is why `also_clean` names commits that receive nothing.
    """
    stored = StoredNotes(workspace.repo)
    moves = [move for move in moves if move.old != move.new and stored.read(PROCESS, move.old)]
    copied = [c for c in also_clean if stored.read(PROCESS, c) or stored.read(SUMMARY, c)]

    carrier = _Carrier(workspace, moves, copied)
    change_notes(workspace, carrier.targets, carrier.change)
    for session, own in carrier.moves_by_session().items():
        _move_links(workspace.store.session(session), own, carrier)
    _move_pending_symbols(workspace, list(carrier.carried))
    return list(carrier.carried)


class _Carrier:
    def __init__(self, workspace: Workspace, moves: list[Move], copied: list[str]) -> None:
        self._workspace = workspace
        news = [move.new for move in moves]
        self._infos = describe(workspace.repo, [*(move.old for move in moves), *news, *copied])
        self.targets = [self._infos[c] for c in dict.fromkeys([*news, *copied]) if c in self._infos]
        self.renames = self._renames_by(moves)
        self.carried: dict[Move, list[str]] = {}  # with the sessions that went along
        self.partial: set[Move] = set()

        self._moves_to: dict[str, list[Move]] = defaultdict(list)
        for move in moves:
            self._moves_to[move.new].append(move)

    def change(self, draft: Draft, notes: StoredNotes) -> None:
        shares = []
        for move in self._moves_to[draft.info.id]:
            old = self._infos.get(move.old)
            share = _Share(self._workspace, notes, move, old, draft.info, self.renames[move])
            draft.process.forget(share.note.forgotten)
            if share.record.sessions:
                self.carried[move] = [root.id for root in share.record.roots()]
                shares.append(share)
            if share.is_partial:
                self.partial.add(move)
        if shares:
            _merge(self._workspace, draft, shares)

    def moves_by_session(self) -> dict[str, list[Move]]:
        moves = defaultdict(list)
        for move, sessions in self.carried.items():
            for session in sessions:
                moves[session].append(move)
        return moves

    def moved(self, link: Link, move: Move) -> Link:
        more = self.renames[move]
        renames = more | {old: more.get(new, new) for old, new in link.renames.items()}
        call = "" if move in self.partial else link.call
        return link.model_copy(update={"commit": move.new, "renames": renames, "call": call})

    def _renames_by(self, moves: list[Move]) -> dict[Move, Renames]:
        comparable = [move for move in moves if {move.old, move.new} <= self._infos.keys()]
        between = differences(self._workspace.repo, [(move.new, move.old) for move in comparable])

        renames: dict[Move, Renames] = defaultdict(dict)
        for move, changes in zip(comparable, between, strict=True):
            renames[move] = {c.old_path: c.path for c in changes if c.old_path != c.path}
        return renames


class _Share:
    """What one old commit's record gives to the new commit, in the new commit's lines."""

    def __init__(
        self,
        workspace: Workspace,
        notes: StoredNotes,
        move: Move,
        old: CommitInfo | None,
        new: CommitInfo,
        renames: Renames,
    ) -> None:
        """`old` is None if this clone lacks that commit."""
        self._texts = workspace.texts
        self._move = move
        self._renames = renames
        self._old_changes = {change.path: change for change in old.changes} if old else {}
        self._new_changes = {path: c for c in new.changes for path in (c.old_path, c.path)}

        contents = (notes.read(ref, move.old) for ref in (PROCESS, TRANSCRIPT))
        self.note = Note.parse(*contents, commit=move.old)
        self.is_provisional = old is None or self.note.is_provisional()
        self.held = set(notes.local_steps(move.old).lines)
        self.record = record_of(self.note, old or CommitInfo(move.old, [], 0, "", "", []))
        files_before = sum(len(session.files) for session in self.record.sessions)
        self.unknown = self._keep_only(self._sessions_that_last())
        has_all_files = files_before == sum(len(each.files) for each in self.record.sessions)
        # A part of a commit is not the commit that one of the session's calls made.
        self.is_partial = move.needs == "lines" or not has_all_files
        for tool in self.record.of(Tool):
            tool.made_commit &= not self.is_partial

        if old is None and (known := fingerprint_of(notes, move.old)):
            self._texts.assume(move.old, known.blobs)
        self._map_steps(workspace)

    def _keep_only(self, sessions: set[str]) -> list[Json]:
        """Gives these sessions' lines of kinds that we do not know, which go along as they are."""
        record = self.record
        record.sessions = [session for session in record.sessions if session.id in sessions]
        record.steps = [step for step in record.steps if step.session in sessions]

        known = {step.id for step in record.steps}
        lines = self.note.lines.values()
        return [
            line
            for line in lines
            if line["id"] not in known and str(line.get("session")) in sessions
        ]

    def _map_steps(self, workspace: Workspace) -> None:
        marked = [(edit, marked_lines(edit)) for _, edit in self.record.edits() if edit.marks]
        line_map = LineMap(workspace, self._move.new, self._renames)
        for step in self.record.steps:
            if isinstance(step, Symbol):
                anchor(step, self._move.new, self._renames, self._texts)
            else:
                line_map.remap(step, self._move.old)
            workspace.redactor.step(step)
        self._place_by_marks([each for each in marked if each[0].mapping == "unknown"])

    def _place_by_marks(self, unplaced: list[tuple[Edit, dict[int, bytes]]]) -> None:
        by_file = defaultdict(list)
        for edit, lines in unplaced:
            by_file[edit.path_in_commit].append((edit, lines))
        for path, edits in by_file.items():
            change = self._new_changes.get(path)
            if change and (squash := self._texts.diff(change.before, change.after)):
                place_by_marks(edits, squash)

    def _sessions_that_last(self) -> set[str]:
        """Those whose work the new commit still has, with their subagents. Updates `files`."""
        needs = self._move.needs
        kept: set[str] = set()
        for session in self.record.roots():
            family = self.record.family(session.id)
            held = self._files_held(session.files, family)
            was_linked_by_hand = not session.files and needs == "file"
            if held or needs == "nothing" or was_linked_by_hand:
                session.files = sorted(held)
                kept.update(each.id for each in family.sessions)
        return kept

    def _files_held(self, files: list[str], family: Record) -> set[str]:
        edits = [edit for _, edit in family.edits()]

        held = set()
        for path in files:
            new = self._new_changes.get(self._renames.get(path, path))
            if new is None:
                continue
            if self._move.needs != "lines" or self._has_lines(
                edits, self._old_changes.get(path), new
            ):
                held.add(new.path)
        return held

    def _has_lines(self, edits: list[Edit], old: FileChange | None, new: FileChange) -> bool:
        if old is None:
            return False
        was = self._texts.diff(old.before, old.after)
        now = self._texts.diff(new.before, new.after)
        if was is None or now is None or not was.hunks:
            return old.after == new.after

        if written := _written_lines(edits, old.path, was):
            return _share_a_line(written, [now.new[index] for index in now.added])
        return _share_a_line(_removed_lines(was), _removed_lines(now))


def _written_lines(edits: list[Edit], path: str, committed: Diff) -> list[bytes]:
    """Those of a commit's new lines in one file that these edits wrote."""
    indexes: set[int] = set()
    for edit in edits:
        if edit.path_in_commit == path:
            indexes.update(line - 1 for line in each_line(edit.commit_lines, len(committed.new)))
    return [committed.new[index] for index in indexes & committed.added]


def _removed_lines(diff: Diff) -> list[bytes]:
    return [diff.old[index] for hunk in diff.hunks for index in hunk.old]


def _share_a_line(ours: list[bytes], theirs: list[bytes]) -> bool:
    return bool(
        ({tokens_of([line]) for line in ours} & {tokens_of([line]) for line in theirs})
        - {tokens_of([])}
    )


def _merge(workspace: Workspace, draft: Draft, shares: list[_Share]) -> None:
    own = record_of(draft.process, draft.info)
    exact = [share.record for share in shares if not share.is_provisional]
    whole = combined([*exact, own, *(share.record for share in shares if share.is_provisional)])
    last = max((step.time for step in whole.steps if not step.after_commit), default=0)
    for step in whole.steps:
        step.after_commit &= step.time > last
    if workspace.settings.privacy != "transcript":
        whole.steps = only_own_words_in_record(whole, draft.info, workspace.texts)

    sources: dict[str, Json] = {}
    for share in shares:
        sources |= share.note.lines
        draft.held |= share.held
    known_exactly = {entry.id for record in exact for entry in (*record.sessions, *record.steps)}
    entries: list[Linked | Step] = [Linked(**dict(session)) for session in whole.sessions]
    for entry in [*entries, *whole.steps]:
        _put(draft, entry, sources, is_provisional=entry.id not in known_exactly)
    for share in shares:
        for line in share.unknown:
            draft.process.put(line, draft.info.id)


def _put(
    draft: Draft, entry: Linked | Step, sources: dict[str, Json], is_provisional: bool
) -> None:
    """Keys that a later release added stay with their line."""
    source, known = sources.get(entry.id, {}), type(entry).model_fields
    extra = {key: value for key, value in source.items() if key not in known}
    note = draft.note_for(entry)
    is_new, was_provisional = entry.id not in note.lines, note.is_provisional(entry.id)
    if is_provisional and source and not is_new:
        return

    draft.put(entry, extra)
    if source and (is_new or was_provisional):
        note.rank(entry.id, is_provisional)


def _move_links(folder: SessionFolder, moves: list[Move], carrier: _Carrier) -> None:
    """One session's. A commit that was split has a move to each of its pieces."""
    state = folder.state()
    replaced = {move.old for move in moves if move.replaces}
    links = [link for link in state.links if link.commit not in replaced]
    for move in moves:
        for link in state.links:
            moved = carrier.moved(link, move) if link.commit == move.old else None
            if moved and moved not in links:
                links.append(moved)

    if links != state.links:
        state.links = links
        folder.save(state)


def _move_pending_symbols(workspace: LockedWorkspace, moves: list[Move]) -> None:
    pending = set(symbol_queue.queued(workspace.store))
    symbol_queue.enqueue(workspace, [move.new for move in moves if move.old in pending])
    for move in moves:
        if move.replaces:
            symbol_queue.marker(workspace.store, move.old).unlink(missing_ok=True)
