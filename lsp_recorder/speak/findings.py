"""Tells the agent, as it is about to stop, of new problems and the best blind spots."""

import time
from collections.abc import Iterable

from lsp_recorder.languages.file_kinds import DOCS
from lsp_recorder.model.base import stable_id
from lsp_recorder.model.finding_kinds import NEW_ERROR
from lsp_recorder.model.findings import Finding
from lsp_recorder.model.places import Edit
from lsp_recorder.model.steps import Told, Tool
from lsp_recorder.record.catch_up import caught_up
from lsp_recorder.record.query.uncommitted import record_of_link
from lsp_recorder.record.timeline.load import Timeline, load_timeline
from lsp_recorder.record.timeline.turns import Turns
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.review.check_words import not_run_words
from lsp_recorder.review.run import review
from lsp_recorder.review.subject import Subject
from lsp_recorder.speak.evidence_gate import tell
from lsp_recorder.store.state import Link

SECONDS = 40
_LINES, _BLIND_SPOTS = 8, 3


def findings_to_tell(workspace: Workspace, session: str) -> str | None:
    """Only the files that changed or that name a changed definition are checked, to be quick."""
    timeline = load_timeline(workspace, workspace.store.session(session))
    subject = _this_turn(workspace, timeline)
    if subject is None:
        return None
    told = {name for step in timeline.steps if isinstance(step, Told) for name in step.findings}
    record = review(subject, SECONDS, lambda _: None, whole_project=False).record
    news = _best_of([each for each in record.findings if each.id not in told])
    not_run = {stable_id("not run", name, subject.base): name for name in record.checked.not_run}
    not_run = {key: not_run[key] for key in not_run if key not in told}

    parts = [_worded(news)] if news else []
    if not_run:
        parts.append(f"lsp-recorder: {not_run_words(list(not_run.values()))}")
    if not parts:
        return None
    with caught_up(workspace):
        names = [*(finding.id for finding in news), *not_run]
        return tell(workspace, session, "findings", "\n".join(parts), names)


def _best_of(findings: list[Finding]) -> list[Finding]:
    to_tell = [each for each in findings if each.kind.is_told_to_agent and not each.weak]
    problems = [each for each in to_tell if each.level == "problem"]
    return problems + [each for each in to_tell if each.level != "problem"][:_BLIND_SPOTS]


def _this_turn(workspace: Workspace, timeline: Timeline) -> Subject | None:
    """The turn's commits and what waits, as one change. None if the turn changed no code here."""
    repo, turns = workspace.repo, Turns(timeline)
    turn = turns.at(time.time())
    edits = [(turns.at(s.time), e) for s in timeline.steps if isinstance(s, Tool) for e in s.edits]
    here = (edit for when, edit in edits if when == turn and edit.worktree == repo.worktree.name)
    if all(map(DOCS.search, _paths(here))) or not repo.commit_id("HEAD"):
        return None
    links = (link for link in timeline.state.links if turns.at(link.time) == turn)
    first = next((link.commit for link in links if repo.is_ancestor(link.commit, "HEAD")), None)
    edited = _paths(edit for _, edit in edits)
    files = sorted(edited - repo.ignored(edited))
    whole_session = Link(
        commit="", time=time.time(), first_edit=0, steps=[], files=files, reason="", call=""
    )
    record = record_of_link(timeline, whole_session)
    return Subject.of_worktree(workspace, record, files, base=f"{first}^" if first else "HEAD")


def _paths(edits: Iterable[Edit]) -> set[str]:
    return {path for edit in edits for path in (edit.path, edit.old_path) if path}


def _worded(news: list[Finding]) -> str:
    lines = {}
    for finding in reversed(news):
        said = finding.message
        if finding.kind.is_unseen_use:
            said = f"{finding.cause}; you have not seen this use"
        elif finding.cause and finding.kind is not NEW_ERROR:
            said = f"{finding.cause}; {finding.message}"
        lines[finding.path, finding.line] = f"- {finding.path}:{finding.line}: {said[:200]}"
    listed = list(lines.values())[::-1]
    more = [f"- and {len(listed) - _LINES} more"] * (len(listed) > _LINES)
    opening = "lsp-recorder checked your changes with the language server. Look at these:"
    return "\n".join([opening, *listed[:_LINES], *more])
