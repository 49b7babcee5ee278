"""Hovers and lenses for one file, as HEAD has it."""

from collections.abc import Iterator

from lsprotocol import types

from lsp_recorder.editor.buffers import Committed
from lsp_recorder.model.ranges import Ranges
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.render.markdown import as_hover
from lsp_recorder.render.outline import one_line
from lsp_recorder.render.reasons import request_of
from lsp_recorder.render.why import lead_of
from lsp_recorder.review.why.agent_lines import AgentLine, agent_lines

_LONGEST_LENS = 100


class FileReasons:
    """Making one asks git, and so belongs in a worker. Its methods do not."""

    def __init__(self, workspace: Workspace, path: str, head: str, only: Ranges) -> None:
        self._lines = agent_lines(workspace, path, only, head)
        self._hovers: dict[int, str] = {}
        self._titles: dict[str, str | None] = {}  # by edit
        self._worded: dict[tuple[str, ...], str] = {}

    def hover(self, line: int) -> str | None:
        if line not in self._hovers and line in self._lines:
            self._hovers[line] = self._words_for(self._lines[line])
        return self._hovers.get(line)

    def prepare_hovers(self) -> None:
        for line in self._lines:
            self.hover(line)

    def lenses(self, committed: Committed, buffer: str) -> Iterator[types.CodeLens]:
        """A run goes on over blank lines. It ends at a line of another request, or of none."""
        request, end = None, 0
        for line, each in self._lines.items():
            place = committed.range_now(buffer, line)
            if place is None or committed.is_blank(line):
                end += end == line - 1  # a line that is being edited does not end its run
                continue
            if each.edit.id not in self._titles:
                self._titles[each.edit.id] = _request_for(each)
            title = self._titles[each.edit.id]
            goes_on = title == request and all(map(committed.is_blank, range(end + 1, line)))
            if title and not goes_on:
                yield types.CodeLens(place, types.Command(title, ""))
            request, end = title, line

    def _words_for(self, line: AgentLine) -> str:
        origin = line.origin()
        key = (line.at.commit or "", line.edit.id, *(each.id for each in origin.passages))
        if key not in self._worded:
            self._worded[key] = as_hover(lead_of(origin, line.record, line.edit))
        return self._worded[key]


def _request_for(line: AgentLine) -> str | None:
    if line.prompt is None:
        return None
    first = line.reasons.opening_of(line.prompt)
    request = request_of(first, line.reasons, _LONGEST_LENS, line.edit)
    # VS Code takes $(name) for an icon.
    return f"Asked: {one_line(request)}".replace("$(", "$ (") if request else None
