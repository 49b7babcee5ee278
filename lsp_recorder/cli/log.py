import click

from lsp_recorder.cli import complete
from lsp_recorder.cli.output import current_workspace, emit, format_option, say
from lsp_recorder.git.history import CommitInfo, commits_in
from lsp_recorder.git.repo import Repo
from lsp_recorder.model.base import Json
from lsp_recorder.model.notes import Summary
from lsp_recorder.record.query.listing import summaries
from lsp_recorder.render.as_json import dumps
from lsp_recorder.render.outline import clipped
from lsp_recorder.render.table import as_table

_RECENT = 20


@click.command()
@click.argument("name", required=False, metavar="[RANGE]", shell_complete=complete.refs)
@click.option(
    "-n", "--limit", type=click.IntRange(1, 10**9), metavar="N", help="List the last N only."
)
@format_option()
def log(name: str | None, limit: int | None, form: str) -> None:
    """List commits with their records. The default is the last 20."""
    workspace = current_workspace()
    entries = summaries(workspace, _newest_first(workspace.repo, name, limit))

    if form == "json":
        emit(dumps({"commits": [_as_json(*entry) for entry in entries]}))
    elif not entries:
        say("No commits.")
    else:
        headings = ("Commit", "Agent", "Session", "Calls", "Lookups", "Subject")
        emit(as_table(headings, [_as_cells(*entry) for entry in entries]))


def _newest_first(repo: Repo, name: str | None, limit: int | None) -> list[str]:
    if not name and not repo.commit_id("HEAD"):
        return []
    is_range = ".." in (name or "")
    return commits_in(repo, name or "HEAD", limit or (None if is_range else _RECENT))[::-1]


def _as_json(info: CommitInfo, sessions: list[Summary]) -> Json:
    listed = [session.model_dump(exclude={"kind"}) for session in sessions]
    return {"commit": info.id, "subject": info.subject, "sessions": listed}


def _as_cells(info: CommitInfo, sessions: list[Summary]) -> list[str | int | None]:
    if not sessions:
        return [info.id[:7], None, None, None, None, clipped(info.subject, 60)]
    return [
        info.id[:7],
        ", ".join(dict.fromkeys(session.agent for session in sessions)),
        ", ".join(session.id[:8] for session in sessions),
        sum(session.totals.tool_calls for session in sessions),
        sum(session.totals.lookups for session in sessions),
        clipped(info.subject, 60),
    ]
