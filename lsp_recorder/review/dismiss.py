"""Marks findings as dismissed, with the reason."""

import time
from collections.abc import Iterable

from lsp_recorder.annotating.annotate import add_to_commit
from lsp_recorder.annotating.stated import MAX_ANSWER
from lsp_recorder.model.base import RecorderError, stable_id
from lsp_recorder.model.finding_kinds import BLIND_EDIT, UNSEEN_CALLER
from lsp_recorder.model.findings import Finding
from lsp_recorder.model.steps import Dismissal, Step
from lsp_recorder.record.catch_up import caught_up
from lsp_recorder.review.origins import Origins
from lsp_recorder.review.subject import Subject


def dismiss(subject: Subject, findings: list[Finding], names: Iterable[str], reason: str) -> None:
    """A dismissal is a step of the commit that caused the finding, so it goes where that goes."""
    workspace, origins = subject.workspace, Origins(subject)
    by_commit: dict[str, list[Step]] = {}
    named = [each for name in names for each in _named(findings, name)]
    for finding in [*named, *_left_without_ground(findings, named)]:
        finding.dismissed = workspace.redactor.trimmed(reason, MAX_ANSWER)
        commit = origins.commit_of(finding)
        step = Dismissal(
            id=stable_id("dismissal", finding.id, commit),
            session="",
            time=time.time(),
            finding=finding.id,
            reason=finding.dismissed,
        )
        by_commit.setdefault(commit, []).append(step)

    with caught_up(workspace) as held:
        for commit, steps in by_commit.items():
            add_to_commit(held, steps, commit)


def _named(findings: list[Finding], name: str) -> list[Finding]:
    if at_the_place := [finding for finding in findings if finding.is_at(name)]:
        return at_the_place
    named = [finding for finding in findings if finding.id.startswith(name)]
    if len(named) != 1:
        cause = f"starts the ids of {len(named)} findings" if named else "names no finding"
        raise RecorderError(
            f"'{name}' {cause}, so nothing was dismissed. Give a PATH:LINE as `review` prints it, "
            "or an id from `review --all`."
        )
    return named


def _left_without_ground(findings: list[Finding], named: list[Finding]) -> list[Finding]:
    """A blind edit is a finding only for the unseen uses that it left behind."""
    standing = [each for each in findings if not each.dismissed and each not in named]
    causes = {each.cause for each in named if each.kind is UNSEEN_CALLER}
    causes -= {each.cause for each in standing if each.kind is UNSEEN_CALLER}
    return [each for each in standing if each.kind is BLIND_EDIT and each.cause in causes]
