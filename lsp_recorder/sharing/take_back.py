"""Takes what was forgotten out of a remote's notes, and out of their history.

The new notes are made from the remote's own, so nothing else is sent and nobody's record is lost.
Each ref becomes one commit. The push has a lease: if someone has synced meanwhile, it starts again.
"""

from lsp_recorder.git.history import CommitInfo
from lsp_recorder.git.notes import REFS, Notes, Writes
from lsp_recorder.git.remote import Remote, drop_tracking_refs
from lsp_recorder.model.base import RecorderError
from lsp_recorder.record.notes.write import Draft
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.sharing.forget import holders_of
from lsp_recorder.store.locks import locked

_ATTEMPTS = 5


def take_back(workspace: Workspace, remote: Remote) -> None:
    remote.use_push_address()
    with locked(workspace.store.path / "syncing"):
        try:
            refusal = _replace_notes(workspace, remote)
        finally:
            drop_tracking_refs(workspace.repo)
    if refusal:
        raise RecorderError(
            f"It is forgotten here, but the remote '{remote.name}' refused: {refusal}. Ask its "
            "owner to allow forced pushes to refs/notes/lsp-recorder*, and run this again."
        )


def _replace_notes(workspace: Workspace, remote: Remote) -> str | None:
    """Gives the reason for a refusal."""
    theirs, refusal = remote.fetch(), None
    for _ in range(_ATTEMPTS):
        refusal = remote.replace(_without(workspace.store.forgotten(), theirs), theirs)
        if refusal is None:
            break
        theirs, before = remote.fetch(), theirs.tips
        if theirs.tips == before:  # it was no race
            break
    return refusal


def _without(forgotten: set[str], theirs: Notes) -> Writes:
    writes: Writes = {ref: {} for ref in REFS}
    notes = (
        (commit, theirs.content(blob))
        for ref in REFS
        for commit, blob in theirs.listing(ref).items()
    )
    for commit in holders_of(forgotten, notes):
        draft = Draft.empty(CommitInfo(commit, [], 0, "", "", []))
        draft.take(theirs)
        for ref, content in draft.contents(forgotten, None).in_refs.items():
            if content != theirs.read(ref, commit):
                writes[ref][commit] = content
    return writes
