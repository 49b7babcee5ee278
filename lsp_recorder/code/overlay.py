"""Whether a running server can follow a change of its files, or must start again.

It takes an edited source at once, as an open document. New files, removed ones and settings it
takes in at a time of its own choosing, and does not say when it has.
"""

from collections.abc import Mapping
from pathlib import Path

from lsp_recorder.model.dialect import Server

_MAX_OVERLAID = 40


def edited_sources(
    server: Server, old: Mapping[str, object], new: Mapping[str, object]
) -> list[str] | None:
    """Each side has its files' texts or blobs by path. None if the server must start again."""
    if any(map(server.may_read, old.keys() ^ new.keys())):
        return None
    differing = (path for path in old.keys() & new.keys() if new[path] != old[path])
    edited = sorted(filter(server.may_read, differing))
    are_sources = all(Path(path).suffix in server.extensions for path in edited)
    return edited if are_sources and len(edited) <= _MAX_OVERLAID else None
