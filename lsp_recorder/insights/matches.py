"""What in an episode a query's words matched, judged as the index itself judges it."""

from collections.abc import Iterator
from typing import Literal

from lsp_recorder.insights import words
from lsp_recorder.insights.index import TOKENIZER, Index
from lsp_recorder.insights.turns import Turn
from lsp_recorder.model.base import Model
from lsp_recorder.model.fates import free_texts
from lsp_recorder.model.steps import Passage

Where = Literal[
    "prompt", "search", "lookup", "summary", "subject", "answer", "commit", "file", "passage"
]
_TRIAL = f"create virtual table if not exists temp.trial using fts5 (text, {TOKENIZER})"


class Match(Model):
    where: Where
    text: str
    words: list[str]


def matches_in(
    index: Index, turns: list[Turn], subjects: list[str], terms: list[str]
) -> list[Match]:
    """Those with the most words first. `subjects` are the commits'."""
    texts = list(_texts(turns))
    texts += [("commit", subject) for subject in subjects]
    found = [
        Match(where=where, text=text, words=[]) for where, text in dict.fromkeys(texts) if text
    ]
    index.rows(_TRIAL)
    index.rows("delete from trial")
    for number, match in enumerate(found):
        plain = words.without_escapes(match.text) if match.where == "search" else match.text
        index.rows("insert into trial (rowid, text) values (?, ?)", number, words.indexed([plain]))

    for term in terms:
        for number in index.column(
            "select rowid from trial where trial match ?", words.phrase(term)
        ):
            found[number].words.append(term)
    return sorted((match for match in found if match.words), key=lambda match: -len(match.words))


def _texts(turns: list[Turn]) -> Iterator[tuple[Where, str | None]]:
    for turn in turns:
        yield "prompt", turn.prompt
        yield from (("search", pattern) for pattern in turn.searches)
        yield from (("lookup", symbol) for symbol in turn.symbols)
        yield from (("summary", summary) for summary in turn.summaries())
        yield from (("subject", subject) for subject in (*turn.subjects(), turn.entry.scope))
        yield from (("answer", text) for said in turn.said for text in said.answers.values())
        yield from (("file", path) for path in turn.paths())
        yield from (("passage", text_of(passage)) for passage in turn.passages)


def text_of(passage: Passage) -> str:
    return " ".join(free_texts(passage))
