"""Takes secrets and this machine's paths out of free text.

Every built-in pattern starts at a literal or a word boundary and has bounded look-ahead, so that
its cost is linear in the text.
"""

import os
import re
from collections.abc import Iterable
from functools import cache

from lsp_recorder.capture.inbox import secret_values
from lsp_recorder.model.fates import Fate, parts_of, rewrite
from lsp_recorder.model.record import Session
from lsp_recorder.model.steps import Step
from lsp_recorder.record.privacy.path_names import portable_name

MARK = "[REDACTED]"

_TOKENS = (
    r"(?:gh[pousr]_|github_pat_|glpat-|glrt-|npm_|pypi-|hf_|dop_v1_|shpat_|gsk_|xai-)[\w-]{16,}",
    r"(?:sk|rk)[-_](?:(?:ant|proj|live|test|svcacct|or)[-_][\w-]{10,}|[A-Za-z0-9]{20,})",
    r"whsec_\w{16,}",
    r"x(?:ox[abeprs]|app)-[\w-]{10,}",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}",
    r"(?:AIza|ya29\.|GOCSPX-)[\w-]{20,}",
    r"SG\.[\w-]{16,64}\.[\w-]{16,}",
    r"eyJ[\w-]{8,2000}\.[\w-]{8,}(?:\.[\w-]*)?",
    r"hooks\.slack\.com/services/[\w/]+",
)
_NAME = (
    r"(?:secret|token|passw(?:or)?d|passphrase|pwd|credentials?"
    r"|(?:api|access|private|account|auth|signing|encryption)[_-]?key)"
)
_QUOTED = r"\"[^\"\n]{1,1000}\"|'[^'\n]{1,1000}'"
# Each of these keeps its first group and hides the rest.
_RULES = (
    r"()-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?s:.*?)(?:-----END [A-Z ]{1,50}-----|\Z)",
    rf"()(?<![A-Za-z0-9])(?:{'|'.join(_TOKENS)})",
    r"(://[^\s/:@]{0,200}:)(?!\d{1,5}/)[^\s\"']{1,500}(?=@)",
    r"(://)[\w-]{16,500}(?=@)",
    r"(?i)(\b(?:authorization|cookie)\\?[\"']?[ \t]{0,9}[:=][ \t]{0,9}\\?[\"']?"
    r"(?:(?:bearer|basic|token|digest) )?+)[^\"'\\\n]+",
    r"(?i)(\bbearer )(?=[\w.~+/=-]{0,64}\d)[\w.~+/=-]{12,}",
    r"(\bcurl\b[^\n|;&]{0,200}? (?:-u|--user)[ =]?[\"']?[^\s:]{1,100}:)[^\s\"']+",
    r"(\b(?:mysql\w{0,9}\b[^\n|;&]{0,200}? -p|(?:sshpass|login)\b[^\n|;&]{0,200}? -p ))[^\s-]\S*",
    rf"(?i)(--[\w-]{{0,30}}{_NAME} )(?:{_QUOTED}|[^\s\"'$-]\S*)",
    rf"(?i)(\bset (?:\S{{0,200}}?{_NAME}\w{{0,30}}) (?:--body |-b )?)"
    rf"(?:{_QUOTED}|[^\s\"'$<-]\S{{5,}})",
    r"(\bredis-cli\b[^\n|;&]{0,200}? -a |\bpass:)[^\s\"']+",
    r"(?i)(\b(?:password|identified by) )'[^'\n]{1,200}'",
    r"(\becho )[^|\n]{1,500}(?=\|[^|\n]{0,200}"
    r"(?:--password-stdin|--with-token|sudo -S|secret set))",
    r"(?i)([?&](?:key|sig|signature|x-amz-signature|auth)=)[^\s&\"']{8,}",
    r"(_(?:KEY|PASS|AUTH|PAT)=)(?:" + _QUOTED + r"|[^\s\"'$;&|]\S*)",
)
_ASSIGNMENT = (
    rf"(?i)({_NAME}(?:[_-][a-z0-9_]{{1,30}})?\\?[\"']?(?:: ?str)?"
    rf"(=|[ \t]{{0,9}}(?::=|=>|=|:)[ \t]{{0,9}}| is )\\?)"
    rf"({_QUOTED}|[^\s\"'=&,;)](?:\\[^\"'\n]|[^\s\"'&,;)])*)"
)
_REFERENCE = re.compile(r"\"?\$(?:\w+|\{\w+\}|\(.*)\"?|<\w.*|None|True|False|null|true|false")
_CALL = re.compile(r"[A-Za-z_][\w.]*[(\[].*")
_TYPE = re.compile(
    r"(?:string|number|boolean|unknown|\w{0,12}(?:Token|Secret|Str|String|Key|Credentials))\W?"
)
_FOLDER = r"/[^\s/\"'`:;,|&<>()]++"
_ABSOLUTE = re.compile(
    r"(?:(?<![\w.~/>}*)\]-])|(?<=file://)|(?<= -[A-Za-z])|(?<=[\s\d>]>))" + f"(?:{_FOLDER}){{2,}}"
)
_SAME_EVERYWHERE = ("/dev/", "/bin/", "/usr/bin/")


@cache
def _rules() -> list[re.Pattern[str]]:
    return [re.compile(rule, re.ASCII) for rule in _RULES]


class Redactor:
    def __init__(self, patterns: Iterable[str], roots: Iterable[str]) -> None:
        self._own = [re.compile(pattern) for pattern in patterns]
        self._values = set(secret_values())
        self._roots = sorted(set(roots) - {"/"}, key=len, reverse=True)
        self._done: dict[str, str] = {}

    def learn(self, values: Iterable[str], roots: Iterable[str]) -> None:
        known = len(self._values), len(self._roots)
        self._values.update(values)
        self._roots = sorted({*self._roots, *roots} - {"/"}, key=len, reverse=True)
        if known != (len(self._values), len(self._roots)):
            self._done.clear()

    def text(self, text: str) -> str:
        if text not in self._done:
            self._done[text] = self._without_paths(self.secrets(text))
        return self._done[text]

    def trimmed(self, text: str, limit: int) -> str:
        """Redact first: the cut could leave part of a secret that no pattern knows."""
        clean = self.text(text[: limit + 8000])
        if len(clean) <= limit and len(text) <= limit + 8000:
            return clean
        return clean[: limit - 1] + "…"

    def secrets(self, text: str) -> str:
        for value in sorted(self._values, key=len, reverse=True):
            text = text.replace(value, MARK)
        for pattern in self._own:
            text = MARK.join(pattern.sub(_hide, part) for part in text.split(MARK))
        for rule in _rules():
            text = rule.sub(lambda found: found[1] + MARK, text)
        return re.sub(_ASSIGNMENT, _hide_assigned, text)

    def step(self, step: Step | Session) -> None:
        """Redact each field as its type asks."""
        changes = {Fate.FREE_TEXT: self.text, Fate.LABEL: self.secrets}
        for part in parts_of(step):
            rewrite(part, changes)

    def _without_paths(self, text: str) -> str:
        if "/" not in text:
            return text
        for root in self._roots:
            text = re.sub(rf"(?:file://)?{re.escape(root)}(?:(/)(?=\S)|(?![\w.-]))", _inside, text)
        return _ABSOLUTE.sub(_portable, text)


def _hide(found: re.Match[str]) -> str:
    return MARK if found[0] else ""


def _hide_assigned(found: re.Match[str]) -> str:
    """`TOKEN=abc` and `token: "abc"` hide their value; `token: str` and `token = read()` do not."""
    head, sign, value = found.groups()
    if value.startswith(MARK) or _REFERENCE.fullmatch(value):
        return found[0]
    following = found.string[found.start(3) : found.end() + 200]
    is_closed = value[-1] in "([" or ")" in following or "]" in following
    is_variable = sign == "=" and head.isupper()  # as a shell or a .env file sets one
    if _CALL.fullmatch(value) and is_closed and not is_variable:
        return found[0]
    if sign == "=":
        is_code: object = value.lower() == head.rstrip("=").lower()
    elif ":" in sign and sign.strip() != ":=":
        is_code = _TYPE.fullmatch(value) or (value.isalpha() and len(value) < 6)
    else:
        is_code = re.fullmatch(r"[A-Za-z_.]+|\d{1,5}", value)
    return found[0] if is_code else head + MARK


def _inside(found: re.Match[str]) -> str:
    return "" if found[1] else "."


def _portable(found: re.Match[str]) -> str:
    """`/api/users` is no path of this machine: its first folder does not exist."""
    path = found[0]
    if path.startswith(_SAME_EVERYWHERE) or not os.path.isdir("/" + path.split("/")[1]):
        return path
    return "~" if path == os.path.expanduser("~") else portable_name(path)
