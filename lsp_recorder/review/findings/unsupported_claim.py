"""Something that the agent said, and that the facts do not bear out. See `review/claims/`."""

from collections.abc import Iterator

from lsp_recorder.model.finding_kinds import UNSUPPORTED_CLAIM
from lsp_recorder.model.findings import Finding
from lsp_recorder.model.record import Record


def unsupported_claims(record: Record) -> Iterator[Finding]:
    for claim in record.claims:
        if claim.standing in ("contradicted", "unsupported"):
            yield Finding(
                id=claim.id,
                kind=UNSUPPORTED_CLAIM,
                level="problem" if claim.standing == "contradicted" else "blind-spot",
                commit=claim.commit,
                path=claim.path,
                message=claim.reason or "",
                step=claim.step,
                claim=claim.quote,
            )
