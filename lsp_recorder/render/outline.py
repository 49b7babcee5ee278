"""A report as sections of rows, before it is given a format. All of its text is untrusted."""

import re
from dataclasses import dataclass, field
from typing import Literal

Tone = Literal["plain", "good", "bad", "warn", "faint"]

# Control characters, and those that reorder or break a line.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


class Code(str):
    """A path, name or command: never wrapped, and set in code type."""


class Prose(str):
    """Recorded words at a row's end, which the one-screen report may cut."""


@dataclass
class Row:
    parts: list[str]
    depth: int = 0
    tone: Tone = "plain"


@dataclass
class Section:
    title: str
    rows: list[Row] = field(default_factory=list)

    def add(self, *parts: str, depth: int = 0, tone: Tone = "plain") -> None:
        self.rows.append(Row([part for part in parts if part], depth, tone))


@dataclass
class Outline:
    title: str
    byline: list[str]
    sections: list[Section]


def visible(text: str) -> str:
    """Spell out whatever a terminal or browser would act on."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    return visible(re.sub(r"[\t\n]\s*|\r\n\s*", " ", text))


def clipped(text: str, limit: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= limit else text[: limit - 1] + "…"


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 90:
        return f"{seconds:.0f} s"
    minutes = round(seconds / 60)
    return f"{minutes} min" if minutes < 90 else f"{minutes // 60} h {minutes % 60} min"
