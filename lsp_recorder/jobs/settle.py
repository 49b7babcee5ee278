"""Brings journals and notes up to date. A commit may be waiting for it."""

from lsp_recorder.git.repo import Repo
from lsp_recorder.record.catch_up import settle
from lsp_recorder.record.workspace import Workspace


def run(store: str) -> None:
    settle(Workspace(Repo.of_store(store)))
