"""Findings as a reviewer meets them: one entry for each cause, and each place in it once."""

from collections import Counter
from dataclasses import dataclass, field

from lsp_recorder.languages.file_kinds import is_testable
from lsp_recorder.languages.registry import language_of
from lsp_recorder.model.findings import Finding
from lsp_recorder.model.record import Record

_OF_WHOLE_FILES = ("untested-edit", "unread-change", "unexplained-file")
_OF_THE_CAUSE = ("blind-edit", "unsupported-claim")
UNKNOWN_CAUSE = "New errors"

Place = list[Finding]  # all at one line, the gravest first


@dataclass
class Cause:
    title: str | None
    findings: list[Finding] = field(default_factory=list)  # the gravest first
    places: list[Place] = field(default_factory=list)
    remarks: list[Finding] = field(default_factory=list)  # those with no line of their own

    @property
    def first(self) -> Finding:
        return self.findings[0]

    @property
    def is_of_whole_files(self) -> bool:
        return self.first.kind in _OF_WHOLE_FILES


def causes_of(record: Record, findings: list[Finding]) -> list[Cause]:
    """The most important first, and so are the places in each."""
    causes: dict[str, Cause] = {}
    places: dict[object, tuple[Cause, Place]] = {}
    for finding in sorted(findings, key=lambda finding: finding.rank):
        title = _title_of(finding)
        cause = causes.get(title or finding.id) or Cause(title)
        if not finding.path or finding.kind in _OF_THE_CAUSE:
            cause.remarks.append(finding)
        else:
            key = finding.id if finding.kind in _OF_WHOLE_FILES else (finding.path, finding.line)
            cause, place = places.setdefault(key, (cause, []))
            if not place:
                cause.places.append(place)
            place.append(finding)

        if not cause.findings:
            causes[title or finding.id] = cause
        cause.findings.append(finding)

    sizes = _lines_changed(record)
    for cause in causes.values():
        _put_in_order(cause, sizes)
    return sorted(causes.values(), key=_importance)


def _title_of(finding: Finding) -> str | None:
    has_no_cause = finding.cause == f"{UNKNOWN_CAUSE} in {finding.path}"
    return UNKNOWN_CAUSE if has_no_cause else finding.cause


def _put_in_order(cause: Cause, sizes: Counter[str]) -> None:
    """Code comes before tests, and each file's first place before any file's second."""
    turns: Counter[str] = Counter()
    ranks = {}
    for first, *_ in cause.places:
        path = first.path or ""
        turns[path] += 1
        size = sizes[path] if cause.is_of_whole_files else 0
        ranks[first.id] = (first.level != "problem", turns[path], _is_in_a_test(first), -size)
    cause.places.sort(key=lambda place: ranks[place[0].id])


def _importance(cause: Cause) -> tuple[object, ...]:
    in_code = sum(not _is_in_a_test(place[0]) for place in cause.places)
    return cause.first.rank, -in_code, -len(cause.places)


def _is_in_a_test(finding: Finding) -> bool:
    return language_of(finding.path or "").is_test_file(finding.path or "")


def _lines_changed(record: Record) -> Counter[str]:
    sizes: Counter[str] = Counter()
    for commit in record.commits:
        for file in commit.files:
            sizes[file.path] += (file.added or 0) + (file.removed or 0)
    return sizes


def file_rank(path: str, lines_changed: int) -> tuple[bool, bool, int]:
    """Code comes first, then tests, then the rest; the largest change first in each."""
    return not is_testable(path), language_of(path).is_test_file(path), -lines_changed
