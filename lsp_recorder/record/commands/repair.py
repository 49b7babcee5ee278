"""Finds the records that rewrites left behind where our hooks could not see them."""

from dataclasses import dataclass

from lsp_recorder.git.history import CommitInfo, amends, describe
from lsp_recorder.git.notes import SUMMARY, Notes
from lsp_recorder.git.patches import Patch, patches
from lsp_recorder.model.notes import Fingerprint
from lsp_recorder.record.catch_up import settled
from lsp_recorder.record.commits.attach import Attacher, made_at
from lsp_recorder.record.commits.carry_over import Move, carry
from lsp_recorder.record.notes.read import fingerprint_of
from lsp_recorder.record.workspace import Workspace

_SURE, _POSSIBLE = 0.9, 0.4  # shares of the old commit's lines
_SAME_PATCH, _AMENDED = "it has the same patch id", "the reflog shows that it was amended"


@dataclass(frozen=True)
class Match:
    commit: str
    source: str  # an old commit, or a session
    reason: str
    sure: bool


def repair(workspace: Workspace, commits: list[str]) -> list[Match]:
    """Carry over the sure matches. Gives those, and the doubtful ones."""
    with settled(workspace):
        notes = Notes(workspace.repo)
        bare = [commit for commit in commits if not fingerprint_of(notes, commit)]
        infos = describe(workspace.repo, bare)
        orphans = _orphans(workspace, notes, commits) if infos else {}
        matches = _by_reflog(workspace, infos, orphans)
        taken = {match.source for match in matches}
        matches += _by_content(
            infos,
            patches(workspace.repo, bare),
            {o: f for o, f in orphans.items() if o not in taken},
        )
        matches = _with_branch(matches, orphans, infos)
        matches.sort(key=lambda match: orphans[match.source].time)
        moves = [
            Move(match.source, match.commit, "nothing", replaces=False)
            for match in matches
            if match.sure
        ]
        carry(workspace, moves)
        attacher = Attacher(workspace)
        for info in infos.values():
            for timeline in attacher.attach(info, made_at(workspace, info), worktree=None):
                matches.append(
                    Match(info.id, timeline.root.id, "it holds that session's work", sure=True)
                )
    return matches


def _orphans(workspace: Workspace, notes: Notes, commits: list[str]) -> dict[str, Fingerprint]:
    """Recorded commits that are not in this history, whether or not this clone has them."""
    history = set(
        workspace.repo.run("rev-list", "--stdin", stdin="\n".join([*commits, ""]).encode()).split()
    )
    found = {
        commit: fingerprint_of(notes, commit)
        for commit in notes.listing(SUMMARY)
        if commit not in history
    }
    return {commit: fingerprint for commit, fingerprint in found.items() if fingerprint}


def _by_reflog(
    workspace: Workspace, infos: dict[str, CommitInfo], orphans: dict[str, Fingerprint]
) -> list[Match]:
    amended = amends(workspace.repo)
    matches = []
    for commit in infos:
        old, chain = amended.get(commit), set()
        while old and old not in orphans and old not in chain:
            chain.add(old)
            old = amended.get(old)
        if old in orphans:
            matches.append(Match(commit, old, _AMENDED, sure=True))
    return matches


def _by_content(
    infos: dict[str, CommitInfo], found: dict[str, Patch], orphans: dict[str, Fingerprint]
) -> list[Match]:
    ids = {commit: patch.id for commit, patch in found.items()}
    matches = []
    for old, known in orphans.items():
        later = [info for info in infos.values() if info.time >= known.time - 1]
        scored = [(*_score(known, info, found[info.id], ids[info.id]), info.id) for info in later]
        best = max((score for score, _, _ in scored), default=0)
        leaders = [
            (reason, commit) for score, reason, commit in scored if score == best >= _POSSIBLE
        ]
        for reason, commit in leaders:
            doubt = ", but so has another commit" if leaders[1:] else ""
            matches.append(Match(commit, old, reason + doubt, best >= _SURE and not doubt))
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
    matches: list[Match], orphans: dict[str, Fingerprint], infos: dict[str, CommitInfo]
) -> list[Match]:
    """In a squash, a later commit may have rewritten an earlier one's lines. Its parent tells."""
    sure = {match.source: match for match in matches if match.sure}
    for match in list(sure.values()):
        child, changed = match.source, {change.path for change in infos[match.commit].changes}
        while match.reason not in (_SAME_PATCH, _AMENDED):
            parent = orphans[child].parent_commit
            if (
                parent not in orphans
                or parent in sure
                or not changed & orphans[parent].blobs.keys()
            ):
                break
            sure[parent] = Match(
                match.commit, parent, f"it was the parent of {child[:7]}", sure=True
            )
            child = parent
    repaired = {match.commit for match in sure.values()}
    return [
        *sure.values(),
        *(m for m in matches if m.source not in sure and m.commit not in repaired),
    ]
