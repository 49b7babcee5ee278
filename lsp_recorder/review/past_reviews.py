"""What each commit's last review in this clone came to, for `log`. It holds no text."""

from dataclasses import dataclass

from pydantic import ValidationError

from lsp_recorder.model.base import Model, stable_id
from lsp_recorder.model.finding_kinds import Level
from lsp_recorder.model.findings import Finding
from lsp_recorder.model.record import Record
from lsp_recorder.model.review import Review
from lsp_recorder.model.steps import Dismissal
from lsp_recorder.review.subject import Subject
from lsp_recorder.store.store import Store
from lsp_recorder.store.user_cache import UserCache

_KEPT = 2000


class _Past(Model):
    findings: dict[str, tuple[Level, str]]  # by id: its level, and what it shares with others
    is_complete: bool
    range_end: str | None = None


@dataclass
class Standing:
    problems: int
    blind_spots: int
    is_reviewed: bool = False
    is_complete: bool = False
    range_end: str | None = None  # if it was reviewed only as a part of a range


def remember(subject: Subject, review: Review) -> None:
    """A range's result stands for each of its commits that has no review of its own."""
    store, findings = subject.workspace.store, _counted(review.record.findings)
    range_end = subject.tip if len(subject.parts) > 1 else None
    contents = {}
    for _, record in subject.parts:
        own = _read(store, record)
        if range_end and own and not own.range_end:
            continue
        past = _Past(findings=findings, is_complete=not review.gaps, range_end=range_end)
        contents[_name(store, record)] = past.model_dump_json().encode()
    UserCache("reviews", _KEPT).write(contents)


def standing_of(store: Store, record: Record) -> Standing:
    """Of one commit's judged record. With no review, its own findings are all that we know."""
    past = _read(store, record)
    findings = past.findings if past else _counted(record.findings)
    dismissed = {step.finding for step in record.of(Dismissal)}
    causes = [entry for name, entry in findings.items() if name not in dismissed]
    problems = {cause for level, cause in causes if level == "problem"}
    blind_spots = {cause for level, cause in causes if level == "blind-spot"} - problems

    standing = Standing(len(problems), len(blind_spots))
    if past:
        standing.is_reviewed, standing.is_complete = True, past.is_complete
        standing.range_end = past.range_end
    return standing


def _counted(findings: list[Finding]) -> dict[str, tuple[Level, str]]:
    standing = [each for each in findings if not each.dismissed and not each.weak]
    return {each.id: (each.level, stable_id(each.cause or each.id)) for each in standing}


def _read(store: Store, record: Record) -> _Past | None:
    try:
        return _Past.model_validate_json(UserCache("reviews", _KEPT).read(_name(store, record)))
    except ValidationError:
        return None


def _name(store: Store, record: Record) -> str:
    """Once the commit has other sessions, as after a sync, its review would be another."""
    sessions = sorted(session.id for session in record.sessions)
    return f"{record.commits[0].id}-{stable_id(str(store.path), sessions)}"
