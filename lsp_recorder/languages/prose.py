"""Tells comments and strings from code, in the languages for which we have no grammar."""

from bisect import bisect_right
from itertools import accumulate

from pygments.lexers import get_lexer_for_filename
from pygments.token import Comment, String, is_token_subtype
from pygments.util import ClassNotFound

from lsp_recorder.languages.shapes import Point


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
            is_comment = is_token_subtype(token, Comment) and token != Comment.Preproc
            self._is_prose.append(is_comment or is_token_subtype(token, String))

    def holds(self, at: Point) -> bool:
        offset = self._line_starts[at[0] - 1] + at[1] - 1
        return self._is_prose[bisect_right(self._starts, offset) - 1]
