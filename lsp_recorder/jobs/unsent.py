"""Says, in git's output of a push, that the records of its commits are still to be sent."""

import shlex

from lsp_recorder.git.remote import default_remote
from lsp_recorder.git.repo import Repo
from lsp_recorder.model.phrases import counted
from lsp_recorder.record.catch_up import settle
from lsp_recorder.record.notes.unsent import not_shared
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.sharing.follow import follow


def run(store: str, remote: str, *commits: str) -> None:
    workspace = Workspace(Repo.of_store(store))
    repo = workspace.repo
    if workspace.settings.sync_on_push or remote not in repo.ask("remote").split("\n"):
        return
    settle(workspace)
    follow(workspace)

    if unsent := set(not_shared(workspace)) & set(commits):
        name = [] if remote == default_remote(repo) else [remote]
        command = shlex.join(["lsp-recorder", "sync", *name])
        records = counted(len(unsent), "record")
        print(f"lsp-recorder: a push sends no records. To send {records} too, run `{command}`.")
