"""Findings as a reviewer meets them: one entry for each cause, and each place in it once."""

from collections import Counter
from dataclasses import dataclass, field

from lsp_recorder.languages.file_kinds import is_testable
from lsp_recorder.languages.registry import language_of
from lsp_recorder.model.findings import Cause, Finding
from lsp_recorder.model.record import Record

_UNKNOWN_CAUSES = {
    "problem": Cause("New errors", is_known=False),
    "blind-spot": Cause(
        "New type errors, by a checker that the project may not use", is_known=False
    ),
}

Place = list[Finding]  # all at one line, the gravest first


@dataclass
class Group:
    cause: Cause | None
    findings: list[Finding] = field(default_factory=list)  # the gravest first
    places: list[Place] = field(default_factory=list)
    remarks: list[Finding] = field(default_factory=list)  # those with no line of their own

    @property
    def first(self) -> Finding:
        return self.findings[0]

    @property
    def broken(self) -> list[Place]:
        return list(filter(is_broken, self.places))

    @property
    def is_of_whole_files(self) -> bool:
        return self.first.kind.about == "file"


def is_unseen(place: Place) -> bool:
    return any(finding.kind.is_unseen_use for finding in place)


def is_broken(place: Place) -> bool:
    return place[0].level == "problem" and place[0].kind.breaks_a_line


def lines_in(places: list[Place]) -> int:
    return sum(1 + max(len(finding.other_lines) for finding in place) for place in places)


def standing_groups(record: Record) -> list[Group]:
    """Those that the default screen shows."""
    return groups_of(record, [each for each in record.findings if each.stands])


def groups_of(record: Record, findings: list[Finding]) -> list[Group]:
    """The most important first, and so are the places in each."""
    groups: dict[Cause | str, Group] = {}
    places: dict[object, tuple[Group, Place]] = {}
    for finding in sorted(findings, key=lambda finding: finding.rank):
        cause = finding.cause
        if cause and not cause.is_known:
            cause = _UNKNOWN_CAUSES[finding.level]
        group = groups.get(cause or finding.id) or Group(cause)
        if not finding.path or finding.kind.about == "cause":
            group.remarks.append(finding)
        else:
            key = finding.id if finding.kind.about == "file" else (finding.path, finding.line)
            group, place = places.setdefault(key, (group, []))
            if not place:
                group.places.append(place)
            place.append(finding)

        if not group.findings:
            groups[cause or finding.id] = group
        group.findings.append(finding)

    sizes = _lines_changed(record)
    for group in groups.values():
        _put_in_order(group, sizes)
    return sorted(groups.values(), key=_importance)


def _put_in_order(group: Group, sizes: Counter[str]) -> None:
    """Unseen comes before seen, each file's first place before any second, code before tests."""
    turns: Counter[str] = Counter()
    ranks = {}
    for place in group.places:
        first, path = place[0], place[0].path or ""
        turns[path] += 1
        size = sizes[path] if group.is_of_whole_files else 0
        gravity = (first.level != "problem", not is_unseen(place))
        ranks[first.id] = (*gravity, turns[path], _is_in_a_test(first), -size)
    group.places.sort(key=lambda place: ranks[place[0].id])


def _importance(group: Group) -> tuple[object, ...]:
    in_code = sum(not _is_in_a_test(place[0]) for place in group.places)
    return group.first.rank, -in_code, -len(group.places)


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
