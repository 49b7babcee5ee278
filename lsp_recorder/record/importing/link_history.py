"""Links an imported session to past commits, by the rule that a git hook goes by."""

from lsp_recorder.capture import layout, snapshots
from lsp_recorder.git.history import CommitInfo
from lsp_recorder.record import uncommitted_edits
from lsp_recorder.record.commits.attach import Work, settle_edits
from lsp_recorder.record.commits.link import link_to
from lsp_recorder.record.importing.past_commits import PastCommits
from lsp_recorder.record.timeline.load import Timeline
from lsp_recorder.record.timeline.turns import Turns
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.store.state import Link, SessionState


def links_of(
    workspace: Workspace, timeline: Timeline, commits: PastCommits
) -> list[tuple[CommitInfo, Link]]:
    """The commits are gone through in order, as if each were being made now."""
    state = SessionState()
    edits = [edit for _, edit in uncommitted_edits.waiting_edits(timeline.steps, state)]
    if not edits:
        return []
    times = [edit.time or 0 for edit in edits]

    found, turns = [], Turns(timeline)
    for info in commits.may_hold({edit.path for edit in edits}, min(times), max(times)):
        waiting = uncommitted_edits.waiting_edits(timeline.steps, state)
        if link := _link(workspace, info, waiting, turns):
            settle_edits(state, link, _until(waiting, link.time), workspace.texts)
            found.append((info, link))
    return found


def _link(workspace: Workspace, info: CommitInfo, waiting: Work, turns: Turns) -> Link | None:
    """The link's time decides which steps are the commit's.

    That is the author's date, unless an amend brought later edits. A rebase may have hidden the
    amend's own date, so the end of the last such edit's turn stands for it.
    """
    committed = info.time + 1
    link = link_to(info, _until(waiting, committed), committed, workspace.texts)
    if link is None:
        return None

    held = set(link.steps)
    last_edit = max(edit.time or 0 for tool, edit in waiting if tool.id in held)
    is_amended = last_edit > info.authored + 1
    made = turns.end_after(last_edit) - 0.001 if is_amended else info.authored + 1
    link.time, link.local = min(made, committed), True
    return link


def _until(work: Work, time: float) -> Work:
    return [(tool, edit) for tool, edit in work if (edit.time or 0) <= time]


def keep_only_uncommitted_waiting(workspace: Workspace, timeline: Timeline, root: str) -> None:
    """Work that is still in the checkout waits for its commit. The rest is done, or given up."""
    state = timeline.state
    edits = [edit for _, edit in uncommitted_edits.waiting_edits(timeline.steps, state)]
    waiting = []
    for key, chain in uncommitted_edits.by_file(edits).items():
        last = chain[-1]
        content = layout.read_bytes(f"{root}/{last.path}")
        is_on_disk = content is not None and snapshots.blob_id(content) == last.blob
        is_committed = workspace.texts.blob_at("HEAD", last.path) == last.blob
        if is_on_disk and not is_committed:
            waiting += chain
        else:
            state.settled[key] = last.time or 0

    timeline.folder.save(state)
    uncommitted_edits.mark(workspace, timeline.folder, waiting)
