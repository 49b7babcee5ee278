import click

from lsp_recorder.cli.output import (
    current_workspace,
    emit,
    emit_outline,
    format_option,
)
from lsp_recorder.render.as_json import dumps, why_json
from lsp_recorder.render.review import why_of
from lsp_recorder.review.evidence import judge
from lsp_recorder.review.why import origin_of


@click.command()
@click.argument("place", metavar="PATH:LINE")
@click.option("--rev", metavar="REV", help="Take the line from this commit, not the working tree.")
@format_option()
def why(place: str, rev: str | None, form: str) -> None:
    """Trace a line to its commit, prompt, lookups and reasons."""
    path, _, line = place.rpartition(":")
    if not path or not line.isdecimal() or int(line) < 1:
        raise click.UsageError(f"'{place}' is not PATH:LINE, such as shop/cart.py:12.")
    workspace = current_workspace()
    origin = origin_of(workspace, path, int(line), rev)
    if origin.record:
        judge(workspace, origin.record)
    if form == "json":
        emit(dumps(why_json(origin)))
    else:
        emit_outline(why_of(origin))
