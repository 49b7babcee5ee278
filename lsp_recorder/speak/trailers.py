"""Opt-in trailers in the commit message."""

import re
from pathlib import Path

from lsp_recorder.git.repo import Repo
from lsp_recorder.model.record import Record


def add_trailers(repo: Repo, message: Path, record: Record) -> None:
    """An empty message stays empty: that is how a person calls a commit off."""
    text = message.read_bytes()
    written = text.partition(b"------------------------ >8")[0]
    if not record.sessions or not repo.run("stripspace", "--strip-comments", stdin=written).strip():
        return
    totals = record.totals()
    minutes, seconds = divmod(round(totals.duration_s), 60)
    values = {
        "Agent": ", ".join(sorted({re.sub(r"[^\w.-]", "-", s.agent) for s in record.sessions})),
        "Session-Duration": f"{minutes}m{seconds:02}s",
        "Files-Read": totals.files_read,
        "Files-Written": totals.files_written,
    }
    trailers = [f"--trailer={key}: {value}" for key, value in values.items()]
    options = ("--no-divider", "--where=end", "--if-exists=replace", "--if-missing=add")
    repo.run("interpret-trailers", "--in-place", *options, *trailers, str(message))
