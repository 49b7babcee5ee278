"""Which commit of a range caused a finding."""

from contextlib import suppress

from lsp_recorder.git.blame import blame
from lsp_recorder.git.repo import GitError
from lsp_recorder.model.findings import Finding
from lsp_recorder.review.runs_and_edits import changes_code
from lsp_recorder.review.subject import Subject

_MAX_BLAMED = 30  # places of one review


class Origins:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._authors: dict[tuple[str, int | None], str] = {}

    def commit_of(self, finding: Finding) -> str:
        if commit := self._subject.record.origins.get(finding.step or ""):
            return commit
        place = (finding.cause and finding.cause.place) or (finding.path or "", finding.line)
        if place not in self._authors:
            may_blame = len(self._authors) < _MAX_BLAMED
            self._authors[place] = _author_of(self._subject, *place, may_blame)
        return self._authors[place]


def _author_of(subject: Subject, path: str, line: int | None, may_blame: bool) -> str:
    """The commit of the range that wrote that line, or else the last that changed its file."""
    changing = [
        info.id
        for info, _ in subject.parts
        if any(path in (change.path, change.old_path) for change in info.changes)
    ]
    if len(changing) > 1 and line and may_blame:
        with suppress(GitError, KeyError):
            blamed = blame(subject.workspace.repo, path, [(line, line)], subject.tip)[line]
            if blamed.commit and blamed.commit in changing:
                return blamed.commit
    with_code = [info.id for info, record in subject.parts if changes_code(record)]
    return (changing or with_code or [subject.tip])[-1]
