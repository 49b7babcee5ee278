"""The log of our own failures, with their tracebacks. It never leaves this machine."""

import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from lsp_recorder.capture import layout
from lsp_recorder.model.base import parse_line

MAX_BYTES = 1_000_000  # of the file. One earlier file is kept beside it.
_MAX_TRACEBACK = 20_000

# `misread`: an adapter failed on an agent's event, which may as well have had the wrong shape.
Kind = Literal["bug", "misread"]


def log_path(store: Path) -> Path:
    return store / "errors.log"


def log_failure(store: Path, job: str, kind: Kind = "bug", text: str | None = None) -> None:
    """Log a traceback: by default that of the exception which is being handled."""
    import structlog  # slow to load, and seldom needed

    path = log_path(store)
    exception = (text or traceback.format_exc())[-_MAX_TRACEBACK:]
    processors: list[Any] = [
        structlog.processors.TimeStamper(),
        structlog.processors.JSONRenderer(),
    ]
    with suppress(OSError):  # on a full disk, the caller still has to carry on
        if path.exists() and path.stat().st_size > MAX_BYTES:
            path.replace(path.with_suffix(".old.log"))
        with open(path, "a", opener=layout.open_private) as file:
            logger = structlog.wrap_logger(structlog.WriteLogger(file), processors)
            logger.error(kind, job=job, exception=exception)


def logged(store: Path, kind: Kind, since: float = 0) -> list[str]:
    """The tracebacks of one kind."""
    found = []
    for line in (layout.read_bytes(str(log_path(store))) or b"").splitlines():
        entry = parse_line(line) or {}
        if entry.get("event") == kind and entry["timestamp"] >= since:
            found.append(entry["exception"])
    return found
