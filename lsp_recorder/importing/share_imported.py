"""Finds the imported records that stay in this clone, and lets them leave."""

from lsp_recorder.git.notes import PROCESS, TRANSCRIPT
from lsp_recorder.model.notes import Note
from lsp_recorder.record.catch_up import caught_up
from lsp_recorder.record.notes.stored import StoredNotes
from lsp_recorder.record.notes.words import Words, words_in
from lsp_recorder.record.notes.write import change_notes, infos_for
from lsp_recorder.record.workspace import Workspace


def local_records(workspace: Workspace, only: list[str] | None = None) -> set[str]:
    """The commits with lines that may not leave yet."""
    local = StoredNotes(workspace.repo).local
    commits = {*local.commits(PROCESS), *local.commits(TRANSCRIPT)}
    commits.difference_update(workspace.store.forgotten())
    if only is None and commits:  # an amend leaves the old commit's note behind
        only = workspace.repo.run("rev-list", "--exclude=refs/notes/*", "--all").split()
    return commits.intersection(only or ())


def local_words(workspace: Workspace, commits: set[str]) -> dict[str, list[Words]]:
    stored = StoredNotes(workspace.repo)
    return {commit: words_in(stored.local_steps(commit), Note()) for commit in commits}


def share_imported(workspace: Workspace, commits: set[str]) -> dict[str, list[Words]]:
    """Let `sync` send what these commits have now, and give its words. Later lines stay local."""
    if not commits:
        return {}
    with caught_up(workspace) as held:
        words = local_words(workspace, commits)
        change_notes(held, infos_for(workspace, sorted(commits)), lambda draft, _: draft.release())
    return words
