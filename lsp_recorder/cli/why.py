import click

from lsp_recorder.cli import complete
from lsp_recorder.cli.output import (
    current_workspace,
    emit,
    emit_outline,
    format_option,
)
from lsp_recorder.render.as_json import dumps, why_json, work_json
from lsp_recorder.render.why import outline_of
from lsp_recorder.review.why.query import Works, explain


@click.command()
@click.argument("place", metavar="PATH[:LINE|:FROM-TO]", shell_complete=complete.paths)
@click.option(
    "--rev",
    metavar="REV",
    shell_complete=complete.refs,
    help="Take the lines from this commit, not the working tree.",
)
@format_option()
def why(place: str, rev: str | None, form: str) -> None:
    """Trace a file's lines to their commits and prompts.

    For one line, it also shows the searches, lookups and reasons.
    """
    found = explain(current_workspace(may_fetch=True), place, ".", rev)
    if form != "json":
        emit_outline(outline_of(place, found))
    elif isinstance(found, Works):
        emit(dumps({"path": found.path, "groups": list(map(work_json, found.groups))}))
    else:
        emit(dumps(why_json(found)))
