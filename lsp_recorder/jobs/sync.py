"""Sends notes after a push. `updates` is what git told the pre-push hook."""

from lsp_recorder.sharing import sync_on_push
from lsp_recorder.store.locks import hurry


def run(store: str, remote: str, updates: str | None = None) -> None:
    if updates is not None:
        sync_on_push.outlast_push()
        hurry.end()
    sync_on_push.sync_after_push(store, remote, updates)
