"""The review of uncommitted work, for the MCP server. As a process, it can be cancelled."""

import json
from collections.abc import Iterator

import click

from lsp_recorder.git.repo import Repo
from lsp_recorder.model.base import Json, RecorderError
from lsp_recorder.record.catch_up import settle
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.render.findings import findings_of
from lsp_recorder.render.outline import Link, Outline, Source
from lsp_recorder.render.review import not_searched_of
from lsp_recorder.render.text import as_text
from lsp_recorder.render.verdict import verdict_of
from lsp_recorder.review.run import review
from lsp_recorder.review.subject import Subject
from lsp_recorder.review.uncommitted import uncommitted

_SECONDS = 40
_TITLE = "This is the uncommitted work. `lsp-recorder review --uncommitted --all` shows all of it."


def run(store: str) -> None:
    """Prints the text, and the lines of code that it shows."""
    try:
        answer = _answer(Workspace(Repo.of_store(store)))
    except RecorderError as error:
        answer = {"text": str(error), "shown": []}
    print(json.dumps(answer))


def _answer(workspace: Workspace) -> Json:
    settle(workspace)
    subject = uncommitted(workspace)
    result = review(subject, _SECONDS, lambda _: None)

    sections = [*findings_of(result.record), not_searched_of(result)]
    outline = Outline(_TITLE, [], sections, verdict_of(result.record, result))
    text = click.unstyle(as_text(outline, brief=True))
    return {"text": text, "shown": list(_quoted(outline, subject))}


def _quoted(outline: Outline, subject: Subject) -> Iterator[Json]:
    for row in (row for section in outline.sections for row in section.rows):
        place = row.parts[0]
        if isinstance(place, Link) and any(isinstance(part, Source) for part in row.parts):
            blob = subject.workspace.store.keep(subject.after.content(place.path))
            yield {"path": place.path, "line": place.line, "blob": blob}
