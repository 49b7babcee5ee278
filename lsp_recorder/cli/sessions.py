from datetime import datetime

import click

from lsp_recorder.cli.output import current_workspace, emit, format_option, limit_option, say
from lsp_recorder.model.phrases import clipped
from lsp_recorder.record.query.listing import recent_sessions
from lsp_recorder.render.as_json import dumps, timestamp
from lsp_recorder.render.table import as_table


@click.command()
@limit_option(20)
@format_option()
def sessions(limit: int, form: str) -> None:
    """List the sessions recorded here, the latest first."""
    rows = recent_sessions(current_workspace(), limit)
    if form == "json":
        emit(
            dumps({"sessions": [{**row.model_dump(), "time": timestamp(row.time)} for row in rows]})
        )
    elif not rows:
        say(
            "No session has run in this clone. `lsp-recorder status` says whether recording works, "
            "and `lsp-recorder log` lists the records that came from others."
        )
    else:
        cells = [
            (
                row.id[:8],
                datetime.fromtimestamp(row.time).strftime("%Y-%m-%d %H:%M"),
                row.agent,
                row.totals.tool_calls,
                row.totals.lookups,
                len(row.commits),
                clipped(row.request or "", 60),
            )
            for row in rows
        ]
        emit(
            as_table(
                ("Session", "Last active", "Agent", "Calls", "Lookups", "Commits", "Asked"), cells
            )
        )
