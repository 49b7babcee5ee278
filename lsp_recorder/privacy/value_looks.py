"""What a value looks like by itself, with no regard to what stands near it.

Zq8vN3xT7bK2mW9cR4yL   random: nobody would type it as a name
9fceb02d0ae598e95dc9   opaque: it may be a key, or a commit's id
hunter2!               made up: it may be a password
Uint8Array, $TOKEN     none of these
"""

import re
from functools import cache

MIN_RANDOM = 16
LONG = 24
_MIN_HEX = 12
MIN_PASSWORD = 6
_MIN_TYPED, _MAX_TYPED = 8, 64

# For each letter, those that often follow it in the words of a program.
_FOLLOWERS = (
    "a:bcdgiklmnprstuvy b:aeilorsuy c:aehiklorstu d:adeilorsu e:acdefglmnpqrstvwxy f:aefiloru "
    "g:eilnrsu h:aeio i:abcdefglmnoprstvxz k:eis l:adeilostuy m:abeimopsu n:acdefgiklnopstuv "
    "o:abcdfgklmnoprstuvw p:aeiloprstuy q:u r:acdegimnorstuy s:acehilopstuy t:acehiloprstuy "
    "u:abceilmnprst v:aei w:aeior x:cept y:pst z:e "
)
_USUAL_PAIRS = {row[0] + second for row in _FOLLOWERS.split() for second in row[2:]}
_HEX = re.compile(r"[0-9a-f-]+|[0-9A-F-]+")
_ONE_WORD = re.compile(r"[\w!@#$%^&*+/=~.,;:?|()-]+")
# Names with a number in them: of a cipher, a version, a ticket, a measure, a port or a line
_NUMBERED_NAME = (
    r".*(?<!\d)(?:16|32|64|128|256|384|512|2048|4096|25519)(?!\d)[\w-]*|.*\d\.\d.*"
    r"|[A-Za-z-]+[-#]\d+|(?:RFC|ISO|CVE|TS|SC)[\d-]+|\W?\d+[-_]?[A-Za-z-]+|.*:\d+(?:\W.*)?"
    r"|[0-9a-f-]+|.*[=/(<\[{].*|\w+(?:[_.][A-Za-z]\w*){2,}|[a-z]+(?:-[a-z\d]+){2,}"
    r"|[\w.+-]+@[\w-]+\.[a-z.]+"
)
_REFERENCE = re.compile(
    r"\$(?:[A-Z_][A-Z\d_]*|[a-z_][a-z_]*\d?|\d)\b|\$[{(]"  # a shell's variable
    r"|%\w+%|%\(?\w*\)?s$|\{\{|\{[\w.]*\}|<[\w /.-]+>"  # a template's slot
    r"| \+ \w"  # the end of one string, and a variable that is added to it
)
_STAND_IN = re.compile(
    r"[x*.…_-]+|.{0,20}(?:\.\.\.|…|\*{4,})|(?:your|some)[_ -].*|.*[_-]here|\[?redacted.*"
    r"|none|null|nil|undefined|true|false|yes|no",
    re.I,
)
_TYPE = re.compile(
    r"(?:[A-Z][a-z]+(?:8|16|32|64|128|256|512)?){2,}\W?|&?[a-z]{1,7}(?:8|16|32|64|128)"
    r"|&?(?:[Ss]tring|str|number|boolean|unknown|object|bytes|Buffer|Token|Secret)\W{0,2}"
)
_PATH = re.compile(
    r"(?:[.~]{0,2}/|https?://)[\w./~-]*|[\w./-]+\.[a-z]{1,4}(?::\d+.*)?|[a-z\d_-]+(?:/[a-z_-]+)+/?"
)


def is_random(value: str) -> bool:
    """Long, and with little in it that can be spoken. In one case it must be longer still."""
    if len(value) < MIN_RANDOM or _HEX.fullmatch(value):
        return False
    if value.islower() or value.isupper():
        runs = re.findall(rf"[A-Za-z\d]{{{LONG},}}", value)
        return any(
            not _HEX.fullmatch(run.removeprefix("0x")) and _is_mostly_noise(run) for run in runs
        )

    is_varied = len(value) >= LONG or any(map(str.isdigit, value))
    if is_varied and _is_mostly_noise(value):
        return True
    # A long prefix of words can outweigh the noise after it.
    last = re.split(r"[_-]", value)[-1]
    return last != value and len(last) >= LONG and is_random(last)


def is_typed_password(value: str) -> bool:
    """A word with several digits or a sign, as in `Welc0me2026!`, and no name that we know."""
    if not _MIN_TYPED <= len(value) <= _MAX_TYPED or not re.search(r"[^\W\d_]{3}", value):
        return False
    if re.search(r"[^\w!-~]", value):
        return False
    digits = sum(map(str.isdigit, value))
    has_sign = bool(re.search(r"[!@#$%^&*]", value))
    if digits < 2 and not (has_sign and digits):
        return False
    return not (re.fullmatch(_NUMBERED_NAME, value) or is_stand_in(value) or is_type(value))


def is_opaque(value: str) -> bool:
    """It is long, and no word or name: a key or an id, in any alphabet."""
    has_digit = any(map(str.isdigit, value))
    if _HEX.fullmatch(value) and has_digit:
        return len(value.replace("-", "")) >= _MIN_HEX and not value[4::3].startswith("--")
    return _is_mostly_noise(value)


def is_made_up(value: str) -> bool:
    """Opaque, or letters with a digit or a sign among them, as people make passwords."""
    if len(value) < MIN_PASSWORD or not _ONE_WORD.fullmatch(value):
        return False
    if is_opaque(value):
        return True
    has_letter = re.search(r"[^\W\d_]", value)
    has_other = re.search(r"\d|[!@#$%^&*].", value.strip("*"))
    return bool(has_letter and has_other) and not is_type(value)


def is_type(value: str) -> bool:
    return bool(_TYPE.fullmatch(value))


def is_path(value: str) -> bool:
    """A key in base64 can start with a slash too."""
    return bool(_PATH.fullmatch(value)) and not is_random(value)


def is_commit_id(value: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{7,12}", value))


def is_stand_in(value: str) -> bool:
    """A variable, a template's slot, or what people write in place of a secret."""
    return bool(_REFERENCE.match(value) or _STAND_IN.fullmatch(value))


def _is_mostly_noise(value: str) -> bool:
    """Four in five neighbours in a name are usual ones, and one in five in random text."""
    if len(value) < _MIN_HEX or not value.isascii():
        return False
    usual = sum(map(_is_usual, value, value[1:]))
    limit = 0.5 if value.islower() or value.isupper() else 0.42  # one case has more by chance
    return usual < limit * (len(value) - 1)


@cache  # there are few pairs of ASCII, and a long line asks for millions
def _is_usual(first: str, second: str) -> bool:
    if not second.isalnum():
        return True  # names are joined by signs
    if ord(second) == ord(first) + 1:
        return True  # an alphabet
    if first.isdigit():
        return second.isdigit()
    starts_word = first.islower() and second.isupper()
    return not starts_word and (first + second).lower() in _USUAL_PAIRS
