"""Which lines of a commit the agent was shown, and which it wrote."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from lsp_recorder.model.places import Edit, Location, Span
from lsp_recorder.model.ranges import each_line, holds
from lsp_recorder.model.steps import Step, Tool
from lsp_recorder.text.blobs import Blobs


class _Showing(NamedTuple):
    time: float
    way: str
    span: Span


class Sight:
    """It takes steps that are mapped for one commit, and answers in that commit's lines."""

    def __init__(self, steps: Iterable[Step]) -> None:
        self._shown: dict[str, list[_Showing]] = defaultdict(list)
        self._edits: dict[str, list[tuple[Tool, Edit]]] = defaultdict(list)
        for step in steps:
            if step.after_commit:
                continue
            for way, place in step.shown():
                if span := _in_commit_lines(place):
                    self._shown[span.path_in_commit].append(_Showing(step.time, way, span))
            if isinstance(step, Tool):
                for edit in step.edits:
                    self._edits[edit.path_in_commit].append((step, edit))

    def ways(self, path: str, line: int, before: float = math.inf) -> list[str]:
        """How the agent was shown this very line: read, search, lookup or diagnostic."""
        ways = (
            showing.way
            for showing in self._shown.get(path, ())
            if showing.time < before and holds(showing.span.commit_lines, line)
        )
        return list(dict.fromkeys(ways))

    def lines(self, path: str, length: int) -> set[int]:
        """All that it was shown of a file with that many lines."""
        ranges = [each for shown in self._shown.get(path, ()) for each in shown.span.commit_lines]
        return set(each_line(ranges, length))

    def ways_before_change(self, path: str, line: int, blob: str, texts: Blobs) -> list[str]:
        """How it was shown an earlier form of the line. `blob` is the commit's text."""
        ways = []
        for _, way, span in self._shown.get(path, ()):
            if span.mapping == "exact" or not span.blob:
                continue
            back = texts.diff(blob, span.blob)
            if back is None or back.follow(line):
                continue
            earlier = back.follow(line, through_edits=True)
            if earlier and holds(span.lines, earlier):
                ways.append(way)
        return list(dict.fromkeys(ways))

    def has_any(self, path: str) -> bool:
        """Whether it was shown any of the file, in whatever version."""
        return bool(self._shown.get(path))

    def changed(self, path: str, line: int) -> bool:
        return any(holds(edit.commit_lines, line) for _, edit in self._edits.get(path, ()))

    def wrote(self, place: Location) -> bool:
        """Before the commit, only an edit that gave this very text can tell."""
        if place.commit_line:
            return self.changed(place.path_in_commit, place.commit_line)
        edits = (edit for _, edit in self._edits.get(place.path_in_commit, ()))
        return any(edit.blob == place.blob and holds(edit.lines, place.line) for edit in edits)

    def typed(self, path: str, line: int) -> bool:
        """Whether the agent spelled the line out. `sed` or a formatter changes lines unseen."""
        for tool, edit in self._edits.get(path, ()):
            is_new_file = edit.how == "named" and edit.change == "added"
            if (tool.action == "edit" or is_new_file) and holds(edit.commit_lines, line):
                return True
        return False


def _in_commit_lines(place: Span | Location) -> Span | None:
    if isinstance(place, Span):
        return place
    line = place.commit_line
    return Span(path=place.path_in_commit, commit_lines=[(line, line)]) if line else None
