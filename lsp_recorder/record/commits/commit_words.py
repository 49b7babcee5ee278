"""The words by which a turn can be about a commit: its files, its definitions, and what it wrote.

It loads no parser, since git waits for it. A definition is known by the keyword before its name.
"""

import os
import re
from collections.abc import Iterator
from functools import cached_property

from lsp_recorder.git.history import CommitInfo
from lsp_recorder.languages.file_kinds import is_testable
from lsp_recorder.model.places import Edit
from lsp_recorder.model.ranges import each_line
from lsp_recorder.reasons.words import code_names
from lsp_recorder.text.blobs import Blobs

_MAX_FILES = 200  # whose definitions are looked for
_MAX_LINES = 2000  # of one edit
_MAX_ABOVE = 200  # lines, in which the definition round an edit is looked for
_PATH = re.compile(r"[\w@+.\[\]/-]*[\w\]]")
_DEFINITION = re.compile(
    rb"(?m)\b(?:def|class|fn|func|function|struct|enum|trait|interface|type)"
    rb" +(?:\([^()\n]{1,80}\) +)?(\w+) *[^\w\s.,]"
    rb"|^(?:(?:export|pub|const|static|let|var|type) +)*(\w+) *(?:[=:]|struct\b|interface\b)"
)


class CommitWords:
    def __init__(self, info: CommitInfo, paths: set[str], texts: Blobs) -> None:
        self._info = info
        self._paths = paths
        self._texts = texts

    def is_named_in(self, text: str) -> bool:
        """As `retry.py`, `upload()` or `max_tries`. The plain word "upload" could be anyone's."""
        if any(map(self._is_a_file, _PATH.findall(text))):
            return True
        names = code_names(text)
        return bool(names) and not names.isdisjoint(self._definitions)

    def written_by(self, edits: list[Edit]) -> str:
        """The lines that these edits gave the commit, with their files and definitions."""
        pieces = []
        for edit in edits:
            lines = self._texts.lines(self._texts.blob_at(self._info.id, edit.path_in_commit)) or []
            numbers = list(each_line(edit.commit_lines, len(lines)))[:_MAX_LINES]
            above = reversed(lines[max(numbers[0] - _MAX_ABOVE, 0) : numbers[0]]) if numbers else ()
            pieces += [os.path.splitext(edit.path_in_commit)[0]]
            pieces += next(filter(None, map(_defined_in, above)), [])
            pieces += [lines[number - 1].decode(errors="replace") for number in numbers]
        return "\n".join(pieces)

    def before(self, edits: list[Edit]) -> str:
        """The text that these edits' files had before the commit."""
        paths = {edit.path_in_commit for edit in edits}
        blobs = [change.before for change in self._info.changes if change.path in paths]
        lines = (line for blob in blobs for line in self._texts.lines(blob) or ())
        return b"\n".join(lines).decode(errors="replace")

    def _is_a_file(self, word: str) -> bool:
        return ("." in word or "/" in word) and word.removeprefix("@").removeprefix(
            "./"
        ) in self._endings

    @cached_property
    def _endings(self) -> set[str]:
        """Of `shop/net/retry.py`, also `net/retry.py` and `retry.py`."""
        endings: set[str] = set()
        for path in self._paths:
            parts = path.split("/")
            endings.update("/".join(parts[index:]) for index in range(len(parts)))
        return endings

    @cached_property
    def _definitions(self) -> set[str]:
        names = set()
        for blob in self._blobs_of_code():
            names.update(_defined_in(b"\n".join(self._texts.lines(blob) or ())))
        return names

    def _blobs_of_code(self) -> Iterator[str]:
        changes = [change for change in self._info.changes if is_testable(change.path)]
        for change in changes[:_MAX_FILES]:
            yield from filter(None, (change.before, change.after))


def _defined_in(code: bytes) -> list[str]:
    return [
        (after_keyword or on_top).decode() for after_keyword, on_top in _DEFINITION.findall(code)
    ]
