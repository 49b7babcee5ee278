"""The jobs that the hot paths start in a process of their own: `python -m … JOB ARGUMENT`."""

import gc
import os
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from lsp_recorder.capture import layout

_REST_SECONDS = 0.03
_GATHER_SECONDS = 1  # for an amend or the next commit of a burst


def decode(folder: str) -> None:
    """Follow one spool for as long as its relay lives. A byte on stdin tells of a new batch."""
    from lsp_recorder.store.locks import locked

    os.nice(10)
    spool = Path(folder)
    with locked(spool / "decoder"):
        from lsp_recorder.record.ingest.decode_traffic import Decoder
        from lsp_recorder.record.ingest.spools import wait_for_lull

        decoder = Decoder(spool)
        gc.freeze()
        while os.read(0, 1 << 16):
            try:
                wait_for_lull(spool)
                decoder.catch_up(patience=600)
            except FileNotFoundError:
                pass  # someone who needed the steps took the batch
            except OSError:  # a full disk may pass, and the batches are still there
                time.sleep(5)
            time.sleep(_REST_SECONDS)
        time.sleep(_REST_SECONDS)  # the relay's lock can outlast its pipe
        decoder.catch_up(patience=600)


def settle(store: str) -> None:
    gc.disable()  # someone may be waiting, and the process is short
    from lsp_recorder.git.repo import Repo
    from lsp_recorder.record.catch_up import settle as settle_all
    from lsp_recorder.record.workspace import Workspace

    settle_all(Workspace(Repo.of_store(store)))


def rest(store: str) -> None:
    """A turn has ended and nobody waits: the moment for housekeeping."""
    from lsp_recorder.git.repo import Repo
    from lsp_recorder.record.catch_up import settled
    from lsp_recorder.record.commands import prune
    from lsp_recorder.record.workspace import Workspace

    workspace = Workspace(Repo.of_store(store))
    with settled(workspace):
        if prune.is_due(workspace.store):
            prune.prune(workspace, workspace.settings)
    if workspace.settings.recall:
        from lsp_recorder.insights.refresh import ask_index

        os.nice(10)
        ask_index(workspace, lambda _: None, lambda _: None)


def symbols(store: str) -> None:
    """One job a repository. It looks again after it lets go, for a commit that came just then."""
    _give_way()
    from lsp_recorder.git.repo import Repo
    from lsp_recorder.record import symbol_queue
    from lsp_recorder.record.workspace import Workspace
    from lsp_recorder.store.locks import BusyError, locked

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


def sync(store: str, remote: str, updates: str | None = None) -> None:
    from lsp_recorder.record.commands import sync_on_push

    if updates is not None:
        sync_on_push.outlast_push()
    sync_on_push.sync_after_push(store, remote, updates)


def task_commit(store: str) -> None:
    from lsp_recorder.record.workspace import Workspace
    from lsp_recorder.tasks.work import after_commit

    after_commit(Workspace.at())


def log(store: str, job: str, text: str) -> None:
    """A hook has failed, and this is its traceback."""
    from lsp_recorder.store.error_log import log_failure

    log_failure(Path(store), job, text=text)


_JOBS: dict[str, Callable[..., None]] = {
    "decode": decode,
    "settle": settle,
    "rest": rest,
    "log": log,
    "symbols": symbols,
    "sync": sync,
    "task-commit": task_commit,
}


def main(job: str, place: str, *arguments: str) -> None:
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"  # looking for them reads every package's metadata
    store = str(Path(place).parents[1]) if job == "decode" else place
    try:
        if job.startswith("before-"):
            from lsp_recorder.speak import hook_jobs

            getattr(hook_jobs, job.replace("-", "_"))(place, *arguments)
        else:
            _JOBS[job](place, *arguments)
    except Exception as error:
        if os.path.isdir(store):
            _leave_word(store, job, error)


def _leave_word(store: str, job: str, error: Exception) -> None:
    from lsp_recorder.model.base import RecorderError
    from lsp_recorder.store.error_log import log_failure

    layout.note_miss(store, f"{job}: {error}")
    if not isinstance(error, OSError | RecorderError):
        log_failure(Path(store), job)


if __name__ == "__main__":
    main(*sys.argv[1:])
    sys.stdout.flush()
    os._exit(0)  # tearing down the libraries takes longer than some jobs
