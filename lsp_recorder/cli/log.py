import click

from lsp_recorder.cli import complete
from lsp_recorder.cli.output import current_workspace, emit, format_option, say
from lsp_recorder.git.history import CommitInfo, commits_in
from lsp_recorder.git.repo import Repo
from lsp_recorder.model.base import Json
from lsp_recorder.model.notes import Summary
from lsp_recorder.model.phrases import clipped, counted
from lsp_recorder.model.record import Record
from lsp_recorder.record.notes.read import records_of
from lsp_recorder.record.query.listing import summaries
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.render.as_json import dumps
from lsp_recorder.render.table import as_table
from lsp_recorder.review.evidence import add_findings
from lsp_recorder.review.past_reviews import Standing, standing_of

_RECENT = 20


@click.command()
@click.argument("name", required=False, metavar="[RANGE]", shell_complete=complete.refs)
@click.option(
    "-n", "--limit", type=click.IntRange(1, 10**9), metavar="N", help="List the last N only."
)
@format_option()
def log(name: str | None, limit: int | None, form: str) -> None:
    """List commits with their verdicts. The default is the last 20."""
    workspace = current_workspace()
    commits = _newest_first(workspace.repo, name, limit)
    entries = [
        (*entry, _standing(workspace, record))
        for entry, record in zip(
            summaries(workspace, commits), records_of(workspace, commits), strict=True
        )
    ]

    if form == "json":
        emit(dumps({"commits": [_as_json(*entry) for entry in entries]}))
    elif not entries:
        say("No commits.")
    else:
        headings = ("Commit", "Verdict", "Agent", "Session", "Subject")
        emit(as_table(headings, [_as_cells(*entry) for entry in entries]))


def _standing(workspace: Workspace, record: Record) -> Standing:
    if record.sessions:
        add_findings(workspace, record)
    return standing_of(workspace.store, record)


def _newest_first(repo: Repo, name: str | None, limit: int | None) -> list[str]:
    if not name and not repo.commit_id("HEAD"):
        return []
    is_range = ".." in (name or "")
    return commits_in(repo, name or "HEAD", limit or (None if is_range else _RECENT))[::-1]


def _as_json(info: CommitInfo, sessions: list[Summary], standing: Standing) -> Json:
    return {
        "commit": info.id,
        "subject": info.subject,
        "sessions": [session.model_dump(exclude={"kind"}) for session in sessions],
        "verdict": _verdict(standing),
        "reviewed": standing.is_reviewed,
        "problems": standing.problems,
        "blind_spots": standing.blind_spots,
    }


def _as_cells(info: CommitInfo, sessions: list[Summary], standing: Standing) -> list[str | None]:
    agents = ", ".join(dict.fromkeys(session.agent for session in sessions))
    ids = ", ".join(session.id[:8] for session in sessions)
    subject = clipped(info.subject, 60)
    verdict = _verdict(standing, if_none="no findings")
    return [info.id[:7], verdict, agents or "no record", ids or None, subject]


def _verdict(standing: Standing, if_none: str = "clean") -> str:
    words = []
    if standing.problems:
        words.append(counted(standing.problems, "problem"))
    elif standing.blind_spots:
        words.append(counted(standing.blind_spots, "blind spot"))

    if standing.has_a_failure and not standing.problems:
        words.append("a check failed")

    if not standing.is_reviewed:
        words.append("not reviewed")
    elif not standing.is_complete:
        words.append("incomplete")
    verdict = ", ".join(words) or if_none
    return f"{verdict} in the range to {standing.range_end[:7]}" if standing.range_end else verdict
