"""Finds the recorded commits that some new commits were made from, where no hook told us."""

from collections import defaultdict

from lsp_recorder.git import hooks
from lsp_recorder.git.history import CommitInfo, describe, file_lists, made_here
from lsp_recorder.git.notes import PROCESS, SUMMARY
from lsp_recorder.model.base import Json
from lsp_recorder.model.notes import Fingerprint, Note
from lsp_recorder.record.commits.carry_over import Move
from lsp_recorder.record.commits.matching import matches_for, orphans_of
from lsp_recorder.record.notes.stored import StoredNotes
from lsp_recorder.record.workspace import Workspace

_MAX_COMPARED = 500


def moves_to(workspace: Workspace, commits: list[str], tips: list[str]) -> list[Move]:
    """The old commits are sought outside the history of these tips."""
    repo = workspace.repo
    notes = StoredNotes(repo) if commits else None
    if notes is None or not (notes.in_refs.tips or notes.local.commits(SUMMARY)):
        return []
    orphans = orphans_of(workspace, notes, tips)
    if not orphans:
        return []

    infos = describe(repo, _likely(workspace, _unjudged(workspace, commits), orphans))
    by_target = defaultdict(list)
    for match in matches_for(workspace, infos, orphans):
        if match.sure:
            by_target[match.commit].append(match.as_move())

    moves = []
    for commit, own in by_target.items():
        if not notes.read(SUMMARY, commit) or _can_be_bettered(workspace, notes, commit, own):
            moves += own
    return moves


def _unjudged(workspace: Workspace, commits: list[str]) -> list[str]:
    """If our hook ran after a commit, it has seen where that commit came from."""
    has_hook = hooks.is_installed(hooks.folder(workspace.repo), "post-commit")
    judged = made_here(workspace.repo, r"commit(?! \(amend)|revert" if has_hook else "revert")
    return [commit for commit in commits if commit not in judged]


def _can_be_bettered(
    workspace: Workspace, notes: StoredNotes, commit: str, moves: list[Move]
) -> bool:
    """Whether its note came from these commits, and lacks what we can now give it."""
    note = notes.note(PROCESS, commit)
    sources = {move.old: _editing(notes.note(PROCESS, move.old)) for move in moves}
    own = _editing(note)
    if all(own.keys().isdisjoint(edits) for edits in sources.values()):
        return False
    if any(own.keys().isdisjoint(edits) for edits in sources.values() if edits):
        return not note.forgotten

    edits = [edit for line in own.values() for edit in line["edits"]]
    is_unplaced = any(isinstance(e, dict) and e.get("mapping") == "unknown" for e in edits)
    return (is_unplaced or note.is_provisional()) and bool(workspace.repo.present(list(sources)))


def _editing(note: Note) -> dict[str, Json]:
    return {name: line for name, line in note.lines.items() if isinstance(line.get("edits"), list)}


def _likely(workspace: Workspace, commits: list[str], orphans: dict[str, Fingerprint]) -> list[str]:
    """Those that change a file which a recorded commit had changed before them, or rename it."""
    since: dict[str, float] = {}
    for known in orphans.values():
        for path in known.blobs:
            since[path] = min(known.time - 1, since.get(path, known.time))
    only_deleting = [known.time - 1 for known in orphans.values() if not known.blobs]

    infos = file_lists(workspace.repo, commits)
    renaming = _follow_renames(infos, since)

    likely = []
    for info in infos:
        times = [since[each.old_path] for each in info.changes if each.old_path in since]
        times += [since[each.path] for each in info.changes if each.path in since]
        if any(each.after is None for each in info.changes):
            times += only_deleting
        if info.id in renaming or (times and info.time >= min(times)):
            likely.append(info.id)
    return likely[:_MAX_COMPARED]


def _follow_renames(infos: list[CommitInfo], since: dict[str, float]) -> set[str]:
    """Add the new names of these files to `since`. Gives the commits that renamed one."""
    renaming = set()
    for info in infos:
        for change in info.changes:
            if change.old_path != change.path and change.old_path in since:
                since.setdefault(change.path, since[change.old_path])
                renaming.add(info.id)
    return renaming
