"""Finds where a line was moved from. Git's `blame -M` and `-C` would take a copy for a move."""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

from lsp_recorder.git.blame import Blamed
from lsp_recorder.git.history import describe
from lsp_recorder.record.workspace import Workspace

# One line, or a few short ones, can be the same by chance.
_FEWEST_LINES, _FEWEST_LETTERS = 2, 16
_MAX_FILES, _MAX_TWINS, _MAX_RUN = 200, 20, 10


class Source(NamedTuple):
    commit: str
    path: str
    line: int


class _Removed(NamedTuple):
    source: Source
    lines: dict[int, bytes]  # all that its file lost, by number


class Moves:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._removed_by = cache(self._read_removed)

    def source_of(self, at: Blamed) -> Source | None:
        texts = self._workspace.texts
        removed = self._removed_by(at.commit) if at.commit else None
        lines = texts.lines(texts.blob_at(at.commit or "", at.path)) if removed else None
        if not removed or not lines or at.line > len(lines):
            return None

        twins = removed.get(lines[at.line - 1].strip(), [])[:_MAX_TWINS]
        # A line that stays in its file with another indent may have another meaning now.
        own = lines[at.line - 1]
        twins = [e for e in twins if e.source.path != at.path or e.lines[e.source.line] == own]
        best = max(twins, key=lambda each: _letters_moved(each, lines, at.line), default=None)
        letters = _letters_moved(best, lines, at.line) if best else 0
        return best.source if best and letters >= _FEWEST_LETTERS else None

    def _read_removed(self, commit: str) -> dict[bytes, list[_Removed]]:
        """By each line's text, without its indent."""
        info = describe(self._workspace.repo, [commit])[commit]
        removed = defaultdict(list)
        changes = [change for change in info.changes if change.before and change.removed]
        for change in changes[:_MAX_FILES] if len(info.parents) == 1 else ():
            diff = self._workspace.texts.diff(change.before, change.after)
            lost = {i + 1: diff.old[i] for hunk in diff.hunks for i in hunk.old} if diff else {}
            for number, text in lost.items():
                removed[text.strip()].append(
                    _Removed(Source(info.parents[0], change.old_path, number), lost)
                )
        return removed


def _letters_moved(twin: _Removed, lines: list[bytes], line: int) -> int:
    """In the run of lines round this one that stood in the same order before."""
    shift, letters = twin.source.line - line, []
    for numbers in (
        range(line, min(line + _MAX_RUN, len(lines) + 1)),
        range(line - 1, max(line - _MAX_RUN, 0), -1),
    ):
        for number in numbers:
            text = lines[number - 1].strip()
            if number + shift not in twin.lines or twin.lines[number + shift].strip() != text:
                break
            letters.append(sum(chr(byte).isalnum() for byte in text[:200]))
    return sum(letters) if sum(map(bool, letters)) >= _FEWEST_LINES else 0
