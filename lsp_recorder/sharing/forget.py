"""Takes records back: from the journals, the notes and the notes' local history."""

import shutil
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain

from lsp_recorder.capture import layout
from lsp_recorder.git import notes as git_notes
from lsp_recorder.git.notes import PROCESS, TRANSCRIPT
from lsp_recorder.git.remote import drop_tracking_refs
from lsp_recorder.model.base import RecorderError
from lsp_recorder.model.notes import Fingerprint, Note
from lsp_recorder.pruning.prune import collect_snapshots
from lsp_recorder.record.notes.read import fingerprint_of
from lsp_recorder.record.notes.stored import StoredNotes
from lsp_recorder.record.notes.write import change_notes, infos_for
from lsp_recorder.record.query.by_name import UnknownNameError, session_or_commit
from lsp_recorder.record.query.spoken_steps import SHORTEST_ID, spoken_step, with_same_words
from lsp_recorder.record.workspace import LockedWorkspace, Workspace
from lsp_recorder.store.locks import locked


@dataclass
class Forgotten:
    what: str  # for a sentence
    notes: int = 0  # how many commits' notes changed
    shared_steps: int = 0  # kept, because they also belong to another commit's record
    sharing: list[str] = field(default_factory=list)


def forget(workspace: LockedWorkspace, name: str) -> Forgotten:
    """A session, a commit or a step. One that is gone here may still have to leave a remote."""
    try:
        kind, found = session_or_commit(workspace, name)
    except UnknownNameError:
        return _forget_step(workspace, name)
    if kind == "commit":
        return _forget_commit(workspace, found)
    return Forgotten(f"session {found}", forget_ids(workspace, {found}))


def _forget_step(workspace: LockedWorkspace, name: str) -> Forgotten:
    if step := spoken_step(workspace, name):
        notes = forget_ids(workspace, with_same_words(workspace, step))
        return Forgotten(f"{step.kind} {step.id}", notes)

    earlier = sorted(each for each in workspace.store.forgotten() if each.startswith(name))
    if earlier and (len(name) >= SHORTEST_ID or name in earlier):
        return Forgotten(earlier[0], forget_ids(workspace, {earlier[0]}))
    raise RecorderError(
        f"'{name}' is no session, commit or step here. "
        "See `lsp-recorder sessions`, `log` and `report --steps`."
    )


def _forget_commit(workspace: LockedWorkspace, commit: str) -> Forgotten:
    """Its steps go from its earlier versions too, but stay with other commits that stand."""
    stored = StoredNotes(workspace.repo)
    lines = Note.parse(stored.read(PROCESS, commit), stored.read(TRANSCRIPT, commit)).lines
    steps = {name for name, line in lines.items() if "session" in line}
    sharing = _standing_commits_with(workspace, stored, commit, steps)

    # An activity entry tells of its whole turn, so another commit's copy would tell of this one.
    entries = {name for name in steps if lines[name].get("kind") == "activity"}
    shared = {name for names in sharing.values() for name in names} - entries
    notes = forget_ids(workspace, {commit, *(steps - shared)})
    return Forgotten(f"the record of {commit[:7]}", notes, len(shared), sorted(sharing))


def _standing_commits_with(
    workspace: Workspace, stored: StoredNotes, commit: str, steps: set[str]
) -> dict[str, set[str]]:
    """The other commits on a branch or tag that have some of these steps, and which."""
    standing = set(workspace.repo.run("rev-list", "--branches", "--tags", "--remotes").split())
    own = fingerprint_of(stored, commit)

    sharing = {}
    for other, content in stored.each(PROCESS):
        if other == commit or other not in standing:
            continue
        note = Note.parse(content, stored.read(TRANSCRIPT, other))
        names = steps & note.lines.keys()
        if names and not _is_version(own, fingerprint_of(stored, other)):
            sharing[other] = names
    return sharing


def _is_version(one: Fingerprint | None, other: Fingerprint | None) -> bool:
    """As an amend, a rebase or a pick makes. A branch on the remote may still hold the old one."""
    return bool(
        one and other and (one.patch == other.patch or one.parent_commit == other.parent_commit)
    )


def forget_ids(workspace: LockedWorkspace, ids: set[str]) -> int:
    """Ids of sessions, steps or commits. Gives how many commits' notes had them."""
    store = workspace.store
    store.add_forgotten(ids)
    stored = StoredNotes(workspace.repo)
    holders = holders_of(ids, chain.from_iterable(map(stored.each, git_notes.REFS)))
    # Every write applies the store's tombstones, so these notes only need to be written again.
    change_notes(workspace, infos_for(workspace, holders), lambda *_: None)
    git_notes.drop_history(workspace.repo)
    drop_tracking_refs(workspace.repo)
    _purge_journals(workspace, ids)
    return len(holders)


def holders_of(ids: set[str], notes: Iterable[tuple[str, bytes]]) -> list[str]:
    """The commits whose notes have one of these ids."""
    wanted = [name.encode(errors="replace") for name in ids]
    return sorted({commit for commit, text in notes if any(name in text for name in wanted)})


def _purge_journals(workspace: Workspace, ids: set[str]) -> None:
    store = workspace.store
    sessions = set(map(layout.file_name, ids))
    blobs: set[str] = set()
    for path in store.entries("sessions"):
        folder = store.folder(path.name)
        before = folder.blobs()
        if path.name in sessions:
            shutil.rmtree(path)
            layout.remove(str(store.waiting_marker(path.name)))
        elif not folder.remove(ids):
            continue
        blobs |= before
    for path in store.entries("activity"):
        store.outlived(path.name).remove(ids)
        if path.name in sessions:
            shutil.rmtree(path)
    with locked(store.path / "index.lock"):
        store.drop_index()
    collect_snapshots(store, lambda blob, _: blob in blobs)
