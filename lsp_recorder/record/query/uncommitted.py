"""The record that a commit would get, for work that is not committed yet."""

import time

from lsp_recorder.git.history import CommitInfo, staged_changes
from lsp_recorder.model.record import Record
from lsp_recorder.record.commits.link import link_to
from lsp_recorder.record.commits.select_steps import steps_for
from lsp_recorder.record.notes.read import combined
from lsp_recorder.record.timeline.load import Timeline, load_timeline
from lsp_recorder.record.timeline.turns import Turns
from lsp_recorder.record.uncommitted_edits import concerned, waiting_edits
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.store.state import Link


def staged_record(workspace: Workspace, index: str) -> Record:
    """For the commit that is being made from this index."""
    info = CommitInfo("", [], time.time(), "", "", staged_changes(workspace.repo, index))
    records = []
    for name in concerned(workspace, info):
        timeline = load_timeline(workspace, workspace.store.folder(name))
        edits = waiting_edits(timeline.steps, timeline.state)
        here = [
            (tool, edit) for tool, edit in edits if edit.worktree == workspace.repo.worktree.name
        ]
        if link := link_to(info, here, info.time, workspace.texts):
            records.append(record_of_link(timeline, link))
    return combined(records)


def waiting_record(workspace: Workspace, names: list[str]) -> Record:
    """For all that these sessions have left uncommitted in this worktree."""
    records = []
    for name in names:
        timeline = load_timeline(workspace, workspace.store.folder(name))
        edits = waiting_edits(timeline.steps, timeline.state)
        if here := [(t, e) for t, e in edits if e.worktree == workspace.repo.worktree.name]:
            link = Link(
                commit="",
                time=time.time(),
                first_edit=min(edit.time or 0 for _, edit in here),
                steps=[tool.id for tool, _ in here],
                files=sorted({edit.path for _, edit in here}),
                reason="",
                call="",
            )
            records.append(record_of_link(timeline, link))
    return combined(records)


def record_of_link(timeline: Timeline, link: Link) -> Record:
    root = timeline.root.model_copy(update={"files": link.files})
    children = [session for session in timeline.sessions.values() if session.parent]
    return Record(sessions=[root, *children], steps=steps_for(timeline, [link], Turns(timeline)))
