"""What a review or a replay comes to."""

from dataclasses import dataclass, field
from typing import Literal

from lsp_recorder.model.base import Model
from lsp_recorder.model.findings import NEED_A_SERVER
from lsp_recorder.model.record import Record


class Caller(Model):
    path: str
    line: int
    kind: str
    # "changed", "unseen", "not recorded", or how it was seen: "read", "search", "lookup"
    state: str
    broken: bool = False


class ChangedSymbol(Model):
    name: str
    path: str
    line: int
    change: str
    callers: list[Caller] = []


@dataclass
class Review:
    record: Record  # with the findings
    symbols: list[ChangedSymbol] = field(default_factory=list)
    searched: list[str] = field(default_factory=list)
    not_searched: list[str] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=dict)
    was_cut_short: bool = False  # a server that was needed is missing, crashed or ran out of time

    def gate(self, kinds: set[str]) -> tuple[int, str]:
        """The exit status for `--fail-on`, with the reason."""
        found = {f.kind for f in self.record.findings if f.kind in kinds and not f.dismissed}
        if found:
            return 1, f"Failed on: {', '.join(sorted(found))}."
        if self.was_cut_short and kinds & set(NEED_A_SERVER):
            return 2, "The gate cannot pass: the search was cut short."
        if kinds & {"unseen-caller", "blind-edit"} and any(
            f.kind == "no-record" and not f.dismissed for f in self.record.findings
        ):
            return 2, "The gate cannot pass: an agent's commit has no record."
        if kinds and self.not_searched:
            return 0, "The gate passed, on what could be searched."
        return 0, "The gate passed." if kinds else "No gate is set."


class Replayed(Model):
    step: str
    commit: str
    op: str
    symbol: str | None
    path: str | None
    line: int | None
    result: Literal["confirmed", "differs", "consistent", "cannot"] = "cannot"
    reason: str = ""
    recorded_server: str | None
    replayed_server: str | None = None
