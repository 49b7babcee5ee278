"""Attaches to a commit that no hook saw being made."""

import time

from lsp_recorder.git.history import CommitInfo, describe
from lsp_recorder.model.record import Record
from lsp_recorder.record.read import records_of
from lsp_recorder.record.select import session_named
from lsp_recorder.record.settle import settled
from lsp_recorder.record.workspace import Workspace


def attach_by_hand(workspace: Workspace, commit: str, session: str | None) -> Record:
    workspace.settings  # noqa: B018  # nothing is written under settings that we cannot read
    info = describe(workspace.repo, [commit])[commit]
    with settled(workspace) as attacher:
        if session:
            timeline = attacher.timeline(session_named(workspace, session).name)
            began = next((step.time for step in timeline.steps if step.time), 0)
            made = made_at(workspace, info)
            attacher.attach_session(info, made if made > began else time.time(), timeline)
        else:
            attacher.attach(info, made_at(workspace, info), worktree=None)
            known = (
                workspace.store.session(s.id) for s in records_of(workspace, [commit])[0].sessions
            )
            local = [
                folder
                for folder in known
                if any(link.commit == commit for link in folder.state().links)
            ]
            attacher.write(info, [attacher.timeline(folder.name) for folder in local])
    return records_of(workspace, [commit])[0]


def made_at(workspace: Workspace, info: CommitInfo) -> float:
    """A commit's own date has whole seconds, and can be set at will. Its file's date is better."""
    loose = workspace.repo.common_dir / "objects" / info.id[:2] / info.id[2:]
    return loose.stat().st_mtime + 0.005 if loose.exists() else info.time + 1
