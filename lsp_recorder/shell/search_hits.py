"""Which lines of which files a search printed."""

import os
import re
from bisect import bisect_right
from collections import defaultdict
from functools import cache
from itertools import islice

from lsp_recorder.capture.spelling import real_path
from lsp_recorder.shell.reads import Search
from lsp_recorder.text.diff import LinesOf

_HIT = re.compile(rb"(?=([:-])(\d{1,9})\1)")
_BARE_HIT = re.compile(rb" {0,9}(\d{1,9})[:\t-]")
_CONTEXT = re.compile(rb"(\S{1,300}?\.\w{1,10})-")
_LONGEST_PATH = 1000


class Hits:
    """Reads grep's forms: with or without a path and a number, as context, and under headings."""

    def __init__(self, search: Search, lines_of: LinesOf) -> None:
        self._search = search
        self._lines_of = lines_of
        self._named = [path for path in search.paths[:20] if lines_of(path) is not None]
        self._heading: list[str] = []
        self._file = cache(self._existing)
        self._index = cache(self._by_content)
        self._numbered: dict[str, set[int]] = defaultdict(set)
        # For each line that was printed with no number, the lines that it could be
        self._unnumbered: dict[str, list[list[int]]] = defaultdict(list)

    def found(self) -> dict[str, set[int]]:
        found = defaultdict(set, self._numbered)
        for path, choices in self._unnumbered.items():
            found[path] = found[path] | set(_placed(choices, self._search.keeps_end))
        return found

    def read(self, line: bytes) -> None:
        for revision in self._search.revisions:
            line = line.removeprefix(os.fsencode(f"{revision}:"))
        if self._read_with_path(line):
            return

        bare = _BARE_HIT.match(line)
        for path in self._heading or self._named:
            if not (bare and self._add_numbered(path, int(bare[1]), line[bare.end() :])):
                self._add_unnumbered(path, line)

    def _read_with_path(self, line: bytes) -> bool:
        for found in islice(_HIT.finditer(line, 0, _LONGEST_PATH), 5):
            if path := self._file(line[: found.start()]):
                text = line[found.end(2) + 1 :]
                is_there = self._add_numbered(path, int(found[2]), text)
                if not is_there and len(self._index(path).get(text.strip(), ())) == 1:
                    self._add_unnumbered(path, text)  # it has moved since that revision
                return True

        name, colon, text = line.partition(b":")
        if path := self._file(name):
            self._heading = [] if colon else [path]
            self._add_unnumbered(path, text)
            return True

        if (context := _CONTEXT.match(line)) and (path := self._file(context[1])):
            self._add_unnumbered(path, line[context.end() :])
        return bool(path)

    def _add_numbered(self, path: str, number: int, text: bytes) -> bool:
        lines = self._lines_of(path) or []
        start = re.sub(rb"^\d{1,5}:", b"", text).strip()[:40]  # without a column; it may be cut
        is_there = 1 <= number <= len(lines) and start in lines[number - 1]
        if is_there:
            self._numbered[path].add(number)
        return is_there

    def _add_unnumbered(self, path: str, text: bytes) -> None:
        index = self._index(path)
        if choices := index.get(b"\n" + text.rstrip()) or index.get(text.strip()):
            self._unnumbered[path].append(choices)

    def _existing(self, name: bytes) -> str | None:
        if not name or len(name) > _LONGEST_PATH or b"\0" in name:
            return None
        path = real_path(os.path.join(self._search.cwd, os.fsdecode(name)))
        return path if self._lines_of(path) is not None else None

    def _by_content(self, path: str) -> dict[bytes, list[int]]:
        """Each line stands under its bare text, and after a newline with its indentation."""
        index = defaultdict(list)
        for number, line in enumerate(self._lines_of(path) or [], 1):
            if line.strip():
                index[line.strip()].append(number)
                index[b"\n" + line.rstrip()].append(number)
        return index


def _placed(choices: list[list[int]], keeps_end: bool) -> list[int]:
    """One line for each that was printed. A search prints in order, and context beside its hit."""
    if keeps_end:
        mirrored = {id(each): [-number for number in reversed(each)] for each in choices}
        return [
            -number for number in _placed([mirrored[id(each)] for each in choices[::-1]], False)
        ]

    picks: list[int] = []
    for numbers in choices:
        after = bisect_right(numbers, picks[-1]) if picks else 0
        picks.append(numbers[after % len(numbers)])  # past the last, another search has begun

    for index in reversed(range(len(picks) - 1)):
        follows_on = index and picks[index] - picks[index - 1] == 1
        nearest = choices[index][bisect_right(choices[index], picks[index + 1] - 1) - 1]
        if not follows_on and nearest == picks[index + 1] - 1:
            picks[index] = nearest
    return picks
