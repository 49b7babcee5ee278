"""A check in one phrase, for findings and reports alike."""

from lsp_recorder.model.phrases import counted, first_few
from lsp_recorder.model.steps import Check

_PATHS, _NOT_RUN = 8, 6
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


def label_of(check: Check) -> str:
    """Its command, as far as it chose what to run."""
    paths = [*check.scope[:_PATHS], *["…"] * (len(check.scope) > _PATHS)]
    return " ".join(filter(None, [check.name, *paths, check.filter]))


def result_of(check: Check) -> str:
    return _RESULTS[check.reason or check.outcome]


def describe_check(check: Check) -> str:
    """Such as "pytest tests failed: 1 failed, 4 passed (test_cart.py::test_empty)"."""
    words = f"{label_of(check)} {result_of(check)}"
    if check.outcome == "failed" and check.outcome_of("test") == "ok":
        failed = [part.tool for part in check.parts if part.outcome == "failed"]
        return f"{words} in {first_few(failed, 2)}" if failed else f"{words} after its tests passed"

    words += _counts_of(check)
    if check.failing and check.failing != check.scope:
        words += f" ({first_few(check.failing, 3)})"
    return words


def _counts_of(check: Check) -> str:
    if check.outcome == "ok" and check.passed and not (check.failed or check.skipped):
        return f" ({counted(check.passed, 'test')})"

    counts = {"failed": check.failed, "passed": check.passed, "skipped": check.skipped}
    tally = ", ".join(f"{count} {word}" for word, count in counts.items() if count)
    if not tally:
        return ""
    return f", though it printed {tally}" if check.outcome == "unknown" else f": {tally}"


def not_run_words(names: list[str]) -> str:
    listed = first_few([f"`{name}`" for name in names], _NOT_RUN)
    them = "it" if len(names) == 1 else "them"
    return (
        f"The project's CI or pre-commit runs {listed}. "
        f"We did not see the agent run {them} on this code."
    )
