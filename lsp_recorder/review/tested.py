"""Whether tests ran on the code that a record ends with."""

from itertools import takewhile

from lsp_recorder.model.record import Checked, Record, TestState
from lsp_recorder.model.steps import Check, Gate
from lsp_recorder.review.proof import Failures
from lsp_recorder.review.runs_and_edits import Runs, changes_code


def how_checked(record: Record, runs: Runs, failures: Failures) -> Checked:
    checked = Checked(other_failures=list(failures.others))
    counted = [
        check for check in failures.others if runs.is_current(check) and _counts_failures(check)
    ]
    if counted or any(check.outcome_of("test") == "failed" for check in failures.proven):
        checked.tests = "failed"
        checked.other_failures = [check for check in failures.others if check not in counted]
        return checked

    current = list(takewhile(runs.is_current, reversed(runs.tests())))
    passed = [check for check in current if check.outcome_of("test") == "ok"]
    gates = record.of(Gate)
    if passed:
        checked.tests, checked.scope = _extent_of(passed)
    elif gates and not any(gate.exit_code for gate in gates):
        checked.tests = "gates"
    elif current:
        checked.tests = "no pass" if current[0].outcome == "failed" else "no result"
    else:
        checked.tests = _without_a_current_run(record, runs)
    return checked


def _counts_failures(check: Check) -> bool:
    """Whether tests ran and failed. Files that could not be loaded are counted as failures too."""
    return check.has_failing_test or bool(check.failed and not check.failing)


def _without_a_current_run(record: Record, runs: Runs) -> TestState:
    tests = runs.tests()
    last = tests[-1] if tests else None
    edited = [tool.time for tool, _ in runs.changed_since(last).values()]
    has_code = bool(edited) or changes_code(record)
    if not has_code and not last:
        return "no code"
    if any(not step.after_commit for step, _ in runs.unread_after(max(edited, default=0))):
        return "unread"
    return "outdated" if last else "none"


def _extent_of(passed: list[Check]) -> tuple[TestState, list[str]]:
    whole = [check for check in passed if not check.filter]
    scope = list(dict.fromkeys(path for check in whole for path in check.scope))
    if "" in scope:
        return "passed", []
    return "some passed", [path for path in scope if "::" not in path]
