"""The repositories whose files a saved session changed, wherever it began."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from lsp_recorder.agents.adapter import Adapter
from lsp_recorder.agents.file_writes import writes_of
from lsp_recorder.agents.transcript import MISREAD, Saved, open_transcript
from lsp_recorder.capture import layout
from lsp_recorder.git.repo import Repo
from lsp_recorder.record.ingest.tool_calls import may_write_in


def may_name(saved: Saved, repo: Repo) -> bool:
    """A quick look at the bytes. From above or beside a checkout, a path to it can be relative."""
    words = set()
    for root in repo.checkouts:
        is_near = saved.cwd and root.is_relative_to(os.path.dirname(saved.cwd))
        words.add(os.fsencode(root.name if is_near else root))
    # JSON can escape any other name, and a link gives the same folder another path.
    words = {word if word.isascii() else b"" for word in words} | {
        os.fsencode(f"/{repo.root.name}/")
    }
    return _has_any(saved.path, frozenset(words))


@lru_cache(maxsize=16)  # one database can hold all of an agent's sessions
def _has_any(path: Path, words: frozenset[bytes]) -> bool:
    with suppress(OSError, *MISREAD), open_transcript(path) as file:
        return any(word in line for line in file for word in words)
    return False


@lru_cache(maxsize=4096)
def checkouts_written(adapter: Adapter, saved: Saved) -> list[tuple[float, layout.Worktree]]:
    """Each once, with the time of the first change to it."""
    folders: dict[str, float] = {}
    with suppress(OSError, sqlite3.Error, *MISREAD):
        for time, path in _writes(adapter, saved):
            folders.setdefault(path if os.path.isdir(path) else os.path.dirname(path), time)

    found: dict[str, tuple[float, layout.Worktree]] = {}
    for folder, time in sorted(folders.items(), key=lambda entry: entry[1]):
        if worktree := layout.find_worktree(folder):
            found.setdefault(worktree.root, (time, worktree))
    return list(found.values())


def _writes(adapter: Adapter, saved: Saved) -> Iterator[tuple[float, str]]:
    for event in adapter.past(saved):
        ended = adapter.call_in(event, saved)
        if ended and ended.outcome != "failed":
            paths = may_write_in(ended.call).targets
            if ended.call.action == "edit":
                paths = [write.path for write in writes_of(ended.call, event.payload)]
            yield from ((event.time, path) for path in paths)
