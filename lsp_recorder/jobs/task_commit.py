"""Follows a commit in a task's worktree."""

from lsp_recorder.record.workspace import Workspace
from lsp_recorder.tasks.work import after_commit


def run(store: str) -> None:
    after_commit(Workspace.at())
