import re

import click

from lsp_recorder.cli import complete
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
@click.argument("place", metavar="PATH:LINE", shell_complete=complete.paths)
@click.option(
    "--rev",
    metavar="REV",
    shell_complete=complete.refs,
    help="Take the line from this commit, not the working tree.",
)
@format_option()
def why(place: str, rev: str | None, form: str) -> None:
    """Trace a line to its commit, prompt, lookups and reasons."""
    found = re.fullmatch(
        r"(.+?):([1-9][0-9]{0,8})(?::[0-9]+)?:?", place, re.S
    )  # a column may follow
    if not found:
        raise click.UsageError(f"'{place}' is not PATH:LINE, such as shop/cart.py:12.")
    workspace = current_workspace()
    origin = origin_of(workspace, found[1], int(found[2]), rev)
    if origin.record:
        judge(workspace, origin.record)
    if form == "json":
        emit(dumps(why_json(origin)))
    else:
        emit_outline(why_of(origin))
