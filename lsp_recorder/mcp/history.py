"""Answers `why`, `recall` and `annotate`, which are about the record and not about code."""

import click

from lsp_recorder.annotating.annotate import annotate_session
from lsp_recorder.annotating.stated import read_stated
from lsp_recorder.git.repo import Repo
from lsp_recorder.insights.refresh import ask_index
from lsp_recorder.insights.search import search
from lsp_recorder.model.base import Json, RecorderError
from lsp_recorder.record.catch_up import settle
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.render.insights import recalled_of
from lsp_recorder.render.outline import Outline
from lsp_recorder.render.text import as_text
from lsp_recorder.render.why import outline_of
from lsp_recorder.review.why.query import explain
from lsp_recorder.sharing.follow import follow
from lsp_recorder.speak.untrusted import as_untrusted

_EPISODES = 3
_MAX_ROWS = 80


def why(repo: Repo, place: str) -> str:
    return _untrusted(outline_of(place, explain(_sharing(repo), place, repo.root)))


def recall(repo: Repo, query: str, sessions: list[str]) -> str:
    found = ask_index(
        _sharing(repo),
        lambda index: search(index, repo.root, query.split(), repo.root, _EPISODES, sessions),
        show=lambda _: None,
    )
    if not found:
        return "No past work matches."
    return _untrusted(recalled_of(query, found, with_rank=False))


def _sharing(repo: Repo) -> Workspace:
    """The setting is read at each call, so that turning it off holds for a running agent."""
    workspace = Workspace(repo)
    if not workspace.settings.recall:
        raise RecorderError("The setting `recall` is off, so past work is not offered.")
    settle(workspace)
    follow(workspace)
    return workspace


def _untrusted(outline: Outline) -> str:
    rows = click.unstyle(as_text(outline, brief=True)).splitlines()
    if rest := rows[_MAX_ROWS:]:
        rows[_MAX_ROWS:] = [f"… and {len(rest)} more rows. Ask about fewer lines."]
    return as_untrusted(rows)


def annotate(repo: Repo, given: Json, sessions: list[str]) -> str:
    """`sessions` are the folders of those that may be asking."""
    workspace = Workspace(repo)
    stated = read_stated(_without_broken_verdicts(given), workspace.redactor)
    if not stated.steps():
        return " ".join(["There was nothing to add.", *stated.remarks])

    settle(workspace)
    annotating = [name for name in sessions if _is_annotating(workspace, name)]
    annotate_session(workspace, stated, None, asking=(annotating or sessions)[0])
    return " ".join([f"Added {stated.parts()}.", *stated.remarks])


def _without_broken_verdicts(given: Json) -> Json:
    """The command line refuses those."""
    entries = given.get("verdicts")
    if not isinstance(entries, list):
        entries = [entries]
    whole = [e for e in entries if isinstance(e, dict) and e.get("reviewer") and e.get("verdict")]
    return given | {"verdicts": whole}


def _is_annotating(workspace: Workspace, name: str) -> bool:
    running = workspace.store.folder(name).state().running()
    return any((call.tool or "").endswith("annotate") for call in running)
