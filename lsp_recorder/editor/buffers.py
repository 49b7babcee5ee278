"""An editor's text of a file, set against a commit's."""

from functools import lru_cache

from lsprotocol import types

from lsp_recorder.text.diff import Diff, split_lines


class Committed:
    """A file's lines in one commit. Line numbers count from 1."""

    def __init__(self, lines: list[bytes]) -> None:
        self._lines = lines
        self._compared = lru_cache(maxsize=1)(self._compare)

    def line_then(self, buffer: str, line: int) -> int | None:
        """None for a line that the commit does not have."""
        index = self._compared(buffer)[1].get(line - 1)
        return None if index is None else index + 1

    def line_now(self, buffer: str, line: int) -> int | None:
        return self._compared(buffer)[0].follow(line)

    def range_now(self, buffer: str, line: int) -> types.Range | None:
        """Without its indent."""
        now = self.line_now(buffer, line)
        if now is None:
            return None
        text = self._lines[line - 1].decode(errors="replace")
        start, end = len(text) - len(text.lstrip()), len(text.encode("utf-16-le")) // 2
        return types.Range(types.Position(now - 1, start), types.Position(now - 1, end))

    def is_blank(self, line: int) -> bool:
        return not self._lines[line - 1].strip()

    def _compare(self, buffer: str) -> tuple[Diff, dict[int, int]]:
        diff = Diff(self._lines, split_lines(buffer.encode(errors="replace")))
        return diff, {now: then for then, now in diff.kept.items()}
