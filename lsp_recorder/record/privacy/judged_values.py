"""Finds secrets of any shape, by what a value looks like and what stands near it.

The surer the context, the less a value needs to look like a secret:

    DB_PASSWORD=swordfish           set under a secret's name: any text
    the key is s3cret-word          after a name that may be a secret's: no word of a language
    log in with this token: 4f9a…   a few words after one: the same, if it is long
    use Zq8vN3xT7bK2mW9cR4yL        with no context: only what is plainly random
"""

import re
from collections.abc import Iterator
from enum import Enum, auto

from lsp_recorder.record.privacy import value_looks as looks
from lsp_recorder.record.privacy.known_shapes import Span

_NEAR = 60  # characters

_PASSWORD = (
    r"passw(?:or)?d|passphrase|passwort|kennwort|contraseña|senha|passe|пароль"
    r"|パスワード|密码|密碼|비밀번호"
)
_CUE = rf"(?i){_PASSWORD}|pass|pwd?|secret|token|credential|key|auth|_pat\b"
_NAME = r"(?:(?<![A-Za-z\d_-])[A-Za-z\d_-]{1,80})"
_WORD = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+"

# These three are matched against a name's words, joined by spaces.
_SURE = (
    rf"(?:{_PASSWORD}|secret|token|credentials?|\bpwd|\w (?:pass|pw)|(?:store|key)pass"
    r"|(?:api|access|private|secret|account|auth|signing|encryption|subscription) ?key)"
)
_MAYBE = rf"(?:{_SURE}|\b(?:key|auth|authorization|pass|pw|pat))\b"
_ABOUT_A_SECRET = r"(?:key id| type| name| ur[il]| file| path)$"

_JOINT = (
    r"[\\\"'`*\]]{0,4}(?:: ?str\b)?"
    r"(?P<sign>=(?![=>])|:-|[ \t]{0,9}(?::=|=>|=(?!=)|:(?!:)|："
    r"|>(?=[^<\n]{1,1000}</)|,|は|是|\n *value:)| is\b:?| )"
    r"[*\s]{0,20}"
)
_VALUE = (
    r"(?:\\?(?P<quote>[\"'`])(?P<quoted>(?:(?!\\?(?P=quote))[^\n]){1,1000})\\?(?P=quote)"
    r"|[\"'`]?(?P<bare>(?:\\[^\"'\nnrt]|&(?![\w-]+=|&)|[^\s\"'`\\&,;<)\u3000-\u9fff]){1,1000}))"
)
_CODE = (
    r"[&*]?[A-Za-z_][\w?!]*(?:(?:\.|::|->)[A-Za-z_][\w?!]*)*[(\[].*"  # a call or an index
    r"|[&*]?[A-Za-z_]+(?:(?:\??\.|::|->)[A-Za-z_]\w*)+|[&*]\w+"  # an attribute or a pointer
    r"|[\[{(].*|\d?>.*"  # a structure or a redirection
)

# What a name that is not surely a secret's often has for a value: a short word, a name, a pattern.
_ORDINARY = r".{,7}|[a-z_]+_[a-z]+\d?|[A-Z\d_]+|.*[\[({].*"

_CANDIDATE = r"(?<!\\)[\w+/!@#$%^&*-]{6,}={0,2}"
_OF_A_SECRET = rf"(?i)(?:{_PASSWORD}|secret|token|credential|\bkey\b|\blog ?in\b)"
_INTRODUCED = r"(?:[:=]|\bis|\bist|\bes|\best)\s+[\"'`]?$"
_AN_ID = r"(?:\b(?i:id|commit|hash|sha\d*|h1|integrity|checksum|digest)|_id|Id|ID)s?\W{0,6}$"
_ID_PREFIX = r"(?:\w*toolu|msg|req|resp|call|sha\d+)[_-]"


class Name(Enum):
    SURE = auto()  # DB_PASSWORD, apiKey
    MAYBE = auto()  # key, token_counts
    OTHER = auto()  # keyboard, author


def named_values(text: str) -> Iterator[Span]:
    """The secrets that directly follow their name."""
    if not re.search(_CUE, text):
        return
    follower = re.compile(_JOINT + _VALUE)
    for name in re.finditer(rf"{_NAME}(?![^\W\d_])|(?i:{_PASSWORD})", text):
        if not re.search(_CUE, name[0]):
            continue
        found = follower.match(text, name.end())
        if found and _is_secret(name[0], found):
            yield _value_span(found)


def _value_span(found: re.Match[str]) -> Span:
    if found["quoted"]:
        return found.span("quoted")
    return found.start("bare"), found.start("bare") + len(_value_of(found))


def _value_of(found: re.Match[str]) -> str:
    return found["quoted"] or found["bare"].rstrip(".:}")


def _is_secret(name: str, found: re.Match[str]) -> bool:
    kind, value = _kind_of(name), _value_of(found)
    if kind is Name.OTHER or not value or looks.is_path(value):
        return False
    if looks.is_stand_in(found["quoted"] or found["bare"]):
        return False

    is_variable = name.isupper() and found["sign"] in ("=", ":-")  # as a shell or .env sets one
    if found["bare"] and not is_variable and re.fullmatch(_CODE, value):
        return False
    if kind is Name.SURE and (is_variable or _is_literal(name, found)):
        return True

    if found["sign"] in (" ", ",") and not name.startswith("-"):  # the two may be mere neighbours
        return kind is Name.SURE and looks.is_made_up(value) and not looks.is_commit_id(value)
    if kind is Name.MAYBE and not looks.is_opaque(value) and re.fullmatch(_ORDINARY, value):
        return False
    return looks.is_made_up(value)


def _words_of(name: str) -> list[str]:
    words = re.findall(_WORD, name) if name.isascii() else [name]
    return [word.lower() for word in words]


def _kind_of(name: str) -> Name:
    words = " ".join(_words_of(name))
    if re.search(_ABOUT_A_SECRET, words):
        return Name.OTHER
    if re.search(f"{_SURE}$", words):
        return Name.SURE
    return Name.MAYBE if re.search(_MAYBE, words) else Name.OTHER


def _is_literal(name: str, found: re.Match[str]) -> bool:
    """Whether the text sets the name to this very value, and is no code or sentence about it."""
    sign, value = found["sign"].strip(), _value_of(found)
    if looks.is_type(value):
        return False
    if _words_of(value) == _words_of(name) and not re.search(r"\d", value):
        return False  # API_KEY = "api_key"
    if found["quoted"] and found["quote"] != "`":
        return sign in ("=", ":", ":=", "=>") or name.startswith("-")
    if re.fullmatch(r"[A-Za-z_]+", value) and _words_of(value)[-1:] == _words_of(name)[-1:]:
        return False  # connect(password=user_password)
    if found["sign"] == "=":
        return True
    if name.startswith("-") and not sign:
        return len(value) > len("options") and not value.startswith("-")

    after = found.string[found.end() : found.end() + 1]
    stands_alone = after in ("", "\n", "\r", '"', "'") or sign == ">"
    return sign in (":", ">", "value:") and stands_alone and len(value) >= looks.MIN_PASSWORD


def lone_values(text: str) -> Iterator[Span]:
    """The secrets that have no name directly before them."""
    for found in re.finditer(_CANDIDATE, text, re.ASCII):
        value = found[0]
        if value.islower() and value.replace("_", "").isalpha():
            continue  # nearly every word ends here
        before = text[max(0, found.start() - _NEAR) : found.start()]
        if _is_lone_secret(value, before.rpartition("\n")[2]):
            yield found.span()


def _is_lone_secret(value: str, before: str) -> bool:
    is_part_of_path = re.search(r"[.~>]$|://\S*$", before) or value.startswith("/")
    if is_part_of_path or not looks.is_made_up(value) or looks.is_stand_in(value):
        return False
    if re.match(_ID_PREFIX, value) or re.search(_AN_ID, before):
        return False
    if looks.is_random(value):
        return True

    if looks.is_path(value) or not re.search(_INTRODUCED, before):
        return False
    if re.search(f"(?i){_PASSWORD}", before):
        return True
    return bool(re.search(_OF_A_SECRET, before)) and looks.is_opaque(value)
