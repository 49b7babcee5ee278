"""Follows one spool for as long as its relay lives. A byte on stdin tells of a new batch."""

import gc
import os
import time
from pathlib import Path

from lsp_recorder.store.locks import locked

_REST_SECONDS = 0.03


def run(folder: str) -> None:
    os.nice(10)
    spool = Path(folder)
    with locked(spool / "decoder"):  # before the slow imports, so that others know we are coming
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
