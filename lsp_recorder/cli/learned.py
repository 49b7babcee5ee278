"""What `insights` and `recall` share: asking the index, and reading a path."""

import os
from collections.abc import Callable

from lsp_recorder.cli.output import current_workspace, progress
from lsp_recorder.git.repo import Repo
from lsp_recorder.insights.index import Index
from lsp_recorder.insights.names import Names
from lsp_recorder.insights.refresh import Answer, ask_index
from lsp_recorder.model.base import RecorderError


def ask(question: Callable[[Index, Names], Answer]) -> Answer:
    workspace = current_workspace()
    with progress() as show:
        return ask_index(workspace, lambda i: question(i, Names(i, workspace.repo.root)), show)


def repo_path(given: str) -> str:
    """From the current folder or, if only there is such a file, from the repository's root."""
    root = Repo.at().root
    base = root if not os.path.lexists(given) and os.path.lexists(root / given) else "."
    folder, name = os.path.split(os.path.abspath(os.path.join(base, given)))
    path = os.path.relpath(os.path.join(os.path.realpath(folder), name), root)
    if path.split("/")[0] == "..":
        raise RecorderError(f"{given} is outside this repository.")
    return "" if path == "." else path
