"""Locks for the worker and the commands. `filelock` would add 100 ms to each commit."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from lsp_recorder.capture import layout, locking
from lsp_recorder.model.base import RecorderError

LOCK_SECONDS = 60
HURRIED_SECONDS = 1.5


class BusyError(RecorderError):
    pass


@dataclass
class Hurry:
    """While git or an agent waits for this process, all its own waits share one allowance."""

    seconds_left: float | None = None

    def begin(self) -> None:
        self.seconds_left = HURRIED_SECONDS

    def end(self) -> None:
        self.seconds_left = None

    @contextmanager
    def allowing(self, seconds: float) -> Iterator[float]:
        """How long a wait may take that would otherwise take up to `seconds`."""
        if self.seconds_left is None:
            yield seconds
            return
        began = time.monotonic()
        yield min(seconds, self.seconds_left)
        self.seconds_left = max(self.seconds_left - (time.monotonic() - began), 0)


hurry = Hurry()


@contextmanager
def locked(path: Path, patience: float = LOCK_SECONDS) -> Iterator[None]:
    descriptor = layout.open_private(str(path), os.O_WRONLY)
    try:
        if not _take(descriptor, str(path), patience):
            raise BusyError(f"Another lsp-recorder process holds {path}. Try again shortly.")
        yield
    finally:
        os.close(descriptor)


def _take(descriptor: int, path: str, patience: float) -> bool:
    if hurry.seconds_left is not None:
        with hurry.allowing(patience) as seconds:
            return locking.wait_once(descriptor, path, seconds)

    is_taken = locking.wait_for_lock(descriptor, patience)
    if is_taken:
        layout.remove(locking.stuck_marker(path))
    return is_taken


def is_held(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return not locking.try_lock(file.fileno(), fcntl.LOCK_SH)
    except FileNotFoundError:
        return False
