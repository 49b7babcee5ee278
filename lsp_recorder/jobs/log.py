"""Logs the traceback of a hook that failed. A hook cannot afford to load the logger."""

from pathlib import Path

from lsp_recorder.store.error_log import log_failure


def run(store: str, job: str, text: str) -> None:
    log_failure(Path(store), job, text=text)
