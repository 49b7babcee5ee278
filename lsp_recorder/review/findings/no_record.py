"""A commit that names an agent, and has no record."""

from collections.abc import Iterator

from lsp_recorder.model.finding_kinds import NO_RECORD
from lsp_recorder.model.findings import Finding
from lsp_recorder.record.query.absence import names_an_agent
from lsp_recorder.review.subject import Subject


def commits_with_no_record(subject: Subject) -> Iterator[Finding]:
    for info, record in subject.parts:
        if not record.has_agent() and len(info.parents) < 2 and names_an_agent(info):
            yield Finding(
                id=NO_RECORD.id_of(info.author, info.message),
                kind=NO_RECORD,
                level="note",
                commit=info.id,
                message=f"commit {info.id[:7]} names an agent, and has no record",
            )
