import click

from lsp_recorder.cli import complete
from lsp_recorder.cli.output import current_workspace, emit, format_option, say
from lsp_recorder.git.history import commits_in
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
    has_commits = name or workspace.repo.commit_id("HEAD")
    limit = limit or (None if name and ".." in name else _RECENT)
    commits = commits_in(workspace.repo, name or "HEAD", limit)[::-1] if has_commits else []
    entries = summaries(workspace, commits)
    if form == "json":
        listed = [
            {
                "commit": info.id,
                "subject": info.subject,
                "sessions": [s.model_dump(exclude={"kind"}) for s in found],
            }
            for info, found in entries
        ]
        emit(dumps({"commits": listed}))
    elif not entries:
        say("No commits.")
    else:
        cells = [
            (
                info.id[:7],
                ", ".join(dict.fromkeys(s.agent for s in found)) or None,
                ", ".join(s.id[:8] for s in found) or None,
                sum(s.totals.tool_calls for s in found) if found else None,
                sum(s.totals.lookups for s in found) if found else None,
                clipped(info.subject, 60),
            )
            for info, found in entries
        ]
        emit(as_table(("Commit", "Agent", "Session", "Calls", "Lookups", "Subject"), cells))
