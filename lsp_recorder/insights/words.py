"""Cuts text into search terms, the same way for what is indexed and what is asked."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import pairwise

MAX_TERMS = 32
_HIRAGANA = "\u3041-\u309f"
# Scripts with no spaces between words. A change of script is the only sign of a word's end.
_UNSPACED = (_HIRAGANA, "\u30a1-\u30fa\u30fc", "\u3005\u3400-\u9fff", "\uac00-\ud7a3")
_RUN = re.compile(
    "(" + "|".join(f"[{script}]+" for script in _UNSPACED) + f")|[^\\W{''.join(_UNSPACED)}]+"
)
_PARTS = re.compile(r"_+|(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_GRAMMAR = re.compile(f"[{_HIRAGANA}]+")
_COMMON = frozenset(
    """a about add again all also an and any are as at be but by can change code could did do does
    file files fix for from get had has have how i if in into is it its just let like make me my
    need new no not now of on once one or our please py should so some that the their them then
    there these they this to ts up update us use was we were what when where which why will with
    work would you your ahead commit continue go ok okay push thanks yes 追加 修正 変更""".split()  # noqa: SIM905
)


def indexed(texts: Iterable[str | None]) -> str:
    return " ".join(term for text in texts if text for term in _terms(text, every_letter=True))


def asked(text: str) -> list[str]:
    """Words that tell nothing are left out, unless there are no others."""
    terms = list(dict.fromkeys(_terms(text, every_letter=False)))
    return (telling(terms) or terms)[:MAX_TERMS]


def without_escapes(pattern: str) -> str:
    r"""The word in `\btotal\b` is "total"."""
    return re.sub(r"\\.", " ", pattern)


def telling(terms: list[str]) -> list[str]:
    return [term for term in terms if term not in _COMMON and not _GRAMMAR.fullmatch(term)]


def phrase(term: str) -> str:
    """In quotes, a term is never FTS5 syntax. A term has no quote of its own."""
    return f'"{term}"'


def _terms(text: str, every_letter: bool) -> Iterator[str]:
    for run in _RUN.finditer(unicodedata.normalize("NFKC", text)):
        if letters := run[1]:
            yield from map("".join, pairwise(letters))
            yield from letters if every_letter or len(letters) == 1 else ()
        else:
            # apply_discount and applyDiscount are one name, and also two words.
            parts = [part.casefold() for part in _PARTS.split(run[0][:100]) if part]
            yield from ["".join(parts), *parts] if len(parts) > 1 else parts
