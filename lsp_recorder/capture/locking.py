"""Takes a lock on a file, with a limit on the wait. The kernel drops it with its holder."""

import fcntl
import time

from lsp_recorder.capture import layout


def try_lock(descriptor: int, mode: int = fcntl.LOCK_EX) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def wait_for_lock(descriptor: int, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not try_lock(descriptor):
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.005)
    return True


def wait_once(descriptor: int, path: str, seconds: float) -> bool:
    """For hooks, of which one commit runs several: only the first waits for a stuck holder."""
    stuck = stuck_marker(path)
    is_known_stuck = layout.read_bytes(stuck) is not None
    if wait_for_lock(descriptor, 0 if is_known_stuck else seconds):
        layout.remove(stuck)
        return True
    layout.append(stuck, b"")
    return False


def stuck_marker(path: str) -> str:
    folder, _, name = path.rpartition("/")
    return f"{folder}/.{name}.stuck"
