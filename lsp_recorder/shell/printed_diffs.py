"""Reads the unified diffs in an output, as `git diff`, `git show` and `gh pr diff` print them."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from lsp_recorder.capture.spelling import real_path

_NEW_FILE = re.compile(rb'\+\+\+ "?([^\t"]{1,1000})')
_HUNK = re.compile(rb"@@ -\d{1,9}(?:,\d{1,9})? \+(\d{1,9})(?:,(\d{1,9}))? @@")


@dataclass
class PrintedHunk:
    """Its new side. The diff may be of another version than the file now has."""

    name: str  # with its prefix, such as b/
    first: int
    lines: list[bytes] = field(default_factory=list)

    def paths(self, folders: list[str]) -> Iterator[str]:
        """Where its file may be."""
        for name in (self.name.partition("/")[2], self.name):
            for folder in folders if name else ():
                yield real_path(os.path.join(folder, name))


def hunks_in(output: list[bytes]) -> list[PrintedHunk]:
    hunks: list[PrintedHunk] = []
    name, left = "", 0  # how many lines the hunk has yet to show
    for line in output:
        if left and line[:1] in (b" ", b"+", b""):
            hunks[-1].lines.append(line[1:])
            left -= 1
        elif left and line[:1] in (b"-", b"\\"):
            continue
        elif (head := _HUNK.match(line)) and name:
            hunks.append(PrintedHunk(name, int(head[1])))
            left = int(head[2] or 1)
        else:
            left = 0  # the output was cut here
            if found := _NEW_FILE.match(line):
                name = os.fsdecode(found[1].replace(b"\0", b""))
    return hunks
