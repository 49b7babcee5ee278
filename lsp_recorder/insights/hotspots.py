"""By week, the files where calls fail and where edits bring errors."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise
from typing import Literal

from lsp_recorder.insights.index import Index
from lsp_recorder.insights.names import Names
from lsp_recorder.model.base import Model
from lsp_recorder.model.steps import Activity

_COUNTS = ("calls", "failed", "unknown", "edits", "new_errors")
_STEADY = 0.05  # a rate that moves by less has not moved


class Hotspot(Model):
    week: str  # its Monday, in UTC
    file: str | None  # None for the calls that named no file
    calls: int
    failed: int
    unknown: int
    rate: float | None  # of the calls whose outcome is known
    previous_rate: float | None  # in the week before
    trend: Literal["up", "down", "steady"] | None
    how: dict[str, int]  # by kind of tool and code
    edits: int
    new_errors: int


def week_of(time: float) -> date:
    day = datetime.fromtimestamp(time, UTC).date()
    return day - timedelta(day.weekday())


def work_rows(entry: Activity) -> Iterator[tuple[object, ...]]:
    """One row a file, and one for the rest of the calls."""
    how: dict[str | None, list[str]] = defaultdict(list)
    listed = {work.file for work in entry.files}
    for failure in entry.failures:
        how[failure.file if failure.file in listed else None].append(
            f"{failure.tool} {failure.code}"
        )
    rows = {w.file: (w.calls, w.failed, w.unknown, w.edits, w.new_errors) for w in entry.files}
    totals = (entry.calls, entry.failed, entry.unknown)
    rest = [max(total - sum(row[n] for row in rows.values()), 0) for n, total in enumerate(totals)]
    week = week_of(entry.time).isoformat()
    for path, counts in [*rows.items(), (None, (*rest, 0, 0))]:
        yield entry.id, week, path, entry.time, *counts, json.dumps(how[path])[1:-1] or None


def hotspots(index: Index, names: Names, now: float, weeks: int, limit: int) -> list[Hotspot]:
    """The latest week first. Each has its worst files, then the calls that named none."""
    mondays = [(week_of(now) - timedelta(weeks=n)).isoformat() for n in range(weeks + 1)]
    read = [_Week(index, names, monday) for monday in mondays]

    found = []
    for week, before in pairwise(read):
        found += [week.hotspot(path, before) for path in week.worst(limit)]
    return found


class _Week:
    """The counts of each file, under its present name. None stands for calls that named no file."""

    def __init__(self, index: Index, names: Names, monday: str) -> None:
        self._monday = monday
        self._counts: dict[str | None, Counter[str]] = defaultdict(Counter)
        self._how: dict[str | None, Counter[str]] = defaultdict(Counter)

        sums = ", ".join(f"sum({name})" for name in _COUNTS)
        query = f"select path, min(time), group_concat(how), {sums} from work where week = ?"
        for path, time, codes, *numbers in index.rows(f"{query} group by path", monday):
            name = path and names.today(path, time)
            self._counts[name].update(dict(zip(_COUNTS, numbers, strict=True)))
            if codes:
                self._how[name].update(json.loads(f"[{codes}]"))

    def worst(self, limit: int) -> list[str | None]:
        ranked = []
        for path, counts in self._counts.items():
            trouble = counts["failed"] + counts["new_errors"]
            if path and trouble:
                ranked.append((-trouble, path))

        worst: list[str | None] = [path for _, path in sorted(ranked)[:limit]]
        if self._counts[None]["failed"] or self._counts[None]["unknown"]:
            worst.append(None)
        return worst

    def hotspot(self, path: str | None, before: "_Week") -> Hotspot:
        rate, previous = _rate(self._counts[path]), _rate(before._counts.get(path, Counter()))
        return Hotspot(
            week=self._monday,
            file=path,
            rate=rate,
            previous_rate=previous,
            trend=None if rate is None or previous is None else _trend(rate - previous),
            how=dict(self._how[path].most_common()),
            **self._counts[path],
        )


def _rate(counts: Counter[str]) -> float | None:
    known = counts["calls"] - counts["unknown"]
    return round(min(counts["failed"] / known, 1), 3) if known > 0 else None


def _trend(change: float) -> Literal["up", "down", "steady"]:
    return "steady" if abs(change) < _STEADY else "up" if change > 0 else "down"
