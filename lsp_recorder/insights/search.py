"""`recall` for a query as it is typed: words, symbols and paths."""

import time
from contextlib import suppress
from pathlib import Path

from lsp_recorder.insights import words
from lsp_recorder.insights.index import Index
from lsp_recorder.insights.names import Names
from lsp_recorder.insights.recall import Recall, Recalled
from lsp_recorder.model.base import RecorderError
from lsp_recorder.record.query.paths import path_in_repository


def search(
    index: Index, root: Path, query: list[str], base: str | Path, limit: int
) -> list[Recalled]:
    """A relative path starts at `base`."""
    names = Names(index, root)
    paths, rest = [], list(query)
    for given in query:
        with suppress(RecorderError):
            path = path_in_repository(root, given, base)
            paths += [path] if path else []
            # The words in a file's name would find its namesakes too.
            if path and {".", "/"} & set(given) and names.exists(names.meant(path)):
                rest.remove(given)

    finder = Recall(index, names, time.time())
    ranked = finder.ranked(words.asked(" ".join(rest)), paths[: words.MAX_TERMS])
    return [finder.explained(finder.recalled(*each)) for each in ranked[:limit]]
