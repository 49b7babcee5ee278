"""One run's result, as its output tells it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

_ESCAPES = re.compile(r"\x1b\[[0-9;]{0,30}[A-Za-z]")
_LONGEST_LINE = 400
# What mise, turbo, pnpm and docker compose put before each line of a task's output
_PREFIX = re.compile(
    r"^(?:\[[\w:.-]+\] |[@\w/.-]+[: ](?:test|lint|build|typecheck|check)[\w:-]*: |[\w-]+-\d+ +\| )",
    re.M,
)


@dataclass
class Tally:
    """A count that the tool did not print is None."""

    passed: int | None = None
    failed: int | None = None
    skipped: int | None = None
    failing: list[str] = field(default_factory=list)
    failed_in: list[str] = field(default_factory=list)  # files or packages, as the tool names them
    broken: bool = False  # it failed, whatever the counts are
    fine: bool = False  # it said so, without counts
    in_pieces: bool = False  # its last line is no total, as when each package has a result

    @property
    def is_bad(self) -> bool:
        return bool(self.failed or self.broken)

    @property
    def is_good(self) -> bool:
        return bool(self.passed or self.fine) and not self.is_bad


Reader = Callable[[str], Iterator[Tally]]


def clean(output: str) -> str:
    return "\n".join(line[:_LONGEST_LINE].rstrip() for line in _ESCAPES.sub("", output).split("\n"))


def without_prefixes(output: str) -> str:
    return _PREFIX.sub("", output)


def added(tallies: list[Tally]) -> Tally:
    whole = Tally()
    for tally in tallies:
        whole.passed = _plus(whole.passed, tally.passed)
        whole.failed = _plus(whole.failed, tally.failed)
        whole.skipped = _plus(whole.skipped, tally.skipped)
        whole.failing += tally.failing
        whole.failed_in += tally.failed_in
        whole.broken |= tally.broken
        whole.fine |= tally.fine
        whole.in_pieces |= tally.in_pieces

    # A tool that passed without counting must not leave another's zero to read as "no tests".
    if whole.passed == 0 and any(tally.fine and tally.passed is None for tally in tallies):
        whole.passed = None
    return whole


def _plus(total: int | None, count: int | None) -> int | None:
    return total if count is None else (total or 0) + count
