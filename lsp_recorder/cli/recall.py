import click

from lsp_recorder.capture.agent_habits import calling_sessions
from lsp_recorder.cli import complete
from lsp_recorder.cli.learned import ask
from lsp_recorder.cli.output import (
    emit,
    emit_outline,
    format_option,
    limit_option,
    say,
)
from lsp_recorder.git.repo import Repo
from lsp_recorder.insights.search import search
from lsp_recorder.model.phrases import clipped
from lsp_recorder.render.as_json import dumps
from lsp_recorder.render.insights import episode_json, recalled_of


@click.command()
@click.argument(
    "query", nargs=-1, required=True, metavar="QUERY|PATH", shell_complete=complete.paths
)
@click.option("--why", is_flag=True, help="Show why each ranks where it does.")
@limit_option(5)
@format_option()
def recall(query: tuple[str, ...], why: bool, limit: int, form: str) -> None:
    """Find past work by words, a symbol or a path."""
    repo, text = Repo.at(), " ".join(query)
    asking = calling_sessions(repo.worktree.store)
    found = ask(lambda index, _: search(index, repo.root, list(query), ".", limit, asking))
    if form == "json":
        emit(dumps({"query": text, "episodes": list(map(episode_json, found))}))
    elif found:
        emit_outline(recalled_of(text, found, why))
    else:
        say(f"No past work matches “{clipped(text, 80)}”. See `lsp-recorder insights episodes`.")
