"""A file that changed in an agent's commit, and that no session accounts for."""

from collections.abc import Iterator

from lsp_recorder.model.finding_kinds import UNEXPLAINED_FILE
from lsp_recorder.model.findings import Cause, Finding
from lsp_recorder.review.subject import Subject

_FACT = "changed, and we did not see the agent do it"


def unexplained_files(subject: Subject) -> Iterator[Finding]:
    changed = {change.path for change in subject.changes}
    recorded = (record for _, record in subject.parts if record.has_agent())
    for path in dict.fromkeys(path for record in recorded for path in record.unexplained):
        if path in changed:
            yield Finding(
                id=UNEXPLAINED_FILE.id_of(path),
                kind=UNEXPLAINED_FILE,
                level="note",
                commit=subject.tip,
                path=path,
                message=_FACT,
                cause=Cause(_FACT),
            )
