"""Tells comments and strings from code, in the languages for which we have no grammar."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from pygments.lexers import get_lexer_for_filename
from pygments.token import Comment, String, _TokenType, is_token_subtype
from pygments.util import ClassNotFound

from lsp_recorder.languages.shapes import Point


def without_comments(path: str, text: str) -> Iterator[str]:
    """Its lines' code. A language that pygments does not know is all code."""
    try:
        tokens = get_lexer_for_filename(path).get_tokens(text)
    except ClassNotFound:
        yield text
        return
    code = "".join(
        "\n" * value.count("\n") if _is_comment(token) else value for token, value in tokens
    )
    yield from filter(None, map(str.rstrip, code.split("\n")))


def _is_comment(token: _TokenType) -> bool:
    return is_token_subtype(token, Comment) and token not in (Comment.Preproc, Comment.PreprocFile)


class ProseMap:
    def __init__(self, path: str, text: str) -> None:
        self._line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        self._starts = [0]
        self._is_prose = [False]
        try:
            lexer = get_lexer_for_filename(path)
        except ClassNotFound:
            return
        for start, token, _ in lexer.get_tokens_unprocessed(text):
            self._starts.append(start)
            self._is_prose.append(_is_comment(token) or is_token_subtype(token, String))

    def holds(self, at: Point) -> bool:
        offset = self._line_starts[at[0] - 1] + at[1] - 1
        return self._is_prose[bisect_right(self._starts, offset) - 1]
