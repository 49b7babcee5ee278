"""Which lines of which files a command's output showed. The output has the last word."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from lsp_recorder.model.ranges import Ranges, from_lines
from lsp_recorder.shell.printed_diffs import hunks_in
from lsp_recorder.shell.reads import Read, Search
from lsp_recorder.shell.search_hits import Hits
from lsp_recorder.text.diff import Diff, Lines, LinesOf, split_lines

_MAX_MOVED_HUNKS = 50  # of one file, that are looked for away from their own lines
# As `cat -n`, a read tool and `git blame` put it before a line
_NUMBERING = re.compile(rb" {0,9}\d{1,9}(?:\t|: ?| *$)|\^?[0-9a-f]{7,40} .{0,200}? \d{1,9}\) ?")
_COLOUR = re.compile(rb"\x1b\[[0-9;]{0,30}[mK]")


class Output:
    def __init__(self, text: str) -> None:
        plain = _COLOUR.sub(b"", text.encode(errors="replace"))
        self.lines = [line.rstrip() for line in split_lines(plain)]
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
        if asked is None or read.of_revision:
            return self._found_in(text), False

        wanted = [text[number - 1].rstrip() for number in asked]
        kept = max((Diff(wanted, out).kept for out in (self.lines, self._unnumbered)), key=len)
        runs = from_lines(asked[index] for index in kept)
        return [(a, b) for a, b in runs if re.search(rb"\w", b"".join(text[a - 1 : b]))], False

    def of_part(self, text: Lines, first: int) -> Ranges:
        """The output is a part of the text, which is said to begin at line `first`."""
        if _is_at(text, self.lines, first):
            return from_lines(range(first, first + len(self.lines)))
        return self._found_in(text)

    def _found_in(self, text: Lines) -> Ranges:
        found = [_anchored(text, shown) for shown in (self.lines, self._unnumbered)]
        longest = max(found, key=len)
        return from_lines(longest)

    def of_cut_diff(self, text: Lines) -> Ranges:
        """The output is lines of a diff, without the headings that would place them."""
        shown = [line[1:] for line in self.lines if line[:1] in (b"+", b" ")]
        return from_lines(_anchored(text, shown))

    def of_diffs(self, folders: list[str], lines_of: LinesOf) -> dict[str, Ranges]:
        """`folders` are those from which a diff may name its files."""
        shown: dict[str, list[int]] = defaultdict(list)
        searched: Counter[str] = Counter()
        for hunk in hunks_in(self.lines):
            path = next((each for each in hunk.paths(folders) if lines_of(each)), None)
            if path is None:
                continue
            text = lines_of(path) or []
            if _is_at(text, hunk.lines, hunk.first):
                shown[path] += range(hunk.first, hunk.first + len(hunk.lines))
            elif searched[path] < _MAX_MOVED_HUNKS:
                searched[path] += 1
                shown[path] += _anchored(text, hunk.lines)
        return {path: from_lines(numbers) for path, numbers in shown.items() if numbers}

    def of_search(self, search: Search, lines_of: LinesOf) -> dict[str, Ranges]:
        hits = Hits(search, lines_of)
        for line in self.lines:
            hits.read(line)
        return {path: from_lines(numbers) for path, numbers in hits.found().items() if numbers}


def _anchored(text: Lines, shown: list[bytes]) -> list[int]:
    """The text's lines among those shown. A run counts if one of its lines is unique."""
    lines = [line.rstrip() for line in text]
    counts = Counter(lines)
    numbers: list[int] = []
    for first, last in from_lines(index + 1 for index in Diff(lines, shown).kept):
        if any(counts[line] == 1 and re.search(rb"\w", line) for line in lines[first - 1 : last]):
            numbers += range(first, last + 1)
    return numbers


def _is_at(text: Lines, shown: list[bytes], first: int) -> bool:
    there = text[max(first - 1, 0) : first - 1 + len(shown)]
    return [line.rstrip() for line in there] == shown
