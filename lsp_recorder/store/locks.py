"""Locks on files, which the kernel drops with their holder."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lsp_recorder.capture import layout
from lsp_recorder.model.base import RecorderError

LOCK_SECONDS = 60


class BusyError(RecorderError):
    pass


@contextmanager
def locked(path: Path, patience: float = LOCK_SECONDS) -> Iterator[None]:
    """`filelock` would add 100 ms to each commit."""
    descriptor = layout.open_private(str(path), os.O_WRONLY)
    try:
        deadline = time.monotonic() + patience
        while not _acquire(descriptor):
            if time.monotonic() >= deadline:
                raise BusyError(f"Another lsp-recorder process holds {path}. Try again shortly.")
            time.sleep(0.005)
        yield
    finally:
        os.close(descriptor)


def is_held(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return not _acquire(file.fileno(), fcntl.LOCK_SH)
    except FileNotFoundError:
        return False


def _acquire(descriptor: int, mode: int = fcntl.LOCK_EX) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
