"""The state of a spool: its batches, and whether its relay lives."""

import time
from pathlib import Path

from lsp_recorder.capture.spool import BATCH_SECONDS
from lsp_recorder.store.locks import is_held

_LARGE_BYTES = 256 << 10
_LULL_WAIT_SECONDS = 0.3


def batches(spool: Path) -> list[Path]:
    return sorted(spool.glob("[0-9]*.raw"))


def relay_is_alive(spool: Path) -> bool:
    return is_held(spool / "alive")


def wait_for_lull(spool: Path) -> None:
    """A large answer keeps a core busy for long enough to be felt in the lookups right after it."""
    deadline = time.monotonic() + _LULL_WAIT_SECONDS
    waiting = batches(spool)
    if sum(batch.stat().st_size for batch in waiting) > _LARGE_BYTES:
        while time.monotonic() < deadline:
            time.sleep(2 * BATCH_SECONDS)
            waiting, before = batches(spool), waiting
            if waiting == before:
                return
