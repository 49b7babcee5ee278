"""What each commit's last review in this clone came to, for `log`. It holds no text."""

from dataclasses import dataclass

from pydantic import ValidationError

from lsp_recorder.model.base import Model, stable_id
from lsp_recorder.model.finding_kinds import Level
from lsp_recorder.model.findings import Finding
from lsp_recorder.model.record import Record
from lsp_recorder.model.review import Review
from lsp_recorder.model.steps import Check, Dismissal, Statement, Tool
from lsp_recorder.review.origins import Origins
from lsp_recorder.review.subject import Subject
from lsp_recorder.store.store import Store
from lsp_recorder.store.user_cache import UserCache

_KEPT = 2000
_RULES = 4  # raise it when a review of the same commit can come to other findings


class _Past(Model):
    findings: dict[str, tuple[Level, str]]  # by id: its level, and what it shares with others
    is_complete: bool
    range_end: str | None = None


@dataclass
class Standing:
    problems: int
    blind_spots: int
    has_a_failure: bool  # also one that is no finding
    is_reviewed: bool = False
    is_complete: bool = False
    range_end: str | None = None  # if it was reviewed only as a part of a range


def remember(subject: Subject, review: Review) -> None:
    """Of a range, each commit that has no review of its own gets the findings that it caused."""
    store, is_a_range = subject.workspace.store, len(subject.parts) > 1
    by_commit = _by_commit(subject, review.record.findings)
    contents = {}
    for info, record in subject.parts:
        own = _read(store, record)
        if is_a_range and own and not own.range_end:
            continue
        past = _Past(findings=_counted(by_commit[info.id]), is_complete=not review.gaps)
        past.range_end = subject.tip if is_a_range else None
        contents[_name(store, record)] = past.model_dump_json().encode()
    UserCache("reviews", _KEPT).write(contents)


def _by_commit(subject: Subject, findings: list[Finding]) -> dict[str, list[Finding]]:
    """Of a range, the record's own findings are left out: each commit's record gives its own."""
    if len(subject.parts) == 1:
        return {subject.tip: findings}

    by_commit: dict[str, list[Finding]] = {info.id: [] for info, _ in subject.parts}
    origins = Origins(subject)
    for finding in findings:
        if (finding.path or finding.cause) and not finding.kind.is_of_the_record:
            by_commit[origins.commit_of(finding)].append(finding)
    return by_commit


def standing_of(store: Store, record: Record) -> Standing:
    """Of one commit's judged record. With no review, its own findings are all that we know."""
    past = _read(store, record)
    findings = _counted(record.findings) | (past.findings if past else {})
    dismissed = {step.finding for step in record.of(Dismissal)}
    causes = [entry for name, entry in findings.items() if name not in dismissed]
    problems = {cause for level, cause in causes if level == "problem"}
    blind_spots = {cause for level, cause in causes if level == "blind-spot"} - problems

    has_a_failure = record.checked.tests == "failed" or bool(record.checked.other_failures)
    standing = Standing(len(problems), len(blind_spots), has_a_failure)
    if past:
        standing.is_reviewed, standing.is_complete = True, past.is_complete
        standing.range_end = past.range_end
    return standing


def _counted(findings: list[Finding]) -> dict[str, tuple[Level, str]]:
    standing = [each for each in findings if each.stands]
    return {each.id: (each.level, stable_id(str(each.cause or each.id))) for each in standing}


def _read(store: Store, record: Record) -> _Past | None:
    try:
        return _Past.model_validate_json(UserCache("reviews", _KEPT).read(_name(store, record)))
    except ValidationError:
        return None


def _name(store: Store, record: Record) -> str:
    """Once the commit has other steps, as after a sync, its review would be another."""
    steps = sorted(step.id for step in record.steps if isinstance(step, Tool | Check | Statement))
    return f"{record.commits[0].id}-{stable_id(str(store.path), _RULES, steps)}"
