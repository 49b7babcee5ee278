"""Carries records from commits to the commits that were made from them."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from lsp_recorder.git.history import CommitInfo, FileChange, describe, differences
from lsp_recorder.git.notes import PROCESS, SUMMARY, TRANSCRIPT, Notes
from lsp_recorder.model.notes import Linked, Note
from lsp_recorder.model.places import Edit
from lsp_recorder.model.ranges import each_line
from lsp_recorder.model.steps import Step, Tool
from lsp_recorder.model.symbols import Symbol
from lsp_recorder.record import symbol_queue
from lsp_recorder.record.commits.line_map import LineMap
from lsp_recorder.record.commits.link import tokens_of
from lsp_recorder.record.notes.read import combined, fingerprint_of, record_of
from lsp_recorder.record.notes.symbols import anchor
from lsp_recorder.record.notes.write import Draft, change_notes
from lsp_recorder.record.workspace import Workspace


@dataclass(frozen=True)
class Move:
    old: str
    new: str
    # What the new commit must still have of a session's work: one of its files, or of its lines.
    needs: Literal["nothing", "file", "lines"] = "file"
    replaces: bool = True  # the old commit is given up, unlike one that was picked


def carry(workspace: Workspace, moves: list[Move], also_clean: tuple[str, ...] = ()) -> list[Move]:
    """Call this with the store's lock held. Gives the moves that carried something.

    Git's own `notes.rewriteRef` may have copied notes, also to the wrong commit. Writing a note
    drops such copies, which is why `also_clean` names commits that receive nothing.
    """
    stored = Notes(workspace.repo)
    moves = [move for move in moves if move.old != move.new and stored.read(PROCESS, move.old)]
    copied = [
        commit
        for commit in also_clean
        if stored.read(PROCESS, commit) or stored.read(SUMMARY, commit)
    ]
    infos = describe(
        workspace.repo, [*(commit for m in moves for commit in (m.old, m.new)), *copied]
    )
    moves = [move for move in moves if move.new in infos]
    comparable = [(move.new, move.old) for move in moves if move.old in infos]
    between = dict(zip(comparable, differences(workspace.repo, comparable), strict=True))
    by_target = defaultdict(list)
    for move in moves:
        by_target[move.new].append(move)
    carried: dict[Move, list[str]] = {}
    renamed = {
        pair: {c.old_path: c.path for c in changes if c.old_path != c.path}
        for pair, changes in between.items()
    }

    def change(draft: Draft, notes: Notes) -> None:
        shares = []
        for move in by_target[draft.info.id]:
            renames = renamed.get((move.new, move.old), {})
            share = _Share(workspace, notes, move, infos.get(move.old), draft.info, renames)
            draft.process.forget(share.note.forgotten)
            if share.record.sessions:
                carried[move] = [
                    session.id for session in share.record.sessions if not session.parent
                ]
                shares.append(share)
        _merge(draft, shares)

    change_notes(
        workspace, [infos[c] for c in dict.fromkeys([*by_target, *copied]) if c in infos], change
    )
    _move_links(workspace, carried, renamed)
    _move_pending_symbols(workspace, list(carried))
    return list(carried)


class _Share:
    """What one old commit's record gives to the new commit, in the new commit's lines."""

    def __init__(
        self,
        workspace: Workspace,
        notes: Notes,
        move: Move,
        old: CommitInfo | None,
        new: CommitInfo,
        renames: dict[str, str],
    ) -> None:
        self._texts = workspace.texts
        self.note = Note.parse(
            notes.read(PROCESS, move.old), notes.read(TRANSCRIPT, move.old), commit=move.old
        )
        self.record = record_of(self.note, old or CommitInfo(move.old, [], 0, "", "", []))
        kept = self._sessions_that_last(move, old, new, renames)
        self.record.sessions = [session for session in self.record.sessions if session.id in kept]
        self.record.steps = [step for step in self.record.steps if step.session in kept]
        known_ids = {step.id for step in self.record.steps}
        others = (line for name, line in self.note.lines.items() if name not in known_ids)
        self.unknown = [line for line in others if str(line.get("session")) in kept]
        if old is None and (known := fingerprint_of(notes, move.old)):
            self._texts.assume(move.old, known.blobs)
        line_map = LineMap(workspace, new.id, renames)
        for step in self.record.steps:
            if isinstance(step, Symbol):
                anchor(step, new.id, renames, self._texts)
            else:
                line_map.remap(step, move.old)
            workspace.redactor.step(step)

    def _sessions_that_last(
        self, move: Move, old: CommitInfo | None, new: CommitInfo, renames: dict[str, str]
    ) -> set[str]:
        """Those whose work the new commit still has, with their subagents. Updates `files`."""
        changes = {
            path: change for change in new.changes for path in (change.old_path, change.path)
        }
        before = {change.path: change for change in old.changes} if old else {}
        kept = set()
        for session in (session for session in self.record.sessions if session.parent is None):
            family = {s.id for s in self.record.sessions if session.id in (s.id, s.parent)}
            edits = [
                e for tool in self.record.of(Tool) if tool.session in family for e in tool.edits
            ]
            files = {path: changes.get(renames.get(path, path)) for path in session.files}
            held = [
                change.path
                for path, change in files.items()
                if change
                and (move.needs != "lines" or self._has_lines(edits, before.get(path), change))
            ]
            if held or move.needs == "nothing" or (not files and move.needs == "file"):
                session.files = sorted(set(held))
                kept |= family
        return kept

    def _has_lines(self, edits: list[Edit], old: FileChange | None, new: FileChange) -> bool:
        if old is None:
            return False
        was, now = self._texts.diff(old.before, old.after), self._texts.diff(new.before, new.after)
        if was is None or now is None or not was.hunks:
            return old.after == new.after
        own = (edit.commit_lines for edit in edits if edit.path_in_commit == old.path)
        written = {n - 1 for lines in own for n in each_line(lines, len(was.new))} & was.added
        if written:
            return _share_a_line([was.new[i] for i in written], [now.new[i] for i in now.added])
        removed = [[diff.old[i] for hunk in diff.hunks for i in hunk.old] for diff in (was, now)]
        return _share_a_line(*removed)


def _share_a_line(ours: list[bytes], theirs: list[bytes]) -> bool:
    return bool(
        ({tokens_of([line]) for line in ours} & {tokens_of([line]) for line in theirs})
        - {tokens_of([])}
    )


def _merge(draft: Draft, shares: list[_Share]) -> None:
    if not shares:
        return
    own = record_of(draft.process, draft.info)
    whole = combined([*(share.record for share in shares), own])
    last = max((step.time for step in whole.steps if not step.after_commit), default=0)
    for step in whole.steps:
        step.after_commit &= step.time > last
    sources = {name: line for share in shares for name, line in share.note.lines.items()}
    entries: list[Linked | Step] = [
        *(Linked(**dict(session)) for session in whole.sessions),
        *whole.steps,
    ]
    for entry in entries:
        # Keys that a later release added stay with their line.
        extra = {
            k: v for k, v in sources.get(entry.id, {}).items() if k not in type(entry).model_fields
        }
        draft.put(entry, extra)
    for line in (line for share in shares for line in share.unknown):
        draft.process.put(line, draft.info.id)


def _move_links(
    workspace: Workspace,
    carried: dict[Move, list[str]],
    renamed: dict[tuple[str, str], dict[str, str]],
) -> None:
    """So that the end of the turn completes the note of the commit that now stands."""
    for session in {session for sessions in carried.values() for session in sessions}:
        folder = workspace.store.session(session)
        state = folder.state()
        links = list(state.links)
        for move in (move for move, sessions in carried.items() if session in sessions):
            for link in (link for link in links if link.commit == move.old):
                more = renamed.get((move.new, move.old), {})
                renames = more | {old: more.get(new, new) for old, new in link.renames.items()}
                moved = link.model_copy(update={"commit": move.new, "renames": renames})
                state.links = [
                    each
                    for each in state.links
                    if each != moved and not (move.replaces and each is link)
                ]
                state.links.append(moved)
        if state.links != links:
            folder.save(state)


def _move_pending_symbols(workspace: Workspace, moves: list[Move]) -> None:
    pending = set(symbol_queue.queued(workspace.store))
    symbol_queue.enqueue(workspace, [move.new for move in moves if move.old in pending])
    for move in moves:
        if move.replaces:
            symbol_queue.marker(workspace.store, move.old).unlink(missing_ok=True)
