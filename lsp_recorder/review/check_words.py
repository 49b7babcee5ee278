"""A check in one phrase, for findings and reports alike."""

from lsp_recorder.model.phrases import first_few
from lsp_recorder.model.steps import Check

_RESULTS = {
    "ok": "passed",
    "failed": "failed",
    "unknown": "has no known result",
    "hidden": "has no known result",
    "timeout": "timed out",
    "background": "went to the background",
    "not-found": "could not start",
    "no-tests": "ran no test",
}


def describe_check(check: Check) -> str:
    """Such as "pytest tests failed: 1 failed, 4 passed (test_cart.py::test_empty)"."""
    label = " ".join(filter(None, [check.name, *check.scope[:2], check.filter]))
    words = f"{label} {_RESULTS[check.reason or check.outcome]}"
    if check.outcome == "failed" and check.outcome_of("test") == "ok":
        failed = [part.tool for part in check.parts if part.outcome == "failed"]
        return f"{words} in {first_few(failed, 2)}" if failed else f"{words} after its tests passed"

    counts = {"failed": check.failed, "passed": check.passed, "skipped": check.skipped}
    if tally := [f"{count} {word}" for word, count in counts.items() if count]:
        words += f": {', '.join(tally)}"
    if check.failing and check.failing != check.scope[:2]:
        words += f" ({first_few(check.failing, 3)})"
    return words
