"""Which lines of which files a command's output showed. The output has the last word."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from itertools import islice

from lsp_recorder.model.ranges import Ranges, from_lines
from lsp_recorder.record.diff import Diff, Lines, split_lines
from lsp_recorder.record.shell.reads import Read, Search

_NUMBERING = re.compile(rb" {0,9}\d{1,9}(?:\t|: ?| *$)")
_HIT = re.compile(rb"(?=([:-])(\d{1,9})\1)")
_BARE_HIT = re.compile(rb" {0,9}(\d{1,9})[:\t-]")
_LONGEST_PATH = 1000

LinesOf = Callable[[str], Lines | None]  # None for a file that is not there, or not text


class Output:
    def __init__(self, text: str) -> None:
        self.lines = [line.rstrip() for line in split_lines(text.encode(errors="replace"))]
        self._unnumbered = [
            line[found.end() :] if (found := _NUMBERING.match(line)) else line
            for line in self.lines
        ]
        # An agent trims its tools' output, so the first line may have lost its indentation.
        self._present = {line.strip() for line in (*self.lines, *self._unnumbered)} | {b""}

    def has_all(self, lines: Iterable[bytes]) -> bool:
        return all(line.strip() in self._present for line in lines)

    def of_read(self, read: Read, text: Lines) -> tuple[Ranges, bool]:
        """The lines shown, and whether they are all that the command asks for."""
        asked = read.lines(len(text))
        if asked is not None and self.has_all(text[n - 1] for n in asked):
            return from_lines(asked), True
        numbers = range(1, len(text) + 1) if asked is None else asked
        wanted = [text[number - 1].rstrip() for number in numbers]
        kept = max((Diff(wanted, out).kept for out in (self.lines, self._unnumbered)), key=len)
        runs = from_lines(numbers[index] for index in kept)
        return [(a, b) for a, b in runs if re.search(rb"\w", b"".join(text[a - 1 : b]))], False

    def of_search(self, search: Search, lines_of: LinesOf) -> dict[str, Ranges]:
        hits = _Hits(search, lines_of)
        for line in self.lines:
            hits.read(line)
        return {path: from_lines(numbers) for path, numbers in hits.found.items() if numbers}


class _Hits:
    """Reads grep's forms: PATH:N:TEXT, PATH-N-TEXT, PATH:TEXT, N:TEXT, TEXT, and headings."""

    def __init__(self, search: Search, lines_of: LinesOf) -> None:
        self.found: dict[str, set[int]] = defaultdict(set)
        self._lines_of = lines_of
        self._named = [path for path in search.paths[:20] if lines_of(path) is not None]
        self._heading: list[str] = []
        self._file = cache(lambda name: self._existing(search.cwd, name))
        self._index = cache(self._by_content)

    def read(self, line: bytes) -> None:
        for found in islice(_HIT.finditer(line, 0, _LONGEST_PATH), 5):
            if path := self._file(line[: found.start()]):
                self._numbered(path, int(found[2]), line[found.end(2) + 1 :])
                return
        name, colon, text = line.partition(b":")
        if path := self._file(name):
            self._heading = [] if colon else [path]
            self.found[path].update(self._index(path).get(text.strip(), ()))
            return
        bare = _BARE_HIT.match(line)
        for path in self._heading or self._named:
            if not (bare and self._numbered(path, int(bare[1]), line[bare.end() :])):
                self.found[path].update(self._index(path).get(line.strip(), ()))

    def _numbered(self, path: str, number: int, text: bytes) -> bool:
        lines = self._lines_of(path) or []
        start = re.sub(rb"^\d{1,5}:", b"", text).strip()[:40]  # without a column; it may be cut
        there = 1 <= number <= len(lines) and start in lines[number - 1]
        if there:
            self.found[path].add(number)
        return there

    def _existing(self, cwd: str, name: bytes) -> str | None:
        if not name or len(name) > _LONGEST_PATH or b"\0" in name:
            return None
        path = os.path.realpath(os.path.join(cwd, os.fsdecode(name)))
        return path if self._lines_of(path) is not None else None

    def _by_content(self, path: str) -> dict[bytes, list[int]]:
        index = defaultdict(list)
        for number, line in enumerate(self._lines_of(path) or [], 1):
            if line.strip():
                index[line.strip()].append(number)
        return index
