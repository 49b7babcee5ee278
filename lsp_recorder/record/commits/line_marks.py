"""Finds an edit's lines in a squash, in a clone that lacks the commit that they were counted in.

Each edit keeps a short hash of each of its lines. In the order of their lines, the hashes of one
file are compared with those of the lines that the squash adds, as two texts would be.
"""

from base64 import b64encode
from collections import Counter
from zlib import crc32

from lsp_recorder.model.places import Edit
from lsp_recorder.model.ranges import each_line, from_lines
from lsp_recorder.text.diff import Diff, Lines

MAX_MARKED = 5000  # lines of one edit
_WIDTH = 4
_ANY_LENGTH = 1 << 31


def marks_of(edit: Edit, committed: Lines) -> str | None:
    lines = list(each_line(edit.commit_lines, len(committed)))
    if not 0 < len(lines) <= MAX_MARKED:
        return None
    return b"".join(_mark(committed[line - 1]) for line in lines).decode()


def marked_lines(edit: Edit) -> dict[int, bytes]:
    """By their numbers in the commit."""
    marks = (edit.marks or "").encode(errors="replace")[: MAX_MARKED * _WIDTH]
    pieces = (marks[start : start + _WIDTH] for start in range(0, len(marks), _WIDTH))
    return dict(zip(each_line(edit.commit_lines, _ANY_LENGTH), pieces, strict=False))


def place_by_marks(edits: list[tuple[Edit, dict[int, bytes]]], squash: Diff) -> None:
    """The edits are to one file, each with its marked lines in the commit that we lack."""
    marks = {line: mark for _, lines in edits for line, mark in lines.items()}
    old, new = sorted(marks), sorted(squash.added)
    aligned = Diff([marks[line] for line in old], [_mark(squash.new[index]) for index in new])
    repeated = Counter(aligned.new) - Counter(aligned.old)  # another commit added the same line
    now = {old[was]: new[index] + 1 for was, index in aligned.kept.items()}

    for edit, lines in edits:
        found = [now[line] for line in lines if line in now]
        if found and all(lines[line] in repeated for line in lines if line in now):
            continue
        edit.commit_lines = from_lines(found)
        edit.mapping = "exact" if len(found) == len(lines) else "edited" if found else "gone"
        edit.marks = marks_of(edit, squash.new)


def _mark(line: bytes) -> bytes:
    return b64encode(crc32(line).to_bytes(4)[:3])
