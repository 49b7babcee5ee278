"""Takes records back: from the journals, the notes and the notes' local history."""

import shutil
from dataclasses import dataclass

from lsp_recorder.capture import layout
from lsp_recorder.git import notes as git_notes
from lsp_recorder.git.notes import PROCESS, TRANSCRIPT, Notes
from lsp_recorder.git.remote import drop_tracking_refs
from lsp_recorder.model.notes import Note
from lsp_recorder.record.prune import collect_snapshots
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.record.write import change_notes, infos_for


@dataclass
class Forgotten:
    notes: int  # how many commits' notes changed
    shared_steps: int = 0  # kept, because they also belong to another commit's record


def forget_commit(workspace: Workspace, commit: str) -> Forgotten:
    """Its steps go from its earlier versions too, but stay with other commits that stand."""
    stored = Notes(workspace.repo)
    lines = Note.parse(*(stored.read(ref, commit) for ref in (PROCESS, TRANSCRIPT))).lines
    steps = {name for name, line in lines.items() if "session" in line}
    standing = set(workspace.repo.run("rev-list", "--branches", "--tags", "--remotes").split()) - {
        commit
    }
    shared = {
        name
        for ref in (PROCESS, TRANSCRIPT)
        for other, blob in stored.listing(ref).items()
        if other in standing
        for name in steps & Note.parse(stored.content(blob)).lines.keys()
    }
    return Forgotten(forget_ids(workspace, {commit, *(steps - shared)}).notes, len(shared))


def forget_ids(workspace: Workspace, ids: set[str]) -> Forgotten:
    """Ids of sessions, steps or commits. Call this with the store's lock held."""
    store = workspace.store
    store.add_forgotten(ids)
    stored = Notes(workspace.repo)
    wanted = [name.encode(errors="replace") for name in ids]
    holders = {
        commit
        for ref in git_notes.REFS
        for commit, blob in stored.listing(ref).items()
        if (content := stored.content(blob)) and any(name in content for name in wanted)
    }
    # Every write applies the store's tombstones, so these notes only need to be written again.
    change_notes(workspace, infos_for(workspace, sorted(holders)), lambda *_: None)
    git_notes.drop_history(workspace.repo)
    drop_tracking_refs(workspace.repo)
    _purge_journals(workspace, ids)
    return Forgotten(len(holders))


def _purge_journals(workspace: Workspace, ids: set[str]) -> None:
    store = workspace.store
    sessions = set(map(layout.file_name, ids))
    blobs: set[str] = set()
    for path in store.entries("sessions"):
        folder = store.folder(path.name)
        before = folder.blobs()
        if path.name in sessions:
            shutil.rmtree(path)
            layout.remove(str(store.path / "waiting" / path.name))
        elif not folder.remove(ids):
            continue
        blobs |= before
    collect_snapshots(store, lambda blob, _: blob in blobs)
