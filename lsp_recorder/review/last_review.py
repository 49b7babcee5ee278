"""Each branch's last review in this clone: for the editor, `--dismiss` and a description."""

from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from lsp_recorder.git.history import branch_of
from lsp_recorder.model.base import Model, stable_id
from lsp_recorder.model.finding_kinds import KINDS, Level
from lsp_recorder.model.findings import Cause, Finding
from lsp_recorder.model.record import Record
from lsp_recorder.model.review import Review
from lsp_recorder.model.steps import Dismissal
from lsp_recorder.record.notes.read import records_of
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.review.evidence import dismiss_known
from lsp_recorder.review.subject import Subject
from lsp_recorder.store.user_cache import UserCache, user_cache

_FOLDER, _KEPT = "branches", 200
_LATEST = ":latest"  # for the last review of any branch. No branch has a colon in its name.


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
    in_brief: str | None = None


class _Last(Model):
    commits: list[str]
    branch: str | None = None  # if the review named one
    findings: list[_Kept]
    is_complete: bool = False  # a server was asked, and left no gap


def keep_for_branch(subject: Subject, review: Review) -> None:
    """A review that names no branch is the current one's, if that has its commits."""
    workspace, branch = subject.workspace, subject.record.branch
    if not branch and not workspace.repo.is_ancestor(subject.tip, "HEAD"):
        return
    findings = review.record.findings
    kept = [_Kept.model_validate(dict(each) | {"kind": each.kind.name}) for each in findings]
    commits = [info.id for info, _ in subject.parts]
    is_complete = bool(review.searched) and not review.gaps
    last = _Last(commits=commits, branch=branch, findings=kept, is_complete=is_complete)
    names = [_name(workspace, branch), _name(workspace, _LATEST)]
    UserCache(_FOLDER, _KEPT).write(dict.fromkeys(names, last.model_dump_json().encode()))


def last_findings(workspace: Workspace) -> list[Finding]:
    """Those that are in files and not dismissed. Their lines are those of their `commit`."""
    standing = _standing(workspace, _read(workspace))
    return [each for each in standing if each.path and not each.weak]


def last_reviewed_with(workspace: Workspace, names: list[str]) -> Subject | None:
    """What was last reviewed on this branch or ahead of it, if it had all these ids or places."""
    reviews = [_read(workspace)]
    latest = _read(workspace, _LATEST)
    if latest.commits and workspace.repo.is_ancestor("HEAD", latest.commits[-1]):
        reviews.append(latest)

    for last in reviews:
        findings = _findings_of(last)
        if all(any(f.is_at(name) or f.id.startswith(name) for f in findings) for name in names):
            subject = Subject.of_commits(workspace, last.commits)
            subject.record.branch = last.branch
            return subject
    return None


def add_last_review(subject: Subject, record: Record) -> bool:
    """Add what the server found, if it was of these very commits. Gives whether that is all."""
    last = _read(subject.workspace, record.branch)
    if last.commits != [info.id for info, _ in subject.parts]:
        return False
    found = {each.id: each for each in record.findings}
    for each in _findings_of(last):
        is_refuted = each.claim and each.level == "problem"
        if each.kind.needs_server or is_refuted:
            found[each.id] = each
    record.findings = list(found.values())
    dismiss_known(record)
    return last.is_complete


def _read(workspace: Workspace, branch: str | None = None) -> _Last:
    """That branch's or the current one's, while it still has the reviewed commits."""
    with suppress(ValidationError):
        last = _Last.model_validate_json(UserCache(_FOLDER, _KEPT).read(_name(workspace, branch)))
        if workspace.repo.is_ancestor(last.commits[-1], last.branch or "HEAD"):
            return last
    return _Last(commits=[], findings=[])


def _findings_of(last: _Last) -> list[Finding]:
    known = (each for each in last.findings if each.kind in KINDS)
    fields = (dict(each) | {"kind": KINDS[each.kind], "commit": last.commits[-1]} for each in known)
    return list(map(Finding.model_validate, fields))


def _standing(workspace: Workspace, last: _Last) -> list[Finding]:
    records = records_of(workspace, last.commits) if last.commits else []
    dismissed = {step.finding for record in records for step in record.of(Dismissal)}
    return [each for each in _findings_of(last) if each.id not in dismissed]


def folder_of_reviews() -> Path:
    """It changes with each review."""
    return user_cache() / _FOLDER


def _name(workspace: Workspace, branch: str | None) -> str:
    """With no branch checked out, the worktree stands for one."""
    repo = workspace.repo
    return stable_id(str(workspace.store.path), branch or branch_of(repo, "..HEAD") or repo.root)
