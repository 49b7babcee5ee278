"""Records of pushed commits that no remote has. It asks no remote: `sync` leaves a list."""

import json

from lsp_recorder.capture import layout
from lsp_recorder.git.history import unpushed
from lsp_recorder.git.notes import PROCESS, Notes
from lsp_recorder.model.base import Json, parse_line
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.store.store import Store


def mark_shared(store: Store, blobs: dict[str, str]) -> None:
    """By commit, the notes of which a remote now has all that it may have."""
    known = _shared(store)
    if not has_synced(store) or any(known.get(each) != blob for each, blob in blobs.items()):
        layout.write_whole(str(store.path / layout.SHARED), json.dumps(known | blobs).encode())


def has_synced(store: Store) -> bool:
    return (store.path / layout.SHARED).exists()


def not_shared(workspace: Workspace) -> list[str]:
    """The commits whose notes no remote has as they are here."""
    notes, shared = Notes(workspace.repo).listing(PROCESS), _shared(workspace.store)
    return [commit for commit, blob in notes.items() if shared.get(commit) != blob]


def unsent(workspace: Workspace) -> list[str]:
    repo, changed = workspace.repo, not_shared(workspace)
    if not changed:
        return []

    asked = "".join(f"{commit}\n" for commit in changed).encode()
    present = repo.run("rev-list", "--no-walk", "--ignore-missing", "--stdin", stdin=asked).split()
    only_here = unpushed(repo, changed)
    return [commit for commit in present if commit not in only_here]


def _shared(store: Store) -> Json:
    return parse_line(layout.read_bytes(str(store.path / layout.SHARED)) or b"") or {}
