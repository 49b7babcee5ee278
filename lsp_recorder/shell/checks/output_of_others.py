"""Reads the verdicts of linters, type checkers and compilers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from lsp_recorder.shell.checks.places import files_named
from lsp_recorder.shell.checks.tally import Tally

_NEVER = r"(?!)"


@dataclass(frozen=True)
class Judgement:
    bad: str
    good: str = _NEVER
    sign: str = _NEVER  # a line that no other tool prints, to know it by in any command's output

    def read(self, text: str) -> Iterator[Tally]:
        tally = Tally()
        tally.broken = bool(re.search(self.bad, text, re.M))
        tally.fine = bool(re.search(self.good, text, re.M))
        if tally.broken:
            tally.failed_in = files_named(text)
        if tally.broken or tally.fine:
            yield tally

    def is_in(self, text: str) -> bool:
        return bool(re.search(self.sign, text, re.M))


VERDICTS = {
    "mypy": Judgement(
        bad=r"^Found \d+ errors? in \d+ files? \(|^\S+\.pyi?:\d+(?::\d+)?: error: ",
        good=r"^Success: no issues found",
        sign=r"^Found \d+ errors? in \d+ files? \(|^Success: no issues found",
    ),
    "pyright": Judgement(
        bad=r"^[1-9]\d* errors?, \d+ warning|^ +\S+:\d+:\d+ - error: ",
        good=r"^0 errors, \d+ warning",
        sign=r"^\d+ errors?, \d+ warnings?, \d+ (?:information|note)",
    ),
    "ty check": Judgement(bad=r"^error\[[a-z-]+\]", good=r"^All checks passed!"),
    "tsc": Judgement(
        bad=r"\berror TS\d+:|^Found \d+ errors? in (?:\d+ files\.|the same file|\S+:\d+$)",
        sign=r"\berror TS\d+:",
    ),
    "ruff check": Judgement(
        bad=r"^Found \d+ errors?(?:\.$| \(\d+ fixed, [1-9])|^\[\*\] \d+ fixable",
        good=r"^All checks passed!|^Found \d+ errors? \(\d+ fixed, 0 ",
        sign=r"^\[\*\] \d+ fixable with",
    ),
    "ruff format --check": Judgement(
        bad=r"^\d+ files? would be reformatted", good=r"^\d+ files? already formatted"
    ),
    "eslint": Judgement(
        bad=r"^✖ \d+ problems? \([1-9]|^ +\d+:\d+ +error ",
        good=r"^✖ \d+ problems? \(0 errors",
        sign=r"^✖ \d+ problems? \(",
    ),
    "biome check": Judgement(
        bad=r"^Found \d+ errors?\.$|Some \w+ were emitted|Formatter would have printed",
        good=r"^Checked \d+ files? in ",
        sign=r"^Checked \d+ files? in \d",
    ),
    "prettier --check": Judgement(
        bad=r"Code style issues found in",
        good=r"^All matched files use Prettier",
        sign=r"Code style issues found in|^All matched files use Prettier",
    ),
    "golangci-lint": Judgement(
        bad=r"^[1-9]\d* issues:$|^\* [a-z0-9_]+: \d+$|^\S+\.go:\d+:\d+: .* \([a-z0-9_]+\)$",
        good=r"^0 issues\.$",
        sign=r"^\d+ issues[.:]$",
    ),
    "go build": Judgement(bad=r"^(?:vet: )?\S+\.go:\d+:\d+: (?!.* \([a-z0-9_]+\)$)"),
    "cargo build": Judgement(bad=r"^error(?:: could not compile|\[E\d+\])", good=r"^ +Finished "),
    "cargo fmt --check": Judgement(bad=r"^Diff in \S"),
}
