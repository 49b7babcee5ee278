"""Finds the secrets that directly follow their name. The surer the name, the less a value needs.

    DB_PASSWORD=swordfish           set under a secret's name: any text
    the key is s3cret-word          after a name that may be a secret's: no word of a language

A value runs to the end of its word, whatever signs it has. If it is made of words, as a passphrase
is, it runs to the end of its line.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from lsp_recorder.privacy import value_looks as looks
from lsp_recorder.privacy.known_shapes import Span
from lsp_recorder.privacy.secret_names import CUE, PASSWORD, PHRASE, Name, kind_of, words_of

_JUDGED = 100  # characters at a value's start. A line that is dense with names stays cheap.

_NAME = rf"(?<![A-Za-z\d_-])[A-Za-z\d_-]{{1,80}}+(?![^\W\d_])|(?i:{PASSWORD})"
_JOINT = (
    r"[\\\"'`*\]]{0,4}(?:: ?str\b)?"
    r"(?P<sign>=(?![=>])|:-|[ \t]{0,9}(?::=|=>|=(?!=)|:(?!:)|："
    r"|>(?=[^<\n]{1,1000}</)|,|は|是|\n *value:| value=|\{\s{1,9}default *=)| is\b:?| )"
    r"[*\s]{0,20}"
    r"(?:[|>][-+]?\r?\n\s{1,40})?"  # YAML's value on the next line
)
_QUOTED = (
    r"\\?(?P<quote>[\"'`])(?P<quoted>(?>(?:(?!\\?(?P=quote))[^\n]){1,1000}))\\?(?P=quote)(?!\w)"
)
# A word ends at a space, at the next key of a list or query, at a closing tag or a closing quote.
_WORD_END = r"[\s\u3000-\u9fff\uff0c]|[,;&] ?[\w-]{1,40}=|&&|</|\\?[\"'`](?!\w)|\\[nrt]"
_FOLLOWER = rf"{_JOINT}(?:{_QUOTED}|[\"'`]?(?P<bare>(?>(?:(?!{_WORD_END}).){{1,{_JUDGED}}})))"
_CODE = (
    r"[&*]?[A-Za-z_][\w?!]*(?:(?:\.|::|->)[A-Za-z_][\w?!]*)*[(\[<].*"  # a call, index or generic
    r"|[&*]?[A-Za-z_]+(?:(?:\??\.|::|->)[A-Za-z_]\w*)+|[&*]\w+"  # an attribute or a pointer
    r"|[\[{(].*|\d?>.*"  # a structure or a redirection
)
# What a name that is not surely a secret's often has for a value: a short word, a name, a pattern.
_ORDINARY = r".{,7}|[a-z_]+_[a-z]+\d?|[A-Z\d_]+|.*[\[({].*|-*(?:[a-z]+-){2,}\d*"

_LETTER = r"[^\W\d_]"
_SEVERAL_WORDS = (
    # As an app password is shown, in groups of four
    rf"(?i)(?:{PASSWORD})\w{{0,20}}\W{{1,4}}(?:is\W{{1,3}})?"
    r"((?:[a-z\d]{4}[ -]){3,7}[a-z\d]{4})(?![\w ]{2})",
    # As a line of .env or YAML. A command that follows a variable has an option or a path.
    rf"(?im)^[ \t]{{0,20}}(?:export )?\w{{0,40}}(?:{PASSWORD}|pass|secret)"
    rf"(?:=({_LETTER}{{1,40}}(?: [^\s/=-]{{1,40}}){{1,30}})"
    rf"|: ({_LETTER}{{4,40}}(?: \w{{4,40}}){{2,30}}))\r?$",
    # Set under the name of a phrase
    rf"(?i)(?:{PHRASE})[^\n:=.]{{0,30}}?(?:[\"']? ?[:=]| is:?| are:?)\s{{0,9}}"
    r"(?:[\"'`]([^\n\"'`]{8,400})"
    rf"|((?:{_LETTER}{{3,20}},? ){{3,40}}{_LETTER}{{3,20}})\.?(?=$|[\n\"'`]))",
    # Twelve words or more, anywhere after that name
    rf"(?i)(?:{PHRASE})[^\n.]{{0,40}}?\W((?:[a-z]{{3,8}},? ){{11,23}}[a-z]{{3,8}})\b",
)


class _Setting(NamedTuple):
    name: str
    sign: str
    quote: str | None
    value: str
    ends_there: bool  # nothing but a line's end or a quote follows


def named_values(text: str) -> Iterator[Span]:
    lowered = text.lower()
    if not re.search(CUE, lowered):
        return
    position = 0
    for name in re.finditer(_NAME, text):
        if name.start() < position or kind_of(name[0]) is Name.OTHER:
            continue
        found = re.compile(_FOLLOWER).match(text, name.end())
        if found and _is_secret(_setting(name[0], found)):
            start, position = _span_of(found)
            yield start, position
    if re.search(rf"{PASSWORD}|{PHRASE}|pass\W|secret[=:]", lowered):
        yield from _several_words(text)


def _several_words(text: str) -> Iterator[Span]:
    for pattern in _SEVERAL_WORDS:
        for found in re.finditer(pattern, text):
            group = found.lastindex or 0
            if not looks.is_stand_in(found[group]):
                yield found.span(group)


def _setting(name: str, found: re.Match[str]) -> _Setting:
    value = (found["quoted"] or _without_closing_signs(found["bare"]))[:_JUDGED]
    after = found.string[found.end() : found.end() + 1]
    ends_there = after in ("", "\n", "\r", '"', "'") and not found[0].endswith((",", ";", ")"))
    return _Setting(name, found["sign"], found["quote"], value, ends_there)


def _span_of(found: re.Match[str]) -> Span:
    if found["quoted"]:
        return found.span("quoted")
    text, start = found.string, found.start("bare")
    end = re.compile(_WORD_END).search(text, found.end())
    return start, start + len(_without_closing_signs(text[start : end.start() if end else None]))


def _without_closing_signs(word: str) -> str:
    """Those of the sentence or the code round it. Three dots stand for something left out."""
    return word if word.endswith("...") else word.rstrip(".:,;)}\\")


@lru_cache(maxsize=1024)
def _is_secret(setting: _Setting) -> bool:
    name, sign, quote, value, _ = setting
    kind = kind_of(name)
    if not value or looks.is_stand_in(value) or _is_a_file(value, kind):
        return False

    is_variable = name.isupper() and sign in ("=", ":-")  # as a shell or .env sets one
    if not quote and not is_variable and _is_code(value):
        return False
    if kind is Name.SURE and (is_variable or _is_literal(setting)):
        return True

    if sign in (" ", ",") and not name.startswith("-"):  # the two may be mere neighbours
        return kind is Name.SURE and looks.is_made_up(value) and not looks.is_commit_id(value)
    if kind is Name.MAYBE and not looks.is_opaque(value) and re.fullmatch(_ORDINARY, value):
        return False
    return looks.is_made_up(value)


def _is_code(value: str) -> bool:
    """A password can have brackets too, but they do not pair, or letters follow them."""
    first = re.split(r"[,;)]", value)[0]
    has_stray_bracket = value.count(")") > value.count("(") or re.search(r"\)\w", value)
    is_typed = has_stray_bracket and looks.is_typed_password(value)
    return bool(re.fullmatch(_CODE, first)) and not is_typed


def _is_a_file(value: str, kind: Name) -> bool:
    """`hunter22.abc` could be a file's name, but not under the name of a password."""
    may_be_password = kind is Name.SURE and "/" not in value[1:] and bool(re.search(r"\d", value))
    return looks.is_path(value) and not (may_be_password and ":" not in value)


def _is_literal(setting: _Setting) -> bool:
    """Whether the text sets the name to this very value, and is no code or sentence about it."""
    name, sign, quote, value, ends_there = setting
    sign = sign.strip()
    if looks.is_type(value):
        return False
    if words_of(value) == words_of(name) and not re.search(r"\d", value):
        return False  # API_KEY = "api_key"
    if quote and quote != "`":
        is_a_label = " " in value and words_of(name)[-1] in words_of(value)  # "Forgot password?"
        return not is_a_label and (sign.endswith(("=", ":", "=>")) or name.startswith("-"))
    if re.fullmatch(r"[A-Za-z_]+", value) and words_of(value)[-1:] == words_of(name)[-1:]:
        return False  # connect(password=user_password)
    if setting.sign == "=":
        return True
    if name.startswith("-") and not sign:
        return len(value) > len("options") and not value.startswith("-")

    stands_alone = ends_there or sign == ">"
    return sign in (":", ">", "value:") and stands_alone and len(value) >= looks.MIN_PASSWORD
