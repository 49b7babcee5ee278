"""Works off the queue of commits that wait for symbols. One such job runs in a repository."""

import os
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from lsp_recorder.git.repo import Repo
from lsp_recorder.record import symbol_queue
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.store.locks import BusyError, locked

_GATHER_SECONDS = 1  # for an amend or the next commit of a burst


def run(store: str) -> None:
    """It looks again after it lets go of its lock, for a commit that came just then."""
    _give_way()
    workspace = Workspace(Repo.of_store(store))
    while symbol_queue.queued(workspace.store):
        with ExitStack() as stack:
            try:
                stack.enter_context(locked(symbol_queue.job_lock(workspace.store), patience=0.1))
            except BusyError:
                return
            time.sleep(_GATHER_SECONDS)
            from lsp_recorder.symbols.job import work_off

            work_off(workspace)


def _give_way() -> None:
    """Linux shares the processors between sessions first, so ours needs a low priority too."""
    os.nice(19)
    with suppress(OSError):
        Path("/proc/self/autogroup").write_text("19")
