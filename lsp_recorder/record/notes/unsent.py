"""Records of pushed commits that no remote has. It asks no remote: `sync` leaves a list."""

import json

from lsp_recorder.capture import layout
from lsp_recorder.git.notes import PROCESS, Notes
from lsp_recorder.model.base import Json, parse_line
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.store.store import Store


def mark_shared(store: Store, blobs: dict[str, str]) -> None:
    """By commit, the notes of which a remote now has all that it may have."""
    known = _shared(store)
    if any(known.get(commit) != blob for commit, blob in blobs.items()):
        layout.write_whole(str(store.path / "shared"), json.dumps(known | blobs).encode())


def unsent(workspace: Workspace) -> list[str]:
    repo, shared = workspace.repo, _shared(workspace.store)
    notes = Notes(repo)
    changed = [each for each, blob in notes.listing(PROCESS).items() if shared.get(each) != blob]
    if not changed:
        return []

    asked = "".join(f"{commit}\n" for commit in changed).encode()
    options = ("--ignore-missing", "--stdin")
    present = repo.run("rev-list", "--no-walk", *options, stdin=asked).split()
    unpushed = set(repo.run("rev-list", *options, "--not", "--remotes", stdin=asked).split())
    return [commit for commit in present if commit not in unpushed]


def _shared(store: Store) -> Json:
    return parse_line(layout.read_bytes(str(store.path / "shared")) or b"") or {}
