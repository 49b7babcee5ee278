"""Which of a session's edits still wait for a commit.

A marker file for each such session lists their paths and blobs, so that a git hook can tell without
loading anything whether a commit might concern it.
"""

import os
from collections import defaultdict
from collections.abc import Iterable

from lsp_recorder.capture import layout
from lsp_recorder.capture.git_hook import sessions_waiting_for
from lsp_recorder.git.history import CommitInfo
from lsp_recorder.model.places import Edit
from lsp_recorder.model.steps import Step, Tool, edits_in
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.store.journal import SessionFolder
from lsp_recorder.store.state import SessionState


def key_of(edit: Edit) -> str:
    return f"{edit.worktree}:{edit.path}"


def waiting_edits(steps: Iterable[Step], state: SessionState) -> list[tuple[Tool, Edit]]:
    return [
        (step, edit)
        for step, edit in edits_in(steps)
        if edit.how != "restored" and _waits(edit, state)
    ]


def _waits(edit: Edit, state: SessionState) -> bool:
    key, time = key_of(edit), edit.time or 0
    return time > state.settled.get(key, 0) or time in state.stashed.get(key, ())


def concerned(workspace: Workspace, commit: CommitInfo) -> list[str]:
    """The sessions whose waiting work this commit might hold."""
    words = [word for c in commit.changes for word in (c.path, c.old_path, c.after) if word]
    return sessions_waiting_for(str(workspace.store.path), words)


def by_file(edits: Iterable[Edit]) -> dict[str, list[Edit]]:
    files = defaultdict(list)
    for edit in sorted(edits, key=lambda edit: edit.time or 0):
        files[key_of(edit)].append(edit)
    return files


def note_edits(workspace: Workspace, folder: SessionFolder, edits: list[Edit]) -> None:
    """Add new edits to the marker."""
    if edits:
        marked = set(layout.read_text(_marker(workspace, folder)).split("\0"))
        _write(workspace, folder, marked | _words(workspace, edits))


def mark(workspace: Workspace, folder: SessionFolder, edits: list[Edit]) -> None:
    """Make the marker stand for these edits alone. What was undone again needs no commit."""
    files = by_file(edits).values()
    lasting = [
        e
        for chain in files
        if chain[0].before != chain[-1].blob or chain[0].old_path
        for e in chain
    ]
    _write(workspace, folder, _words(workspace, lasting))


def _words(workspace: Workspace, edits: list[Edit]) -> set[str]:
    ignored = workspace.repo.ignored({edit.path for edit in edits if edit.change == "added"})
    return {
        word
        for edit in edits
        if edit.path not in ignored
        for word in (edit.path, edit.old_path, edit.blob)
        if word
    }


def _write(workspace: Workspace, folder: SessionFolder, words: set[str]) -> None:
    if words - {""}:
        content = "".join(f"{word}\0" for word in sorted(words - {""}))
        layout.write_whole(_marker(workspace, folder), os.fsencode(content))
    else:
        layout.remove(_marker(workspace, folder))


def _marker(workspace: Workspace, folder: SessionFolder) -> str:
    return str(workspace.store.waiting_marker(folder.name))
