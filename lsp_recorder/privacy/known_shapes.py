"""Secrets that need no judging: a vendor's token, and what fills a slot that only a secret fills.

Each pattern starts at a literal or a word's start and looks ahead a bounded way, so that its cost
is linear in the text. Its first group is the secret.
"""

import re
from collections.abc import Iterator

from lsp_recorder.privacy.value_looks import is_stand_in

Span = tuple[int, int]

_PREFIXED = (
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
_TOKEN = rf"(?<![A-Za-z0-9])({'|'.join(_PREFIXED)})"
_PLAIN_NAME = r"[a-z]{1,15}(?:[_-][a-z]{1,15}\d?){2,}"  # npm_config_user_agent
_PRIVATE_KEY = (
    r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?s:.*?)(?:-----END [A-Z ]{1,50}-----|\Z))"
)

_SAME_COMMAND = r"(?:[^\n|;&]|\\\n){0,200}?"
_ARGUMENT = r"[\"']?((?<=[\"'])[^\"'\n]{1,500}|[^\s\"'`-][^\s\"'`]*)"
_NO_PORT = r"(?![\d:.]+(?:/\w+)?(?:\s|$))"

# A pattern is tried only on a text that has one of its words, in any case.
_SLOTS = {
    r"://[^\s/:@]{0,200}:(?!\d{1,5}/)([^\s\"']{1,500})(?=@)": ["://"],
    r"://([\w-]{16,500})(?=@)": ["://"],
    r"(?i)[?&](?:key|sig|signature|x-amz-signature|auth)=([^\s&\"']{8,})": ["?", "&"],
    r"(?i)\bauthorization\\?[\"']? ?[:=] ?\\?[\"']?(?:bearer|basic|token|digest) ([^\s\"'`\\]+)": [
        "authorization"
    ],
    r"(?i)\bcookie\\?[\"']? ?: ?\\?[\"']?([\w.-]{1,100}=[^\"'`\\\n]+)": ["cookie"],
    r"(?i)\bbearer (?=[\w.~+/=-]{0,64}\d)([\w.~+/=-]{12,})": ["bearer"],
    rf"\bcurl\b{_SAME_COMMAND} (?:-u|--user)[ =]?[\"']?[^\s:]{{1,100}}:([^\s\"']+)": ["curl"],
    rf"\bcurl\b{_SAME_COMMAND} (?:-u|--user)[ =]?[\"']?([^\s:\"']{{8,200}}):(?![^\s\"'])": ["curl"],
    r"(?i)(?:\b|_)pin(?: code)?(?: is |: ?|=)[\"']?(\d{4,12})(?![\w.-]{2})": ["pin"],
    rf"\bcurl\b{_SAME_COMMAND} (?:-b|--cookie) [\"']?[\w.-]{{1,100}}=([^\s\"']+)": ["curl"],
    rf"\bmysql\w{{0,9}}\b{_SAME_COMMAND} -p{_ARGUMENT}": ["mysql"],
    rf"(?:\bsshpass|\blogin| -[uU] \S{{1,100}}){_SAME_COMMAND} -[pP] {_NO_PORT}{_ARGUMENT}": [
        " -p "
    ],
    rf"\b(?:redis-cli\b{_SAME_COMMAND} -a |vault login |pass:(?=\S)){_ARGUMENT}": [
        "redis-cli",
        "vault",
        "pass:",
    ],
    r"(?: -U ?| --user[ =])[\"']?[^\s%\"']{1,100}%([^\s\"']+)": ["%"],  # as Samba's tools take it
    rf"\bopenssl\b{_SAME_COMMAND} -[kK] {_ARGUMENT}": ["openssl"],
    # A line of .pgpass
    r"(?m)^[\w.*-]{1,200}:(?:\d{4,5}|\*):[\w*-]{1,63}:[A-Za-z_][\w.-]{0,62}:(\S+)$": [":"],
    rf"\bsecret set \w{{1,100}} (?:--body|-b) {_ARGUMENT}": ["secret set"],
    r"(?i)\b(?:password|identified by) '([^'\n]{1,200})'": ["password '", "identified by"],
    rf"\b(?:echo|printf)(?: -n| [\"']?%s(?:\\n)?[\"']?)? {_ARGUMENT}[\"']? ?\|[^|\n]{{0,200}}"
    r"(?:--password-stdin|--with-token|sudo -S|secret (?:set|put))": ["|"],
}


def tokens_in(text: str) -> Iterator[Span]:
    """What is a secret wherever it stands, even in a file's name."""
    for found in re.finditer(_TOKEN, text, re.ASCII):
        if not re.fullmatch(_PLAIN_NAME, found[1]):
            yield found.span(1)

    if "PRIVATE KEY" in text:
        for found in re.finditer(_PRIVATE_KEY, text):
            yield found.span(1)


def filled_slots(text: str) -> Iterator[Span]:
    lowered = text.lower()
    for pattern, words in _SLOTS.items():
        if not any(word in lowered for word in words):
            continue
        for found in re.finditer(pattern, text, re.ASCII):
            if not is_stand_in(found[1]):
                yield found.span(1)
