"""Whether a review passes `--fail-on`."""

from lsp_recorder.model.finding_kinds import KINDS, NO_RECORD
from lsp_recorder.model.review import Review

PASSED, FAILED, UNDECIDED = 0, 1, 2


def gate_of(review: Review, kinds: set[str]) -> tuple[int, str]:
    """The exit status, with the reason."""
    standing = {found.kind.name for found in review.record.findings if not found.dismissed}
    if not kinds:
        return PASSED, "No gate is set."
    if failed := kinds & standing:
        return FAILED, f"Failed on: {', '.join(sorted(failed))}."
    if review.was_cut_short and any(KINDS[name].needs_server for name in kinds):
        return (
            UNDECIDED,
            "--fail-on cannot pass: the review is incomplete. It says what is missing.",
        )
    if NO_RECORD.name in standing and any(KINDS[name].needs_record for name in kinds):
        return (
            UNDECIDED,
            "--fail-on cannot pass: an agent's commit has no record. Ask for a `sync`.",
        )
    if review.not_searched:
        return PASSED, "--fail-on passed, on what could be checked."
    return PASSED, "--fail-on passed."
