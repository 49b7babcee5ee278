"""Finds the secrets that have no name directly before them.

…/hooks/1187/Zq8vN3xT7bK2mW9cR4yL     a long random run, wherever it stands, unless it is an id
I set the password to N3wAdmin2026!   what people choose for a password, near that word
log in as admin / Welc0me2026!        the same, as the second of a pair
log in with this token: 4f9a…         hex, a few words after the name of a secret
"""

import re
from collections.abc import Iterator

from lsp_recorder.privacy import value_looks as looks
from lsp_recorder.privacy.known_shapes import Span
from lsp_recorder.privacy.secret_names import PASSWORD

_NEAR = 60  # characters
_LONGEST_PAIR = 256  # a user, a password and a host

_RUN = re.compile(r"(?<!\\)[\w+/!@#$%^&*-]{12,}={0,2}", re.ASCII)
_PLAIN_WORDS = r"(?>(?:[a-z]{0,15}+[_/-])*)[a-z]{0,15}"  # nearly every run ends here
_PART = re.compile(rf"[\w+-]{{{looks.MIN_RANDOM},}}={{0,2}}", re.ASCII)  # as between slashes
_OF_A_SECRET = rf"(?i){PASSWORD}|secret|token|credential|\bkey\b|\blog ?in\b"
_INTRODUCED = r"(?:[:=]|\bis|\bist|\bes|\best)\s+[\"'`]?$"

_AN_ID = (
    r"(?:\b(?i:id|commit|hash|sha\d*|md5|h1|integrity|checksum|digest|etag|nonce)|_id|Id|ID)s?"
    r"\W{0,6}$|/(?:store|ipfs|folders/\w\w)/$"
)
_ID_PREFIX = r"(?:\w*toolu|msg|req|resp|call|run|ses|tmp|sha\d+|cus|sub|pi|ch|price|evt)[_-]"
_ULID = r"(?:\w+_)?0[0-7][0-9A-HJKMNP-TV-Z]{24}"
_HASH_LENGTHS = (*range(32, 41), 64, 96, 128)  # a commit's id may be cut
_TAKES_A_KEY = r"/v\d/$|[?&][\w-]{1,30}=$|\w{12}\.$"

_WORD = re.compile(r"[^\s\"'`|\u3000-\u9fff\uff0c]{8,}")
_OF_AN_ACCOUNT = (
    r"(?i)\b(?:(?:log|sign)(?:ged|ed)? ?[io]n|creds?|credentials?|auth|user(?:name)?|account"
    r"|admin|root)\b|\w@\w| -u "
)
_SECOND_OF_A_PAIR = r"\w[\"'`]? ?[:/,|] ?[\"'`]?$|\b(?:with|and) [\"'`]?$"
_PASSWORD_OPTION = r" -[pPw] ?[\"']?$"


def lone_values(text: str) -> Iterator[Span]:
    for found in _RUN.finditer(text):
        if not re.fullmatch(_PLAIN_WORDS, found[0]):
            yield from _random_in(found)
    for found in _WORD.finditer(text):
        if len(found[0]) <= _LONGEST_PAIR and re.search(r"\d", found[0]):
            yield from _passwords_in(found)


def _before(text: str, start: int) -> str:
    return text[max(0, start - _NEAR) : start].rpartition("\n")[2]


def _random_in(run: re.Match[str]) -> Iterator[Span]:
    """A key in base64 has slashes of its own. In a path or an address, they part its pieces."""
    text, value = run.string, run[0]
    before = _before(text, run.start())
    if _is_whole_secret(value, before) and not _is_id(value, before):
        yield run.span()
        return

    for part in _PART.finditer(text, *run.span()):
        if looks.is_random(part[0]) or _is_hex_key(part[0], _before(text, part.start())):
            is_an_id = _is_id(part[0], _before(text, part.start())) or _is_id(value, before)
            if not is_an_id and not looks.is_stand_in(value):
                yield part.span()


def _is_whole_secret(value: str, before: str) -> bool:
    if looks.is_stand_in(value):
        return False
    if before.rstrip("\"'`").endswith(" ") and _is_introduced(value, before):
        return True
    if "/" in value and (value.islower() or re.search(r"[.~>:]$|://[^\s?#]*$", before)):
        return False
    return looks.is_random(value)


def _is_id(value: str, before: str) -> bool:
    return bool(
        re.match(_ID_PREFIX, value) or re.fullmatch(_ULID, value) or re.search(_AN_ID, before)
    )


def _is_introduced(value: str, before: str) -> bool:
    if not re.search(_INTRODUCED, before) or not re.search(_OF_A_SECRET, before):
        return False
    return looks.is_opaque(value) and not looks.is_path(value)


def _is_hex_key(value: str, before: str) -> bool:
    """Hex with the length of a hash is an id, except where an address takes a key."""
    if not re.fullmatch(r"[0-9a-fA-F]{32,}", value):
        return False
    if len(value) not in _HASH_LENGTHS:
        return True
    return len(value) in (32, 64) and bool(re.search(_TAKES_A_KEY, before))


def _passwords_in(word: re.Match[str]) -> Iterator[Span]:
    """The whole word, or what follows a user's name in it, as in `app:Wint3r2026@db`."""
    text = word.string
    for start, end in _pieces_of(word):
        value = text[start:end]
        if looks.is_typed_password(value) and _is_where_a_password_stands(text, start, end):
            yield start, end
            return


def _pieces_of(word: re.Match[str]) -> Iterator[Span]:
    text, (start, end) = word.string, word.span()
    end -= len(word[0]) - len(word[0].rstrip(".,;:)*"))
    start += len(word[0]) - len(word[0].lstrip("(*"))
    if in_address := re.match(r"[\w.+-]{1,60}[:/]([^/]+)@[\w.(-]", text[start:end]):
        yield start + in_address.start(1), start + in_address.end(1)
    if glued := re.match(r"-[pP](?=\w)|[\w@.:+-]{1,120}[:,](?=[^/:])", text[start:end]):
        yield start + glued.end(), end
    yield start, end


def _is_where_a_password_stands(text: str, start: int, end: int) -> bool:
    before, after = _before(text, start), text[end : end + _NEAR].partition("\n")[0]
    if re.search(_AN_ID, before):
        return False
    if before.endswith("| "):  # a cell of a table, whose heading is above
        before = text[max(0, start - 5 * _NEAR) : start]
    if re.search(rf"(?i){PASSWORD}|pgpass", f"{before} {after}") or re.search(
        _PASSWORD_OPTION, before
    ):
        return True
    is_paired = re.search(_SECOND_OF_A_PAIR, before)
    return bool(is_paired and (after.startswith("@") or re.search(_OF_AN_ACCOUNT, before)))
