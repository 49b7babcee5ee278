import os
import re

import click

from lsp_recorder.cli import complete
from lsp_recorder.cli.output import (
    current_workspace,
    emit,
    emit_outline,
    format_option,
)
from lsp_recorder.model.ranges import Ranges
from lsp_recorder.render.as_json import dumps, why_json, work_json
from lsp_recorder.render.why import why_of, works_of
from lsp_recorder.review.authors import path_in_repository
from lsp_recorder.review.evidence import judge
from lsp_recorder.review.why import origin_of
from lsp_recorder.review.why_file import works_in

_NUMBER = "([1-9][0-9]{0,8})"
_ONE_LINE = re.compile(rf"(.+?):{_NUMBER}(?::[0-9]+)?:?", re.S)  # a column may follow
_SOME_LINES = re.compile(rf"(.+):{_NUMBER}-{_NUMBER}", re.S)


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
    if found := _ONE_LINE.fullmatch(place):
        _of_a_line(found[1], int(found[2]), rev, form)
    elif (found := _SOME_LINES.fullmatch(place)) and int(found[2]) <= int(found[3]):
        _of_a_file(place, found[1], [(int(found[2]), int(found[3]))], rev, form)
    elif ":" in place and not os.path.exists(place):
        forms = "PATH, PATH:LINE or PATH:FROM-TO, such as shop/cart.py:12-20"
        raise click.UsageError(f"'{place}' is not {forms}.")
    else:
        _of_a_file(place, place, [], rev, form)


def _of_a_line(file: str, line: int, revision: str | None, form: str) -> None:
    workspace = current_workspace()
    origin = origin_of(workspace, file, line, revision)
    if origin.record:
        judge(workspace, origin.record)
    if form == "json":
        emit(dumps(why_json(origin)))
    else:
        emit_outline(why_of(origin))


def _of_a_file(place: str, file: str, lines: Ranges, revision: str | None, form: str) -> None:
    workspace = current_workspace()
    path = path_in_repository(workspace, file)
    works = works_in(workspace, path, lines, revision)
    if form == "json":
        emit(dumps({"path": path, "groups": list(map(work_json, works))}))
    else:
        emit_outline(works_of(place, works))
