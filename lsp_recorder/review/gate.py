"""Whether a review passes `--fail-on`."""

from lsp_recorder.model.findings import NEED_A_SERVER
from lsp_recorder.model.review import Review

PASSED, FAILED, UNDECIDED = 0, 1, 2
_NEED_A_RECORD = {"unseen-caller", "blind-edit", "unseen-impact", "unread-change"}


def gate_of(review: Review, kinds: set[str]) -> tuple[int, str]:
    """The exit status, with the reason."""
    standing: set[str] = {found.kind for found in review.record.findings if not found.dismissed}
    if not kinds:
        return PASSED, "No gate is set."
    if failed := kinds & standing:
        return FAILED, f"Failed on: {', '.join(sorted(failed))}."
    if review.was_cut_short and kinds & set(NEED_A_SERVER):
        return UNDECIDED, "The gate cannot pass: the search was cut short."
    if kinds & _NEED_A_RECORD and "no-record" in standing:
        return UNDECIDED, "The gate cannot pass: an agent's commit has no record."
    if review.not_searched:
        return PASSED, "The gate passed, on what could be searched."
    return PASSED, "The gate passed."
