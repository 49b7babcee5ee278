"""Which options a reply picks by their numbers or letters.

    "let's do 2 pls"    "B"    "1-3"    "the second, please"    "2, not 1"

Numbers are read in any language, ordinals in English, and denials in a few more.
"""

import re

_MARK = re.compile(r"(?a)(?<![\w.'’/-])(\d\d?|[A-Eb-e])(?![\w'’/À-ɏ-]|\.\w)|^\W*(a)\W*$")
_ORDINALS = ("first", "second", "third", "fourth")
_ORDINAL = "|".join(_ORDINALS)
# As "the second, please", and not as in "the first bug" or "first run the tests"
_THE_ORDINAL = re.compile(rf"(?i)\bthe ({_ORDINAL})(?=\s*(?:one|option|way|please|pls|[,.;!]|$))")
_LAST_ORDINAL = re.compile(rf"(?i)\b({_ORDINAL})(?: one| option| please| pls)?\W{{0,9}}$")
_DENIAL = (
    r"n['’]t\b|\b(?:not|dont|never|neither|except|excluding|skip|drop|without|apart from|instead of"
    r"|(?:all|\w{3,5}thing) but|(?:other|rather) than|nicht|außer|statt|pas|sauf|não|menos|не)\b"
)
_NUMBER = rf"(?:\d\d?|(?-i:[A-E])|the (?:{_ORDINAL}))\b"
# As "don't do 1 or 3", and "1 yes, 2 no"
_RULED_OUT = re.compile(
    rf"(?i)(?:{_DENIAL})(?: (?!and |but )[^\W\d]{{1,12}}){{0,2}}? {_NUMBER}"
    rf"(?:,? ?(?:and |n?or )?{_NUMBER}){{0,9}}"
    rf"|\b{_NUMBER}:? (?:no|nein|non)(?=\s*(?:[,.;!]|$))"
)
_DENIES_ANYTHING = re.compile(rf"(?i){_DENIAL}|\bno \w")

Options = dict[str, str]  # by number or letter


def picked_by_number(reply: str, options: Options) -> list[str]:
    ruled_out = ", ".join(_RULED_OUT.findall(reply))
    marks = marks_in(reply, options) - marks_in(ruled_out, options)
    return [mark for mark in options if mark in marks]


def marks_in(text: str, options: Options) -> set[str]:
    marks = {(found[1] or found[2]).lower() for found in _MARK.finditer(text)}
    for first, last in re.findall(r"\b(\d\d?) ?[-–] ?(\d\d?)\b", text):
        marks.update(map(str, range(int(first), int(last) + 1)))
    ordinals = _ordinals_in(text)
    marks.update(mark for mark, word in zip(options, _ORDINALS, strict=False) if word in ordinals)
    return marks & options.keys()


def _ordinals_in(text: str) -> list[str]:
    return [word.lower() for word in _THE_ORDINAL.findall(text) or _LAST_ORDINAL.findall(text)]


def has_an_ordinal(reply: str) -> bool:
    return bool(_THE_ORDINAL.search(reply))


def has_a_denial(reply: str) -> bool:
    return bool(_DENIES_ANYTHING.search(reply))
