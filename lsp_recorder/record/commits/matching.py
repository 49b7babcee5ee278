"""Tells which recorded commit a commit with no record was made from, by what they share."""

from collections import defaultdict
from dataclasses import dataclass, replace

from lsp_recorder.git.history import CommitInfo, amends, change_ids, describe
from lsp_recorder.git.notes import SUMMARY
from lsp_recorder.git.patches import Patch, patches
from lsp_recorder.model.notes import Fingerprint
from lsp_recorder.record.commits.carry_over import Move, Needs
from lsp_recorder.record.notes.read import fingerprint_of
from lsp_recorder.record.notes.stored import StoredNotes
from lsp_recorder.record.workspace import Workspace

_SURE, _POSSIBLE = 0.9, 0.4  # shares of the old commit's lines
_SAME_FILES, _SAME_PATCH = 2, 3  # scores above any share


@dataclass(frozen=True)
class Resemblance:
    commit: str
    source: str  # an old commit, or a session
    reason: str
    sure: bool
    needs: Needs = "nothing"
    may_be_squash: bool = False  # it has more than the old commit had
    has_all: bool = False  # of the old commit's sampled lines, though they are too few to be sure

    def as_move(self) -> Move:
        return Move(self.source, self.commit, self.needs, replaces=False)


def orphans_of(workspace: Workspace, notes: StoredNotes, tips: list[str]) -> dict[str, Fingerprint]:
    """Recorded commits that are not in this history, whether or not this clone has them."""
    noted = notes.commits(SUMMARY)
    present = workspace.repo.present(noted)
    asked = "".join(f"{line}\n" for line in [*present, *(f"^{tip}" for tip in tips)])
    outside = set(workspace.repo.run("rev-list", "--stdin", stdin=asked.encode()).split())

    orphans = {}
    for commit in noted:
        is_orphan = commit in outside or commit not in present
        if is_orphan and (fingerprint := fingerprint_of(notes, commit)):
            orphans[commit] = fingerprint
    return orphans


def matches_for(
    workspace: Workspace, infos: dict[str, CommitInfo], orphans: dict[str, Fingerprint]
) -> list[Resemblance]:
    """In the order in which the old commits were made."""
    heirs = change_ids(workspace.repo, list(infos))
    matches = [*_by_reflog(workspace, infos, orphans), *_by_change_id(workspace, heirs, orphans)]
    taken = {match.source for match in matches}
    left = {old: known for old, known in orphans.items() if old not in taken}
    by_content = _by_content(infos, patches(workspace.repo, list(infos)), left)
    for match in by_content:
        left.pop(match.source, None)
    by_content += _past_renames(workspace, infos, left)

    placed = {match.source for match in by_content if match.sure}
    paired = {(match.source, match.commit) for match in matches}
    twins = _by_author_date(workspace, infos, heirs, [old for old in orphans if old not in placed])
    matches += [twin for twin in twins if (twin.source, twin.commit) not in paired]

    matches = _with_branch([*matches, *by_content], orphans, infos)
    return sorted(matches, key=lambda match: orphans[match.source].time)


def _by_reflog(
    workspace: Workspace, infos: dict[str, CommitInfo], orphans: dict[str, Fingerprint]
) -> list[Resemblance]:
    amended = amends(workspace.repo)
    matches = []
    for commit in infos:
        old, chain = amended.get(commit), set()
        while old and old not in orphans and old not in chain:
            chain.add(old)
            old = amended.get(old)
        if old in orphans:
            reason = "the reflog shows that it was amended"
            matches.append(Resemblance(commit, old, reason, sure=True, needs="file"))
    return matches


def _by_change_id(
    workspace: Workspace, heirs: dict[str, str], orphans: dict[str, Fingerprint]
) -> list[Resemblance]:
    """Of several earlier forms of one change, the last has all that is still true."""
    of_orphans = change_ids(workspace.repo, list(orphans)) if heirs else {}
    latest = {of_orphans[old]: old for old in sorted(of_orphans, key=lambda o: orphans[o].time)}
    return [
        Resemblance(commit, latest[change], "it has the same change id", sure=True, needs="file")
        for commit, change in heirs.items()
        if change in latest
    ]


def _by_author_date(
    workspace: Workspace, infos: dict[str, CommitInfo], heirs: dict[str, str], orphans: list[str]
) -> list[Resemblance]:
    """A rebase keeps it through a conflict, with the message. A split by Jujutsu gives it to each
    piece, and `heirs` has those."""
    by_stamp = defaultdict(list)
    for info in infos.values():
        by_stamp[info.author, info.authored].append(info.id)

    reason = "it has the same author and date"
    return [
        Resemblance(commit, old.id, reason, sure=True, needs="lines")
        for old in describe(workspace.repo, orphans, with_changes=False).values()
        for commit in by_stamp.get((old.author, old.authored), ())
        if commit in heirs or infos[commit].message == old.message
    ]


def _by_content(
    infos: dict[str, CommitInfo], found: dict[str, Patch], orphans: dict[str, Fingerprint]
) -> list[Resemblance]:
    ids = {commit: patch.id for commit, patch in found.items()}
    matches = []
    for old, known in orphans.items():
        by_score = defaultdict(list)
        for info in infos.values():
            if info.time >= known.time - 1:
                score, reason = _score(known, info, found[info.id], ids[info.id])
                by_score[score].append((info.id, reason))

        best = max(by_score, default=0)
        if best < _POSSIBLE:
            continue
        doubt = ", but so has another commit" if len(by_score[best]) > 1 else ""
        is_sure = best >= _SURE and not doubt and (best > 1 or " " in known.marks)
        for commit, reason in by_score[best]:
            match = Resemblance(commit, old, reason + doubt, is_sure)
            matches.append(replace(match, may_be_squash=best < _SAME_PATCH, has_all=best >= 1))
    return matches


def _past_renames(
    workspace: Workspace, infos: dict[str, CommitInfo], orphans: dict[str, Fingerprint]
) -> list[Resemblance]:
    """Where one of the new commits has renamed an old commit's file.

    Only a clone that has the old commit can then place its lines.
    """
    paths = {path for known in orphans.values() for path in known.blobs}
    called = {
        change.path: change.old_path
        for info in infos.values()
        for change in info.changes
        if change.old_path != change.path and change.old_path in paths
    }
    if not called:
        return []
    present = {old: orphans[old] for old in workspace.repo.present(list(orphans))}
    return _by_content(infos, patches(workspace.repo, list(infos), called), present)


def _score(known: Fingerprint, info: CommitInfo, patch: Patch, patch_id: str) -> tuple[float, str]:
    """Up to 1, it is the share of the old commit's lines."""
    marks = set(known.marks.split())
    if not marks:
        return 0, ""
    if known.patch == patch_id:
        return _SAME_PATCH, "it has the same patch id"

    shared = len(marks & (patch.removed if known.only_removes else patch.added))
    blobs = {change.path: change.after for change in info.changes}
    if shared and known.blobs and known.blobs.items() <= blobs.items():
        return _SAME_FILES, "it has the same content for its files"
    return shared / len(marks), f"it has {shared} of {len(marks)} sampled lines"


def _with_branch(
    matches: list[Resemblance], orphans: dict[str, Fingerprint], infos: dict[str, CommitInfo]
) -> list[Resemblance]:
    """The commits of a squashed branch speak for each other."""
    vouched = _vouched_for(matches, orphans)
    sure = [replace(m, sure=True) for m in matches if m.sure or (m.source, m.commit) in vouched]

    by_source = {match.source: match for match in sure if match.needs != "lines"}
    parents: dict[str, Resemblance] = {}
    for match in sure:
        if match.may_be_squash:
            parents |= _parents_of(match, by_source | parents, orphans, infos[match.commit])
    sure += parents.values()

    explained = {commit for match in sure for commit in (match.source, match.commit)}
    return sure + [match for match in matches if explained.isdisjoint((match.source, match.commit))]


def _vouched_for(
    matches: list[Resemblance], orphans: dict[str, Fingerprint]
) -> set[tuple[str, str]]:
    """One line in common can be chance, but not if a commit next to it is there too."""
    whole = {(m.source, m.commit) for m in matches if m.has_all or (m.sure and m.needs != "lines")}
    vouched = set()
    for source, commit in whole:
        parent = orphans[source].parent_commit
        if parent and (parent, commit) in whole:
            vouched |= {(source, commit), (parent, commit)}
    return vouched


def _parents_of(
    match: Resemblance,
    taken: dict[str, Resemblance],
    orphans: dict[str, Fingerprint],
    squash: CommitInfo,
) -> dict[str, Resemblance]:
    """A later commit may have rewritten all their lines. Each changed a file of the squash."""
    changed = {change.path for change in squash.changes}
    parents: dict[str, Resemblance] = {}
    child = match.source
    while (parent := orphans[child].parent_commit) in orphans:
        if parent in taken or parent in parents or changed.isdisjoint(orphans[parent].blobs):
            break
        reason = f"it was the parent of {child[:7]}"
        parents[parent] = Resemblance(match.commit, parent, reason, sure=True)
        child = parent
    return parents
