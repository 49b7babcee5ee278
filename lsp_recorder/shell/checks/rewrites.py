"""Whether commands could have changed files that they do not name."""

import re
from dataclasses import dataclass

from lsp_recorder.shell.checks.recognise import OwnChecks, recognise
from lsp_recorder.shell.checks.tools import (
    is_of_formatting,
    runs_nothing,
    tool_of,
    without_launchers,
)
from lsp_recorder.shell.syntax import Pipeline, Script, Simple
from lsp_recorder.shell.writes import writes_in

_FIXES = re.compile(r"(?i)\b(?:fix|write|update\w*|pre-commit)\b")
_ONLY_CHECKS = re.compile(r"check|--diff|--dry|\s-l\b(?!.*\s-w\b)")


@dataclass
class Rewrites:
    formats: bool = False
    anything: bool = False  # beyond layout


def rewrites_in(pipelines: list[Pipeline], own: OwnChecks) -> Rewrites:
    """A check changes nothing, unless it is asked to fix what it finds."""
    found = Rewrites()
    for simple in (simple for pipeline in pipelines for simple in pipeline):
        is_of_history = simple.program in ("git", "gh", "jj")
        if is_of_history or not writes_in(Script([[simple]], "", True)).anything:
            continue
        words = " ".join(simple.argv)
        if is_of_formatting(without_launchers(simple.argv)[0]):
            found.formats |= not _ONLY_CHECKS.search(words)
        elif _fixes(simple, own):
            found.anything = True
    return found


def _fixes(simple: Simple, own: OwnChecks) -> bool:
    argv, _ = without_launchers(simple.argv)
    if argv and tool_of(argv) and runs_nothing(argv):
        return False
    uses = recognise(simple, own).uses
    words = [*simple.argv, *(word for use in uses for word in use.arguments)]
    are_tests = all(use.tool.category == "test" for use in uses)
    return not uses or (not are_tests and bool(_FIXES.search(" ".join(words))))
