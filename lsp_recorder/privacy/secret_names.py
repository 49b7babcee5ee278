"""What a name says about the value that is set under it."""

import re
from enum import Enum, auto
from functools import lru_cache

PASSWORD = (
    r"passw(?:or)?d|pass ?phrase|passwort|kennwort|wachtwoord|contraseña|senha|\bpasse\b|hasło"
    r"|пароль|パスワード|密码|密碼|비밀번호"
)
# The value of one of these is several words.
PHRASE = r"pass ?phrase|mnemonic|(?:seed|recovery|secret)[ _-]?(?:phrase|words)"
# Every name of a secret has one of these in it.
CUE = rf"{PASSWORD}|{PHRASE}|pass|pw|secret|token|cred|key|auth|login|_pat\b"

_WORD = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+"
# These three are matched against a name's words, joined by spaces.
_SURE = (
    rf"(?:{PASSWORD}|{PHRASE}|secret|token|credentials?|\bpwd|\w (?:pass|pw)|(?:store|key)pass"
    r"|(?:api|access|private|secret|account|auth|signing|encryption|subscription) ?key)"
)
_MAYBE = rf"(?:{_SURE}|\b(?:key|auth|authorization|pass|pw|pat|creds|login))\b"
_ABOUT_A_SECRET = r"(?:key id| type| name| ur[il]| file| path|idempotency key)$"


class Name(Enum):
    SURE = auto()  # DB_PASSWORD, apiKey
    MAYBE = auto()  # key, token_counts
    OTHER = auto()  # keyboard, author


def words_of(name: str) -> list[str]:
    words = re.findall(_WORD, name) if name.isascii() else [name]
    return [word.lower() for word in words]


@lru_cache(maxsize=8192)
def kind_of(name: str) -> Name:
    if not re.search(CUE, name.lower()):
        return Name.OTHER
    words = " ".join(words_of(name))
    if re.search(_ABOUT_A_SECRET, words):
        return Name.OTHER
    if re.search(f"{_SURE}$", words):
        return Name.SURE
    return Name.MAYBE if re.search(_MAYBE, words) else Name.OTHER
