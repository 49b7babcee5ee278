"""The lines of a file that agents wrote. Once they are read, explaining one needs no git."""

from dataclasses import dataclass

from lsp_recorder.git.blame import Blamed
from lsp_recorder.model.ranges import Ranges
from lsp_recorder.model.record import Record
from lsp_recorder.model.steps import Prompt, Tool
from lsp_recorder.reasons.rank import best_for
from lsp_recorder.reasons.ties import Reasons
from lsp_recorder.record.notes.read import records_of
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.review.evidence import add_checked
from lsp_recorder.review.why.authors import authors_of, code_in, text_at
from lsp_recorder.review.why.edit_history import EditHistory
from lsp_recorder.review.why.line import Origin
from lsp_recorder.text.diff import Lines


@dataclass
class AgentLine:
    at: Blamed
    text: Lines  # of the whole file, in the commit that wrote the line
    record: Record
    reasons: Reasons
    edit: Tool
    prompt: Prompt | None

    def origin(self) -> Origin:
        """With what `why` leads with, and no more."""
        origin = Origin("", self.at.path, self.at.line, self.record, self.edit)
        origin.prompt, origin.reasons = self.prompt, self.reasons
        origin.passages = best_for(self.reasons, self.edit, *code_in(self.text, self.at))
        return origin


def agent_lines(
    workspace: Workspace, path: str, lines: Ranges, commit: str
) -> dict[int, AgentLine]:
    written = authors_of(workspace, path, lines, commit)
    commits = list({each.at.commit for each in written.values() if each.at.commit})
    known = {}
    for record in filter(Record.has_agent, records_of(workspace, commits)):
        add_checked(record)
        known[record.commits[0].id] = record, EditHistory(record), Reasons(record)

    found = {}
    for line, each in written.items():
        if each.at.commit in known:
            record, history, reasons = known[each.at.commit]
            if edit := history.writer(each.at.path, each.at.line):
                text, prompt = text_at(workspace, each.at), history.prompt_of(edit)
                found[line] = AgentLine(each.at, text, record, reasons, edit, prompt)
    return found
