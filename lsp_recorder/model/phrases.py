"""Numbers and lists in a sentence."""

import re
from collections.abc import Sequence

OUR_BUG = "a bug in lsp-recorder (see `lsp-recorder status`)"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def first_few(names: Sequence[str], limit: int = 5) -> str:
    shown = ", ".join(names[:limit])
    rest = len(names) - limit
    return f"{shown} and {rest} more" if rest > 0 else shown


def clipped(text: str, limit: int) -> str:
    """On one line, and cut between words. Only a word that fills half the room is cut itself."""
    text = " ".join(text.split())
    if len(text) <= limit:
        return text
    space = text.rfind(" ", limit // 2, limit - 1)
    return f"{text[:space]} …" if space > 0 else f"{text[: limit - 1]}…"


def sentence(words: str) -> str:
    stop = "" if words.endswith((".", "!", "?", "…")) else "."
    return f"{words[:1].upper()}{words[1:]}{stop}"


def file_names_in(text: str) -> list[str]:
    """The words that can be a file's name without its folder, once each."""
    words = (word.rstrip(".") for word in re.findall(r"[\w.-]+", text))
    return list(dict.fromkeys(word for word in words if "." in word or word.endswith("file")))
