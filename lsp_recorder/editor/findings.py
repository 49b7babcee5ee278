"""The last review's findings, as diagnostics in the editor's own lines."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from lsprotocol import types

from lsp_recorder.editor.buffers import Committed
from lsp_recorder.model.finding_kinds import NEW_ERROR
from lsp_recorder.model.findings import Finding
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.render.outline import one_line
from lsp_recorder.render.wording import finding_in_a_line
from lsp_recorder.review.last_review import last_findings

SOURCE = "lsp-recorder"
_SEVERITIES = {
    "problem": types.DiagnosticSeverity.Error,
    "blind-spot": types.DiagnosticSeverity.Warning,
    "note": types.DiagnosticSeverity.Information,
}
_START = types.Range(types.Position(0, 0), types.Position(0, 0))

Buffer = Callable[[str], tuple[str, str]]  # from a path, its URI and its present text


class Findings:
    """Making one asks git, and so belongs in a worker. Its methods do not."""

    def __init__(self, workspace: Workspace) -> None:
        self.by_file: dict[str, list[Finding]] = defaultdict(list)
        self._reviewed: dict[str, Committed] = {}
        texts = workspace.texts
        for finding in last_findings(workspace):
            if finding.kind is NEW_ERROR or not finding.path:
                continue  # the user's own server reports such errors
            self.by_file[finding.path].append(finding)
            for path in {finding.path, _cause_file(finding)} - self._reviewed.keys():
                blob = texts.blob_at(str(finding.commit), path)
                self._reviewed[path] = Committed(texts.lines(blob) or [])

    def concerned_by(self, path: str) -> set[str]:
        """The files whose diagnostics move when this one is edited."""
        own = {name for name, found in self.by_file.items() if path in map(_cause_file, found)}
        return own | ({path} & self.by_file.keys())

    def placed(self, path: str, buffer: Buffer) -> Iterator[tuple[Finding, types.Diagnostic]]:
        """A finding is gone once its line is edited."""
        text = buffer(path)[1]
        for finding in self.by_file.get(path, ()):
            for line in (finding.line, *finding.other_lines):
                if place := self._reviewed[path].range_now(text, line) if line else _START:
                    yield finding, self._diagnostic(finding, place, buffer)

    def _diagnostic(self, finding: Finding, place: types.Range, buffer: Buffer) -> types.Diagnostic:
        words = finding_in_a_line(finding, with_place=False).removesuffix(".")
        message = f"{words}. To do: {finding.kind.to_do}."
        diagnostic = types.Diagnostic(place, message, _SEVERITIES[finding.level])
        diagnostic.source, diagnostic.code = SOURCE, finding.kind.name

        if finding.cause and finding.cause.place:
            path, line = finding.cause.place
            uri, text = buffer(path)
            where = types.Location(uri, self._reviewed[path].range_now(text, line) or _START)
            cause = types.DiagnosticRelatedInformation(where, one_line(finding.cause.what))
            diagnostic.related_information = [cause]
        return diagnostic


def _cause_file(finding: Finding) -> str:
    return finding.cause.place[0] if finding.cause and finding.cause.place else str(finding.path)
