"""Lines of source as pieces of text, each with the class that colours it."""

from pygments import token
from pygments.lexers import get_lexer_for_filename
from pygments.util import ClassNotFound

from lsp_recorder.render.outline import visible

Pieces = list[tuple[str, str]]
_CLASSES = (
    (token.Comment, "c"),
    (token.Keyword, "k"),
    (token.Operator.Word, "k"),
    (token.String, "s"),
    (token.Number, "n"),
    (token.Name.Function, "f"),
    (token.Name.Class, "f"),
    (token.Name.Decorator, "f"),
    (token.Name.Tag, "f"),
)
_LONGEST_LEXED = 2000  # of a line; a lexer's patterns can be slow on minified code
_BYTES_LEXED = 1_500_000  # for one page


class Highlighter:
    def __init__(self) -> None:
        self._room = _BYTES_LEXED

    def lines(self, path: str, lines: list[bytes]) -> list[Pieces]:
        """They must begin at the file's first line. Past the limits, they come back plain."""
        texts = [visible(line.decode(errors="replace")) for line in lines]
        plain = [[("", text)] for text in texts]
        size = sum(map(len, texts))
        if not size or size > self._room or max(map(len, texts)) > _LONGEST_LEXED:
            return plain
        try:
            lexer = get_lexer_for_filename(path, stripnl=False, ensurenl=False)
        except ClassNotFound:
            return plain

        self._room -= size
        coloured: list[Pieces] = [[]]
        for kind, text in lexer.get_tokens("\n".join(texts) + "\n"):
            name = next(
                (name for family, name in _CLASSES if token.is_token_subtype(kind, family)), ""
            )
            first, *others = text.split("\n")
            coloured[-1].append((name, first))
            coloured += [[(name, each)] for each in others]
        is_whole = [text_of(pieces) for pieces in coloured[: len(texts)]] == texts
        return coloured[: len(texts)] if is_whole else plain


def text_of(pieces: Pieces) -> str:
    return "".join(text for _, text in pieces)
