"""A check that failed on the committed code. `review/proof.py` says which those are."""

from collections.abc import Iterator

from lsp_recorder.model.finding_kinds import FAILED_CHECK
from lsp_recorder.model.findings import Finding
from lsp_recorder.model.phrases import first_few
from lsp_recorder.review.check_words import describe_check
from lsp_recorder.review.proof import Failures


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
        )
