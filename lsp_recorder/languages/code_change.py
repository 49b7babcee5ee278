"""Whether an edit changed a program's code, where the file's name alone would mislead."""

import os
import re
from collections.abc import Iterator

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

    sides = [
        (diff.new, diff.added),
        (diff.old, {index for hunk in diff.hunks for index in hunk.old}),
    ]
    if not diff.hunks or not all(_may_be_comments(*side) for side in sides):
        return None  # most edits end here, with no parser loaded
    after, before = (list(_code_of(path, b"\n".join(lines))) for lines, _ in sides)
    return False if before == after else None


def _may_be_comments(lines: Lines, changed: set[int]) -> bool:
    """Each changed line is blank, has a comment's mark, or stands in a comment or long string."""
    in_string = in_comment = False
    for index, line in enumerate(lines[: max(changed, default=-1) + 1]):
        if index in changed:
            is_bare = line.strip() and not _COMMENT_MARK.search(line)
            if _IS_OBEYED.search(line) or (is_bare and not in_string and not in_comment):
                return False
        in_string ^= (line.count(b'"""') + line.count(b"'''")) % 2 == 1
        if b"/*" in line or b"*/" in line:
            in_comment = line.rfind(b"/*") > line.rfind(b"*/")
    return True


def _code_of(path: str, content: bytes) -> Iterator[object]:
    if module := language_of(path).parse(path, content):
        return module.without_remarks()

    from lsp_recorder.languages.prose import without_comments

    return without_comments(path, content.decode(errors="replace"))
