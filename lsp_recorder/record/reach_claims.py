"""Finds what the agent claimed about the reach of its change."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

About = Literal["callers", "api", "reach"]
_USES = r"(?:callers?|call[ -]?sites?|usages?|uses|references|occurrences|imports)"
_DONE = r"(?:updated|changed|fixed|migrated|renamed|replaced|adjusted)"
_API = r"(?:(?:public )?(?:API|interface)|signatures?)"
_PATTERNS: dict[About, str] = {
    "callers": (
        rf"\b{_DONE} (?:all|every)\b(?: \S+){{0,3}} {_USES}\b"
        rf"|\b(?:all|every)\b(?: \S+){{0,3}} {_USES}\b(?: \S+){{0,5}} {_DONE}\b"
        rf"|\bno (?:\w+ ){{0,2}}{_USES}\b(?: \S+){{0,5}} (?:remains?|left)\b"
        rf"|\bno remaining {_USES}\b"
    ),
    "api": (
        rf"\bno (?:breaking|{_API}) changes?\b|\bno changes? to (?:the |any )?{_API}"
        rf"|\b{_API} (?:is |are |remains? |stays? )?(?:unchanged|the same)\b"
        r"|\b(?:is|fully) backwards?[ -]compatible\b"
    ),
    "reach": r"\b(?:affects only|only affects|(?:only used|used only) (?:by|in))\b",
}
_IN_DOUBT = re.compile(r"(?i)\b(?:if|should|would|might|may|will|except|not|unless)\b|n['’]t|\?")
_FILLERS = {"the", "and", "a", "an", "in", "of", "function", "module", "file"}


@dataclass(frozen=True)
class ReachClaim:
    about: About
    quote: str
    names: set[str]  # the words that say what it is about


def reach_claims(sentence: str) -> Iterator[ReachClaim]:
    plain = re.sub(r"[*`]", "", sentence)
    if _IN_DOUBT.search(plain):
        return
    for about, pattern in _PATTERNS.items():
        if found := re.search(pattern, plain, re.I):
            words = plain[found.end() :].lower() if about == "reach" else plain
            yield ReachClaim(about, sentence, set(re.findall(r"\w+", words)) - _FILLERS)
