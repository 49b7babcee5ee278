"""Whether tests ran on the code that a record ends with."""

from dataclasses import dataclass, field
from itertools import takewhile
from typing import Literal

from lsp_recorder.languages.file_kinds import is_testable
from lsp_recorder.model.record import Record
from lsp_recorder.model.steps import Check, Gate
from lsp_recorder.review.runs_and_edits import Runs

State = Literal[
    "passed", "some passed", "failed", "outdated", "no result", "unread", "none", "no code", "gates"
]


@dataclass
class Tested:
    state: State
    scope: list[str] = field(default_factory=list)  # the paths, if only their tests ran

    @property
    def is_reassuring(self) -> bool:
        return self.state in ("passed", "some passed", "gates", "no code")


def how_tested(record: Record) -> Tested:
    runs = Runs(record)
    if any(check.outcome_of("test") == "failed" for check in runs.failures()):
        return Tested("failed")

    newest_first = reversed(runs.tests())
    current = list(takewhile(lambda check: _is_current(record, runs, check), newest_first))
    if passed := [check for check in current if check.outcome_of("test") == "ok"]:
        return _extent_of(passed)
    gates = record.of(Gate)
    if gates and not any(gate.exit_code for gate in gates):
        return Tested("gates")
    if current:
        return Tested("no result")
    return _without_a_current_run(record, runs)


def _without_a_current_run(record: Record, runs: Runs) -> Tested:
    tests = runs.tests()
    last = tests[-1] if tests else None
    edited = [tool.time for tool, _ in runs.changed_since(last).values()]
    if any(not step.after_commit for step, _ in runs.unread_after(max(edited, default=0))):
        return Tested("unread")
    if last:
        return Tested("outdated")
    return Tested("none" if edited or _changes_code([record]) else "no code")


def _is_current(record: Record, runs: Runs, check: Check) -> bool:
    """Nobody has changed code since: not the agent, another hand, or a later commit."""
    if runs.changed_since(check) or any(map(is_testable, check.differs)):
        return False
    later: list[Record] = []
    for part in reversed(record.parts):
        if any(step.id == check.id for step in part.steps):
            return not _changes_code(later)
        later.append(part)
    return True


def _changes_code(records: list[Record]) -> bool:
    commits = [commit for record in records for commit in record.commits]
    return any(is_testable(file.path) for commit in commits for file in commit.files)


def _extent_of(passed: list[Check]) -> Tested:
    whole = [check for check in passed if not check.filter]
    scope = list(dict.fromkeys(path for check in whole for path in check.scope))
    if "" in scope:
        return Tested("passed")
    return Tested("some passed", [path for path in scope if "::" not in path])
