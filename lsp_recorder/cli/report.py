from pathlib import Path

import click

from lsp_recorder.cli.output import (
    current_workspace,
    emit,
    format_option,
    output_option,
    terminal_width,
)
from lsp_recorder.record.select import record_for
from lsp_recorder.render.as_json import dumps, report_json
from lsp_recorder.render.markdown import as_markdown
from lsp_recorder.render.summary import summary_of
from lsp_recorder.render.text import as_text
from lsp_recorder.render.timeline import timeline_of


@click.command()
@click.argument("name", required=False, metavar="[SESSION|COMMIT|RANGE]")
@click.option("--steps", is_flag=True, help="Add the whole timeline.")
@format_option("markdown")
@output_option()
def report(name: str | None, steps: bool, form: str, output: Path | None) -> None:
    """Show what the agent was asked, looked up, ran and changed.

    With no argument, it shows the latest session, committed or not.
    """
    record = record_for(current_workspace(), name)
    if form == "json":
        return emit(dumps(report_json(record)), output)
    outline = summary_of(record)
    if steps:
        outline.sections.append(timeline_of(record))
    width = None if output or steps else terminal_width()
    return emit(as_markdown(outline) if form == "markdown" else as_text(outline, width), output)
