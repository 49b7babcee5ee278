"""What `insights` and `recall` share: asking the index, and reading a path."""

from collections.abc import Callable

from lsp_recorder.cli.output import current_workspace, progress
from lsp_recorder.git.repo import Repo
from lsp_recorder.insights.index import Index
from lsp_recorder.insights.names import Names
from lsp_recorder.insights.refresh import Answer, ask_index
from lsp_recorder.record.query.paths import path_in_repository


def ask(question: Callable[[Index, Names], Answer]) -> Answer:
    workspace = current_workspace()
    with progress() as show:
        return ask_index(workspace, lambda i: question(i, Names(i, workspace.repo.root)), show)


def repo_path(given: str) -> str:
    return path_in_repository(Repo.at().root, given, ".")
