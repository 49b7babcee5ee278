import sys

import click

from lsp_recorder.cli import complete
from lsp_recorder.cli.output import (
    current_workspace,
    emit,
    emit_outline,
    format_option,
    progress,
    time_limit_option,
)
from lsp_recorder.git.history import commits_in
from lsp_recorder.render.as_json import dumps, replayed_json
from lsp_recorder.render.replay import replay_of


@click.command()
@click.argument("name", default="HEAD", metavar="[COMMIT|RANGE]", shell_complete=complete.refs)
@time_limit_option()
@format_option()
def replay(name: str, time_limit: int, form: str) -> None:
    """Ask each recorded lookup again, and compare.

    It exits 1 if an answer differs, and 2 if no server could be asked.
    """
    from lsp_recorder.review.replay import replay as replay_lookups

    workspace = current_workspace(may_fetch=True)
    with progress() as show:
        results = replay_lookups(workspace, commits_in(workspace.repo, name), time_limit, show)
    if form == "json":
        emit(dumps({"lookups": [replayed_json(each) for each in results]}))
    else:
        emit_outline(replay_of(results))
    if any(each.result == "differs" for each in results):
        sys.exit(1)
    if results and not any(each.replayed_server for each in results):
        sys.exit(2)
