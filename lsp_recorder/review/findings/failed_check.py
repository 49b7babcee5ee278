"""A check whose last run before the commit failed."""

from collections.abc import Iterator

from lsp_recorder.model.finding_kinds import FAILED_CHECK
from lsp_recorder.model.findings import Finding
from lsp_recorder.review.check_words import describe_check
from lsp_recorder.review.runs_and_edits import Runs


def failed_checks(runs: Runs) -> Iterator[Finding]:
    for check in runs.failures():
        yield Finding(
            id=FAILED_CHECK.id_of(check.id),
            kind=FAILED_CHECK,
            level="problem",
            commit=check.commit,
            message=f"the last run of {describe_check(check)}",
        )
