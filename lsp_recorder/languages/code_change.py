"""Whether an edit changed a program's code, where the file's name alone would mislead."""

import os
import re
from collections.abc import Iterator
from itertools import chain

from lsp_recorder.languages.file_kinds import is_testable
from lsp_recorder.languages.registry import language_of
from lsp_recorder.text.diff import Diff, Lines

_COMMENT_MARK = re.compile(rb"#|//|/\*|\*/|--|\"\"\"|'''")
# Comments that a program obeys or runs
_IS_OBEYED = re.compile(rb"^#!|//go:|#cgo|>>> |```|coding[:=]")


def changes_code(path: str, diff: Diff) -> bool | None:
    """None if the name tells."""
    if not is_testable(path):
        is_script = any(lines and lines[0].startswith(b"#!") for lines in (diff.old, diff.new))
        return True if is_script and not os.path.splitext(path)[1] else None

    if not _may_be_only_comments(diff):
        return None  # most edits end here, with no parser loaded
    before, after = (list(_code_of(path, b"\n".join(lines))) for lines in (diff.old, diff.new))
    return False if before == after else None


def _may_be_only_comments(diff: Diff) -> bool:
    """A line of code is in such a change only if a comment came after it, or went."""
    changed = diff.changed_lines()
    if not changed or any(map(_IS_OBEYED.search, changed)):
        return False
    commented = [line.strip() for line in changed if _COMMENT_MARK.search(line)]
    bare = chain(_bare_lines(diff.new, diff.added), _bare_lines(diff.old, diff.removed))
    return all(any(each.startswith(line) for each in commented) for line in bare)


def _bare_lines(lines: Lines, changed: set[int]) -> Iterator[bytes]:
    """The changed ones that have no comment's mark, and stand in no comment or long string."""
    in_string = in_comment = False
    for index, line in enumerate(lines[: max(changed, default=-1) + 1]):
        may_be_code = index in changed and line.strip() and not in_string and not in_comment
        if may_be_code and not _COMMENT_MARK.search(line):
            yield line.strip()
        in_string ^= (line.count(b'"""') + line.count(b"'''")) % 2 == 1
        if b"/*" in line or b"*/" in line:
            in_comment = line.rfind(b"/*") > line.rfind(b"*/")


def _code_of(path: str, content: bytes) -> Iterator[object]:
    if module := language_of(path).parse(path, content):
        return module.without_remarks()

    from lsp_recorder.languages.prose import without_comments

    return without_comments(path, content.decode(errors="replace"))
