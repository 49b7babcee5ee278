"""Tells which recorded commit a commit with no record was made from, by their content."""

from collections import defaultdict
from dataclasses import dataclass

from lsp_recorder.git.history import CommitInfo, amends
from lsp_recorder.git.notes import SUMMARY
from lsp_recorder.git.patches import Patch, patches
from lsp_recorder.model.notes import Fingerprint
from lsp_recorder.record.notes.read import fingerprint_of
from lsp_recorder.record.notes.stored import StoredNotes
from lsp_recorder.record.workspace import Workspace

_SURE, _POSSIBLE = 0.9, 0.4  # shares of the old commit's lines
_SAME_PATCH, _AMENDED = "it has the same patch id", "the reflog shows that it was amended"


@dataclass(frozen=True)
class Resemblance:
    commit: str
    source: str  # an old commit, or a session
    reason: str
    sure: bool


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
    matches = _by_reflog(workspace, infos, orphans)
    taken = {match.source for match in matches}
    left = {old: known for old, known in orphans.items() if old not in taken}
    matches += _by_content(infos, patches(workspace.repo, list(infos)), left)

    matches = _with_branch(matches, orphans, infos)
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
            matches.append(Resemblance(commit, old, _AMENDED, sure=True))
    return matches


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
        for commit, reason in by_score[best]:
            matches.append(Resemblance(commit, old, reason + doubt, best >= _SURE and not doubt))
    return matches


def _score(known: Fingerprint, info: CommitInfo, patch: Patch, patch_id: str) -> tuple[float, str]:
    marks = set(known.marks.split())
    if not marks:
        return 0, ""
    if known.patch == patch_id:
        return 3, _SAME_PATCH
    shared = len(marks & (patch.removed if known.only_removes else patch.added))
    blobs = {change.path: change.after for change in info.changes}
    if (
        shared
        and known.blobs
        and all(blobs.get(path) == blob for path, blob in known.blobs.items())
    ):
        return 2, "it has the same content for its files"
    share = shared / len(marks)
    return min(share, _POSSIBLE) if len(
        marks
    ) == 1 else share, f"it has {shared} of {len(marks)} sampled lines"


def _with_branch(
    matches: list[Resemblance], orphans: dict[str, Fingerprint], infos: dict[str, CommitInfo]
) -> list[Resemblance]:
    """In a squash, a later commit may have rewritten an earlier one's lines. Its parent tells."""
    sure = {match.source: match for match in matches if match.sure}
    for match in list(sure.values()):
        if match.reason not in (_SAME_PATCH, _AMENDED):
            _add_parents(sure, match, orphans, infos[match.commit])

    repaired = {match.commit for match in sure.values()}
    doubtful = [m for m in matches if m.source not in sure and m.commit not in repaired]
    return [*sure.values(), *doubtful]


def _add_parents(
    sure: dict[str, Resemblance],
    match: Resemblance,
    orphans: dict[str, Fingerprint],
    squash: CommitInfo,
) -> None:
    """For as long as each changed a file that the squash changes."""
    changed = {change.path for change in squash.changes}
    child = match.source
    while (parent := orphans[child].parent_commit) in orphans and parent not in sure:
        if changed.isdisjoint(orphans[parent].blobs):
            return
        sure[parent] = Resemblance(
            match.commit, parent, f"it was the parent of {child[:7]}", sure=True
        )
        child = parent
