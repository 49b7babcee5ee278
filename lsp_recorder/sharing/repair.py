"""Finds the records that rewrites left behind where our hooks could not see them.

A record is carried to a new commit on any of this evidence:

- The reflog shows an amend, or the change id or the patch id is the same.
- The files have the same content, or 90% of the sampled lines are there.
- The author, date and message are the same, or Jujutsu split it, and a session still has a line.

A single line counts only if the commit before or after it is there too. Of two equal candidates,
neither is taken.
"""

from lsp_recorder.git.history import describe
from lsp_recorder.record.catch_up import caught_up
from lsp_recorder.record.commits.attach import Attacher, made_at
from lsp_recorder.record.commits.carry_over import carry
from lsp_recorder.record.commits.matching import Resemblance, matches_for, orphans_of
from lsp_recorder.record.notes.read import fingerprint_of
from lsp_recorder.record.notes.stored import StoredNotes
from lsp_recorder.record.workspace import Workspace


def repair(workspace: Workspace, commits: list[str]) -> list[Resemblance]:
    """Carry over the sure matches. Gives those, and the doubtful ones."""
    with caught_up(workspace) as held:
        notes = StoredNotes(workspace.repo)
        bare = [commit for commit in commits if not fingerprint_of(notes, commit)]
        infos = describe(workspace.repo, bare)
        matches = (
            matches_for(workspace, infos, orphans_of(workspace, notes, commits)) if infos else []
        )

        sure = [match for match in matches if match.sure]
        moves = {match: match.as_move() for match in sure}
        carried = carry(held, list(moves.values()))
        matches = [match for match in matches if not match.sure or moves[match] in carried]

        attacher = Attacher(held)
        for info in infos.values():
            for timeline in attacher.attach(info, made_at(workspace, info), worktree=None):
                reason = "it holds that session's work"
                matches.append(Resemblance(info.id, timeline.root.id, reason, sure=True))
    return matches
