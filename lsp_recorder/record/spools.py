"""Makes sure that what the proxies have relayed so far is in the journals."""

import time
from pathlib import Path

from lsp_recorder.capture.spool import BATCH_SECONDS
from lsp_recorder.store.locks import is_held
from lsp_recorder.store.store import Store

_PATIENCE = 10
_LARGE_BYTES = 256 << 10
_LULL_WAIT_SECONDS = 0.3
_LIVE_DECODER_SECONDS = 1.5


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


def finish_decoding(store: Store) -> None:
    for spool in store.entries("spool"):
        waiting = batches(spool)
        deadline = time.monotonic() + _LIVE_DECODER_SECONDS
        # Its own decoder is usually just about done, and loading ours takes half a second.
        while is_held(spool / "decoder") and time.monotonic() < deadline:
            if relay_is_alive(spool) and not (waiting and waiting[-1].exists()):
                break
            time.sleep(0.01)
        behind = (waiting and waiting[-1].exists()) or not relay_is_alive(spool)
        if behind and (spool / "run").exists():
            from lsp_recorder.record.decode import Decoder

            Decoder(spool).catch_up(_PATIENCE)
