"""Tells the agent, as it is about to stop, of the callers that it never saw and of new errors."""

import tempfile
import time
from pathlib import Path

from lsp_recorder.git.checkout import commit_of_worktree
from lsp_recorder.model.record import Record
from lsp_recorder.model.steps import Step, Told, Tool
from lsp_recorder.record.gate import tell
from lsp_recorder.record.linemap import LineMap
from lsp_recorder.record.merge import load_timeline
from lsp_recorder.record.settle import settled
from lsp_recorder.record.window import Turns
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.review.evidence import is_code
from lsp_recorder.review.run import review
from lsp_recorder.review.subject import Subject

SECONDS = 40
_LINES = 8


def findings_to_tell(workspace: Workspace, session: str) -> str | None:
    """Only the files that changed or that name a changed definition are checked, to be quick."""
    timeline = load_timeline(workspace, workspace.store.session(session))
    turns = Turns(timeline)
    turn = turns.at(time.time())
    tools = [
        step for step in timeline.steps if isinstance(step, Tool) and turns.at(step.time) == turn
    ]
    paths = {
        p
        for t in tools
        for e in t.edits
        for p in (e.path, e.old_path)
        if p and is_code(p) and e.worktree == workspace.repo.worktree.name
    }
    repo = workspace.repo
    if not paths or not repo.commit_id("HEAD"):
        return None
    made = [
        link.commit
        for link in timeline.state.links
        if turns.at(link.time) == turn and repo.is_ancestor(link.commit, "HEAD")
    ]
    edited = {
        p
        for s in timeline.steps
        if isinstance(s, Tool)
        for e in s.edits
        for p in (e.path, e.old_path)
        if p
    }
    files = sorted(edited - repo.ignored(edited))
    with tempfile.TemporaryDirectory() as scratch:
        tip = commit_of_worktree(repo, files, Path(scratch))
    steps: list[Step] = [
        s.clone() for s in timeline.steps if s.kind in ("tool", "lookup", "diagnostics")
    ]
    LineMap(workspace, tip, {}).map_steps(steps, [])
    record = Record(sessions=[timeline.root.model_copy(update={"files": files})], steps=steps)
    subject = Subject(workspace, repo.commit_id(f"{made[0]}^" if made else "HEAD"), tip, record)
    told = {name for step in timeline.steps if isinstance(step, Told) for name in step.findings}
    found = review(subject, SECONDS, lambda _: None, whole_project=False).record.findings
    news = [f for f in found if f.kind in ("unseen-caller", "new-error") and f.id not in told]
    if not news:
        return None
    lines = {}
    for finding in reversed(news):
        said = (
            f"{finding.cause}; you have not seen this use"
            if finding.kind == "unseen-caller"
            else finding.message
        )
        lines[finding.path, finding.line] = f"- {finding.path}:{finding.line}: {said[:200]}"
    listed = list(lines.values())[::-1]
    more = [f"- and {len(listed) - _LINES} more"] * (len(listed) > _LINES)
    text = "\n".join(
        [
            "lsp-recorder checked your changes with the language server. Look at these:",
            *listed[:_LINES],
            *more,
        ]
    )
    with settled(workspace):
        return tell(workspace, session, "findings", text, [finding.id for finding in news])
