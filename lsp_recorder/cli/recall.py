import time
from contextlib import suppress

import click

from lsp_recorder.cli import complete
from lsp_recorder.cli.learned import ask, repo_path
from lsp_recorder.cli.output import (
    emit,
    emit_outline,
    format_option,
    limit_option,
    say,
)
from lsp_recorder.insights import words
from lsp_recorder.insights.index import Index
from lsp_recorder.insights.names import Names
from lsp_recorder.insights.recall import Recall, Recalled
from lsp_recorder.model.base import RecorderError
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

    def search(index: Index, names: Names) -> list[Recalled]:
        paths, rest = [], list(query)
        for given in query:
            with suppress(RecorderError):
                path = repo_path(given)
                paths += [path] if path else []
                # The words in a file's name would find its namesakes too.
                if path and {".", "/"} & set(given) and names.exists(names.meant(path)):
                    rest.remove(given)
        finder = Recall(index, names, time.time())
        ranked = finder.ranked(words.asked(" ".join(rest)), paths[: words.MAX_TERMS])
        return [finder.explained(finder.recalled(*each)) for each in ranked[:limit]]

    found, text = ask(search), " ".join(query)
    if form == "json":
        emit(dumps({"query": text, "episodes": list(map(episode_json, found))}))
    elif found:
        emit_outline(recalled_of(text, found, why))
    else:
        say(f"No past work matches “{clipped(text, 80)}”. See `lsp-recorder insights episodes`.")
