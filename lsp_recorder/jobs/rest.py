"""A turn has ended and nobody waits: the moment for commits with no hook, and for housekeeping."""

import os

from lsp_recorder.capture import layout, register
from lsp_recorder.git.repo import Repo
from lsp_recorder.pruning import prune
from lsp_recorder.record.catch_up import caught_up
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.sharing.follow import follow


def run(store: str) -> None:
    workspace = Workspace(Repo.of_store(store))
    with caught_up(workspace) as held:
        if prune.is_due(workspace.store):
            prune.prune(held, workspace.settings)
    follow(workspace)
    if layout.is_recorded(store):  # an earlier release's `init` kept no list
        register.add(layout.user_state(), store)
    if workspace.settings.recall:
        from lsp_recorder.insights.refresh import ask_index

        os.nice(10)
        ask_index(workspace, lambda _: None, lambda _: None)
