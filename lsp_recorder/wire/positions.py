"""The one place that knows about position encodings and line endings.

A server counts lines by its own breaks and columns in negotiated units. We count lines as git
does, at LF only, and columns in code points. pygls's `TextDocument` is not used: it also breaks
lines at form feeds, and misplaces columns past the end of a line.
"""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property

BOM = "\ufeff"
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
_WORD = re.compile(r"[\w$]+")
_LONGEST_NAME = 200

Position = tuple[int, int]  # the server's line and character, from 0


@dataclass(frozen=True)
class Counting:
    encoding: str = "utf-16"
    lone_cr: bool = True
    u2028: bool = False
    bom: bool = True


class Text:
    def __init__(self, content: str, counting: Counting) -> None:
        self.content = content
        self._counting = counting
        self._codec, self._width = _CODECS.get(counting.encoding, _CODECS["utf-16"])

    def place(self, position: Position) -> tuple[int, int]:
        """Git's line and the column in code points, both from 1."""
        offset = self._offset(position)
        line = bisect_right(self._git_starts, offset)
        start = self._git_starts[line - 1] or int(self.content.startswith(BOM))
        return line, max(offset - start, 0) + 1

    def position(self, line: int, column: int) -> Position:
        """The other way round."""
        starts = self._git_starts
        start = starts[min(line, len(starts)) - 1] or int(self.content.startswith(BOM))
        offset = min(start + column - 1, len(self.content))
        index = max(bisect_right(self._lines, offset, key=lambda span: span[0]) - 1, 0)
        return index, len(
            self._encoded(self.content[self._lines[index][0] : offset])
        ) // self._width

    def has_line(self, position: Position) -> bool:
        return position[0] < len(self._lines)

    def word_at(self, position: Position) -> str | None:
        offset = self._offset(position)
        start = max(offset - _LONGEST_NAME, 0)
        words = _WORD.finditer(self.content, start, offset + _LONGEST_NAME)
        return next((word[0] for word in words if word.start() <= offset <= word.end()), None)

    def edited(self, start: Position, end: Position, new: str) -> str:
        """The edit is made in the server's units, so one may end inside a surrogate pair."""
        units = self._encoded(self.content)
        first, last = sorted((self._unit_offset(start), self._unit_offset(end)))
        changed = units[:first] + self._encoded(new) + units[last:]
        return changed.decode(self._codec, "replace" if self._width == 1 else "surrogatepass")

    @cached_property
    def _git_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.content))]

    @cached_property
    def _lines(self) -> list[tuple[int, int]]:
        """Where each of the server's lines starts and, without its break, ends."""
        counting = self._counting
        breaks = "\r?\n" + "|\r" * counting.lone_cr + "|[\u2028\u2029]" * counting.u2028
        start = int(self.content.startswith(BOM) and not counting.bom)
        lines = []
        for found in re.finditer(breaks, self.content):
            lines.append((start, found.start()))
            start = found.end()
        return [*lines, (start, len(self.content))]

    def _split(self, position: Position) -> tuple[int, bytes]:
        """The offset of the position's line, and its units before the position."""
        if not self.has_line(position):
            return len(self.content), b""
        start, end = self._lines[position[0]]
        head = self.content[start : min(end, start + position[1])]
        return start, self._encoded(head)[: position[1] * self._width]

    def _offset(self, position: Position) -> int:
        start, head = self._split(position)
        return start + len(head.decode(self._codec, "ignore" if self._width == 1 else "replace"))

    def _unit_offset(self, position: Position) -> int:
        start, head = self._split(position)
        return len(self._encoded(self.content[:start])) + len(head)

    def _encoded(self, text: str) -> bytes:
        return text.encode(self._codec, "surrogatepass")
