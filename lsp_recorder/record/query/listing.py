"""One row each for sessions and commits."""

from contextlib import suppress

from pydantic import Field, ValidationError

from lsp_recorder.git.history import CommitInfo, describe
from lsp_recorder.git.notes import SUMMARY
from lsp_recorder.model.base import Model
from lsp_recorder.model.notes import Summary
from lsp_recorder.model.record import Record, Totals
from lsp_recorder.model.steps import Tool
from lsp_recorder.record.notes.stored import StoredNotes
from lsp_recorder.record.timeline.load import load_timeline
from lsp_recorder.record.workspace import Workspace


class SessionRow(Model):
    id: str
    agent: str
    model: str | None
    time: float
    request: str | None
    commits: list[str]
    subagents: list[str]
    totals: Totals
    unknown_commands: list[str] = Field(exclude=True)  # one for each call


def recent_sessions(workspace: Workspace, limit: int) -> list[SessionRow]:
    rows = []
    for folder in workspace.store.sessions()[:limit]:
        timeline = load_timeline(workspace, folder)
        record = Record(sessions=list(timeline.sessions.values()), steps=timeline.steps)
        request = next((prompt.text for prompt in record.requests()), None)
        rows.append(
            SessionRow(
                **timeline.root.model_dump(include={"id", "agent", "model"}),
                time=folder.last_active(),
                request=request and workspace.redactor.text(request),
                commits=list({link.commit: None for link in timeline.state.links}),
                subagents=[session.id for session in record.sessions if session.parent],
                totals=record.totals(),
                unknown_commands=[tool.unknown for tool in record.of(Tool) if tool.unknown],
            )
        )
    return rows


def summaries(workspace: Workspace, commits: list[str]) -> list[tuple[CommitInfo, list[Summary]]]:
    notes = StoredNotes(workspace.repo)
    entries = []
    for info in describe(workspace.repo, commits, with_changes=False).values():
        found = []
        for line in notes.note(SUMMARY, info.id).of_kind("summary"):
            with suppress(ValidationError):
                found.append(Summary.model_validate(line))
        entries.append((info, found))
    return entries
