"""The findings of each branch's last review in this clone, for the editor and `--dismiss`."""

from pathlib import Path

from pydantic import ValidationError

from lsp_recorder.git.history import branch_of
from lsp_recorder.model.base import Model, stable_id
from lsp_recorder.model.finding_kinds import KINDS, Level
from lsp_recorder.model.findings import Cause, Finding
from lsp_recorder.model.review import Review
from lsp_recorder.model.steps import Dismissal
from lsp_recorder.record.notes.read import records_of
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.review.subject import Subject
from lsp_recorder.store.user_cache import UserCache, user_cache

_FOLDER, _KEPT = "branches", 200


class _Kept(Model):
    id: str
    kind: str
    level: Level
    path: str | None
    weak: bool
    line: int | None
    other_lines: list[int]
    message: str
    claim: str | None
    cause: Cause | None


class _Last(Model):
    commits: list[str]
    findings: list[_Kept]


def keep_for_branch(subject: Subject, review: Review) -> None:
    """A review that names no branch is the current one's, if that has its commits."""
    workspace, branch = subject.workspace, subject.record.branch
    if not branch and not workspace.repo.is_ancestor(subject.tip, "HEAD"):
        return
    findings = review.record.findings
    kept = [_Kept.model_validate(dict(each) | {"kind": each.kind.name}) for each in findings]
    last = _Last(commits=[info.id for info, _ in subject.parts], findings=kept)
    UserCache(_FOLDER, _KEPT).write({_name(workspace, branch): last.model_dump_json().encode()})


def last_findings(workspace: Workspace) -> list[Finding]:
    """Those that are in files and not dismissed. Their lines are those of their `commit`."""
    commits, findings = _read(workspace)
    records = records_of(workspace, commits) if commits else []
    dismissed = {step.finding for record in records for step in record.of(Dismissal)}
    return [each for each in findings if each.path and not each.weak and each.id not in dismissed]


def last_reviewed_with(workspace: Workspace, names: list[str]) -> list[str]:
    """The commits of the last review, if it had findings with all these ids or places."""
    commits, findings = _read(workspace)
    for name in names:
        if not any(each.is_at(name) or each.id.startswith(name) for each in findings):
            return []
    return commits


def _read(workspace: Workspace) -> tuple[list[str], list[Finding]]:
    """The current branch's, while it still has the reviewed commits."""
    try:
        last = _Last.model_validate_json(UserCache(_FOLDER, _KEPT).read(_name(workspace, None)))
    except ValidationError:
        return [], []
    tip = last.commits[-1]
    if not workspace.repo.is_ancestor(tip, "HEAD"):
        return [], []

    known = (each for each in last.findings if each.kind in KINDS)
    fields = (dict(each) | {"kind": KINDS[each.kind], "commit": tip} for each in known)
    return last.commits, list(map(Finding.model_validate, fields))


def folder_of_reviews() -> Path:
    """It changes with each review."""
    return user_cache() / _FOLDER


def _name(workspace: Workspace, branch: str | None) -> str:
    """With no branch checked out, the worktree stands for one."""
    repo = workspace.repo
    return stable_id(str(workspace.store.path), branch or branch_of(repo, "..HEAD") or repo.root)
