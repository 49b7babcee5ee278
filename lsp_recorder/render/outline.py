"""A report as sections of rows, before it is given a format. All of its text is untrusted."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal

from lsp_recorder.model.phrases import counted

Tone = Literal["plain", "good", "bad", "warn", "faint"]

# Control characters, and those that reorder or break a line.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


class Code(str):
    """A path, name or command: never wrapped, and set in code type."""


class Link(Code):
    """A place, which the page and the comment make a link. Its line is one of that commit."""

    path: str
    line: int | None
    commit: str | None

    def __new__(cls, path: str, line: int | None, commit: str | None, text: str = "") -> "Link":
        link = super().__new__(cls, text or (f"{path}:{line}" if line else path))
        link.path, link.line, link.commit = path, line, commit
        return link


class Source(Code):
    """A line of code. A terminal cuts it to its width."""


class Prose(str):
    """Recorded words at a row's end, which the one-screen report may cut."""


class Label(str):
    """A word at a row's start. A terminal sets the rest of the row in a column beside it."""


class Aside(str):
    """Ids and names of kinds, at a row's end. They are there to be typed, and not to be read."""


@dataclass
class Row:
    parts: list[str]
    depth: int = 0
    tone: Tone = "plain"
    folded: list["Row"] = field(default_factory=list)  # the rows that this one stands for
    step: str | None = None  # the id of the step that it tells of, which the page links to


@dataclass
class Section:
    title: str
    rows: list[Row] = field(default_factory=list)
    is_detail: bool = False  # a comment folds it

    def add(self, *parts: str, depth: int = 0, tone: Tone = "plain") -> None:
        self.rows.append(Row([part for part in parts if part], depth, tone))

    def fold(self, label: str, rows: list[Row], depth: int = 0) -> None:
        if rows:
            self.rows.append(Row([label], depth, "faint", rows))

    def add_some(self, entries: list[list[Row]], limit: int, noun: str, depth: int = 0) -> None:
        """The first entries, and one fold for the rest. One row is no longer than its fold."""
        if sum(map(len, entries[limit:])) == 1:
            limit += 1
        self.rows += chain.from_iterable(entries[:limit])
        label = f"and {counted(len(entries) - limit, f'more {noun}')}"
        self.fold(label, list(chain.from_iterable(entries[limit:])), depth)


@dataclass
class Verdict:
    headline: str
    facts: list[str]  # whole sentences
    tone: Tone = "plain"


@dataclass
class Outline:
    title: str
    byline: list[str]
    sections: list[Section]
    verdict: Verdict | None = None  # it stands before the title
    footer: str = ""  # of a pull request's text


def unfolded(rows: list[Row]) -> Iterator[Row]:
    for row in rows:
        yield from unfolded(row.folded) if row.folded else [row]


def with_code(parts: Iterable[str]) -> Iterator[str]:
    """For formats that have code type: what a plain part has in backticks becomes `Code`."""
    for part in parts:
        if type(part) is not str:
            yield part
            continue
        for number, piece in enumerate(re.split(r"(?<!`)`([^`\n]{1,200})`(?!`)", part)):
            yield Code(piece) if number % 2 else piece


def side_by_side(parts: Iterable[str], joint: str = ", ") -> list[str]:
    """Like `str.join`, but each part keeps its type."""
    return [each for part in parts for each in (joint, part)][1:]


def visible(text: str) -> str:
    """Spell out whatever a terminal or browser would act on."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    return visible(re.sub(r"[\t\n]\s*|\r\n\s*", " ", text))


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 90:
        return f"{seconds:.0f} s"
    minutes = round(seconds / 60)
    return f"{minutes} min" if minutes < 90 else f"{minutes // 60} h {minutes % 60} min"
