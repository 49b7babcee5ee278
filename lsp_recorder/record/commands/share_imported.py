"""Finds the imported records that `sync` holds back, and lets them leave."""

from lsp_recorder.git.notes import SUMMARY, Notes
from lsp_recorder.model.notes import Note
from lsp_recorder.record.catch_up import settled
from lsp_recorder.record.notes.write import Draft, change_notes, infos_for
from lsp_recorder.record.workspace import Workspace


def local_records(workspace: Workspace, only: list[str] | None = None) -> dict[str, set[str]]:
    """The commits with imported sessions that may not leave yet, each with those sessions."""
    notes = Notes(workspace.repo)
    listing = notes.listing(SUMMARY)
    if only is None and listing:  # an amend leaves the old commit's note behind
        only = workspace.repo.run("rev-list", "--exclude=refs/notes/*", "--all").split()

    found = {}
    for commit in sorted(listing.keys() & (only or ())):
        summary = Note.parse(notes.content(listing[commit]), commit=commit)
        if sessions := summary.local_sessions():
            found[commit] = sessions
    return found


def share_imported(workspace: Workspace, commits: list[str]) -> None:
    """Let `sync` send these commits' imported records."""
    sessions = set()

    def change(draft: Draft, _: Notes) -> None:
        for session in draft.process.local_sessions():
            sessions.add(session)
            line = dict(draft.process.lines[session])
            del line["local"]
            draft.process.put(line, draft.info.id)

    with settled(workspace) as held:
        change_notes(held, infos_for(workspace, commits), change)
        for folder in map(workspace.store.session, sessions):
            state = folder.state()
            for link in state.links:
                link.local = link.local and link.commit not in commits
            state.local = any(link.local for link in state.links)
            if state.links:
                folder.save(state)
