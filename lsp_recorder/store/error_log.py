"""The log of our own failures, with their tracebacks."""

from pathlib import Path

from lsp_recorder.capture import layout


def log_failure(store: Path, job: str) -> None:
    """Call this while the exception is being handled."""
    import structlog  # slow to load, and seldom needed

    processors = [
        structlog.processors.TimeStamper("iso"),
        structlog.processors.format_exc_info,
        structlog.processors.JSONRenderer(),
    ]
    with open(store / "errors.log", "a", opener=layout.open_private) as file:
        structlog.wrap_logger(structlog.WriteLogger(file), processors).exception("failed", job=job)  # type: ignore[arg-type]
