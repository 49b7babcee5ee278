"""What a review or a replay comes to."""

from dataclasses import dataclass, field
from typing import Literal

from lsp_recorder.model.base import Model
from lsp_recorder.model.record import Record

_NO_RECORD = "what an agent saw: there is no record here (see `lsp-recorder sync --fetch`)"


class Caller(Model):
    path: str
    line: int
    kind: str
    state: Literal["changed", "seen", "unseen", "not recorded"]
    ways: list[str] = []  # in which it was seen: "read", "search", "lookup"
    broken: bool = False  # it has a new error
    no_longer_fits: bool = False  # by that error, or by its arguments
    affected: bool = False  # it may no longer fit, or relies on something that changed


class ChangedSymbol(Model):
    name: str
    path: str
    line: int
    change: str
    of_behaviour: bool = False  # every use still fits
    callers: list[Caller] = []


@dataclass
class Review:
    record: Record  # with the findings
    symbols: list[ChangedSymbol] = field(default_factory=list)
    searched: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)  # in the search itself
    gaps_in_brief: list[str] = field(default_factory=list)  # for the verdict
    seconds: dict[str, float] = field(default_factory=dict)
    was_cut_short: bool = False  # a server that was needed is missing, crashed or ran out of time

    def add_gap(self, brief: str, in_full: str) -> None:
        self.gaps.append(in_full)
        if brief not in self.gaps_in_brief:
            self.gaps_in_brief.append(brief)

    @property
    def not_searched(self) -> list[str]:
        return self.gaps if self.record.has_agent() else [*self.gaps, _NO_RECORD]


class Replayed(Model):
    step: str
    commit: str
    op: str
    symbol: str | None
    path: str | None
    line: int | None
    result: Literal["confirmed", "differs", "consistent", "cannot"] = "cannot"
    reason: str = ""
    doubts: list[Literal["stale", "indexing"]] = []  # that were recorded with a differing answer
    recorded_server: str | None
    replayed_server: str | None = None
