"""`recall` for a query as it is typed: words, symbols and paths."""

import time
from collections.abc import Collection
from contextlib import suppress
from itertools import islice
from pathlib import Path

from lsp_recorder.insights import words
from lsp_recorder.insights.index import Index
from lsp_recorder.insights.names import Names
from lsp_recorder.insights.recall import Recall, Recalled
from lsp_recorder.model.base import RecorderError
from lsp_recorder.record.query.paths import path_in_repository


def search(
    index: Index,
    root: Path,
    query: list[str],
    base: str | Path,
    limit: int,
    asking: Collection[str] = (),
) -> list[Recalled]:
    """A relative path starts at `base`. Sessions that are `asking` never get their own question."""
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
    found = (finder.recalled(*each) for each in ranked)
    past = (each for each in found if each.commits or not set(each.sessions) <= set(asking))
    return list(map(finder.explained, islice(past, limit)))
