"""Runs one of `jobs/` or `speak/hook_jobs.py` for a hot path: `python -m … JOB PLACE`."""

import gc
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from lsp_recorder.capture import layout, programs

# Their work stays queued, so a lock that is held loses nothing.
_MAY_COME_LATE = ("settle", "rest", "task-commit")


def main(words: list[str]) -> None:
    is_awaited = words[0] == programs.AWAITED
    job, place, *arguments = words[1:] if is_awaited else words
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"  # looking for them reads every package's metadata
    if job == "settle":
        gc.disable()  # someone may be waiting, and the process is short

    from lsp_recorder.store.locks import BusyError, hurry

    if is_awaited:
        hurry.begin()
    store = str(Path(place).parents[1]) if job == "decode" else place
    try:
        _function_for(job.replace("-", "_"))(place, *arguments)
    except Exception as error:
        can_follow = isinstance(error, BusyError) and job in _MAY_COME_LATE
        if can_follow and is_awaited:
            programs.start_work(job, place, *arguments)
        elif not can_follow and os.path.isdir(store):
            _leave_word(store, job, error)


def _function_for(job: str) -> Any:
    if job.startswith("before_"):
        return getattr(import_module("lsp_recorder.speak.hook_jobs"), job)
    return import_module(f"lsp_recorder.jobs.{job}").run


def _leave_word(store: str, job: str, error: Exception) -> None:
    from lsp_recorder.model.base import RecorderError
    from lsp_recorder.store.error_log import log_failure

    layout.note_miss(store, f"{job}: {error}")
    if not isinstance(error, OSError | RecorderError):
        log_failure(Path(store), job)


if __name__ == "__main__":
    main(sys.argv[1:])
    sys.stdout.flush()
    os._exit(0)  # tearing down the libraries takes longer than some jobs
