"""A check that failed on the committed code. `review/proof.py` says which those are."""

from collections.abc import Iterator

from lsp_recorder.model.finding_kinds import FAILED_CHECK
from lsp_recorder.model.findings import Finding
from lsp_recorder.model.phrases import clipped, counted, first_few
from lsp_recorder.model.steps import Check
from lsp_recorder.review.check_words import describe_check
from lsp_recorder.review.proof import Failures

_LONGEST_NAME = 60


def failed_checks(failures: Failures) -> Iterator[Finding]:
    for check in failures.proven:
        message = f"the last run of {describe_check(check)}"
        if not check.has_failing_test:
            message += f", and points to {first_few(failures.own_files_in(check), 3)}"
        yield Finding(
            id=FAILED_CHECK.id_of(check.id),
            kind=FAILED_CHECK,
            level="problem",
            commit=check.commit,
            message=message,
            step=check.id,
            headline=_headline(check),
        )


def _headline(check: Check) -> str:
    if tests := check.failing_tests():
        name = clipped(tests[0].rpartition("::")[2], _LONGEST_NAME)
        others = f" and {counted(len(tests) - 1, 'more test')}" if tests[1:] else ""
        return f"`{name}`{others} failed on this code"
    return f"`{check.name}` failed on this code"
