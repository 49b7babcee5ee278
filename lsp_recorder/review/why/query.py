"""`why` for a place as it is typed: a file, a line of it, or some of its lines."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from lsp_recorder.model.base import RecorderError
from lsp_recorder.model.ranges import Ranges
from lsp_recorder.record.query.paths import file_in_repository
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.review.why.file import Work, works_in
from lsp_recorder.review.why.line import Origin, origin_of

_NUMBER = "([1-9][0-9]{0,8})"
_ONE_LINE = re.compile(rf"(.+?):{_NUMBER}(?::[0-9]+)?:?", re.S)  # a column may follow
_SOME_LINES = re.compile(rf"(.+):{_NUMBER}-{_NUMBER}", re.S)


@dataclass
class Works:
    path: str
    groups: list[Work]


def explain(
    workspace: Workspace, place: str, base: str | Path, revision: str | None = None
) -> Origin | Works:
    """A relative path starts at `base`."""
    root = workspace.repo.root
    if found := _ONE_LINE.fullmatch(place):
        path = file_in_repository(root, found[1], base)
        return origin_of(workspace, path, int(found[2]), revision)

    file = place
    lines: Ranges = []
    if (found := _SOME_LINES.fullmatch(place)) and int(found[2]) <= int(found[3]):
        file, lines = found[1], [(int(found[2]), int(found[3]))]
    elif ":" in place and not os.path.exists(os.path.join(base, place)):
        forms = "PATH, PATH:LINE or PATH:FROM-TO, such as shop/cart.py:12-20"
        raise RecorderError(f"'{place}' is not {forms}.")
    path = file_in_repository(root, file, base)
    return Works(path, works_in(workspace, path, lines, revision))
