"""Brings the index up to date, at a cost that follows what has changed."""

import math
import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from json import JSONDecodeError
from typing import TypeVar

from pydantic import ValidationError

from lsp_recorder.capture import layout
from lsp_recorder.git.repo import GitError
from lsp_recorder.insights import episodes
from lsp_recorder.insights.commits import Moves
from lsp_recorder.insights.hotspots import work_rows
from lsp_recorder.insights.index import Index, body_of
from lsp_recorder.insights.sources import IndexSources
from lsp_recorder.insights.turns import Turn, merged
from lsp_recorder.model.base import RecorderError, stable_id
from lsp_recorder.model.settings import DAY
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.store.locks import locked

Answer = TypeVar("Answer")
_QUIET = 200  # commits and records that are read without a word, or while an agent waits
_BY_ENTRY = ("turns", "edited", "work", "offers")


class BehindError(RecorderError):
    """The index needs more time than the caller has."""


@dataclass
class _Progress:
    show: Callable[[str], None] | None
    total: int
    done: int = 0

    def advance(self, count: int) -> None:
        if self.total > _QUIET and self.done % 100 == 0:
            if self.show is None:
                raise BehindError("The index is not built yet.")
            done = f": {self.done:,} done" * bool(self.done)
            self.show(f"Indexing {self.total:,} commits and records{done}")
        self.done += count


def ask_index(
    workspace: Workspace, question: Callable[[Index], Answer], show: Callable[[str], None] | None
) -> Answer:
    """With no way to `show` progress, a long update raises BehindError."""

    def attempt(path: str) -> Answer:
        with closing((index := Index(path)).connection):
            with index.connection:
                _refresh(workspace, index, show)
            return question(index)

    store = workspace.store
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(store.path / "index.lock", 3600 if show else 2))
            os.close(layout.open_private(str(store.index_file), os.O_WRONLY))
        except OSError:  # the store cannot be written
            return attempt(":memory:")
        # Git fails when a commit that the index knew has been collected.
        for _ in range(2):
            try:
                return attempt(str(store.index_file))
            except (sqlite3.Error, GitError, JSONDecodeError, UnicodeError, ValidationError):
                store.drop_index()
                layout.append(str(store.index_file), b"")
        return attempt(":memory:")


def _refresh(workspace: Workspace, index: Index, show: Callable[[str], None] | None) -> None:
    days, forgotten = workspace.settings.keep_activity_days, workspace.store.forgotten()
    basis = [
        days,
        len(forgotten),
        stable_id(workspace.settings.redact, sorted(workspace.repo.shallow_edge())),
    ]
    if index.fact("basis") is None:
        index.set_fact("basis", basis)
    elif index.fact("basis") != basis:
        raise sqlite3.DatabaseError("what was left out of the index has changed")
    cutoff = time.time() - days * DAY

    moves, sources = Moves(workspace.repo, index), IndexSources(workspace, index)
    progress = _Progress(show, len(moves) + len(sources))
    progress.advance(0)
    touched: set[str] = set()
    for commit in moves.apply(progress.advance):
        touched.update(index.column("select entry from copies where source = ?", commit))
    for source, turns in sources:
        kept = [
            turn
            for turn in turns
            if turn.entry.time >= cutoff
            and forgotten.isdisjoint((turn.entry.id, turn.entry.session))
        ]
        touched |= _replace_copies(index, source, kept)
        progress.advance(1)

    _rebuild_turns(index, touched, cutoff)


def _rebuild_turns(index: Index, touched: set[str], cutoff: float) -> None:
    """Merge these entries' copies again, drop what has expired, and regroup the episodes."""
    since, stale = math.inf, set()
    for entry in touched:
        for began, episode in index.rows("select time, episode from turns where entry = ?", entry):
            since = min(since, began)
            stale.add(episode)
        _remove(index, entry)
        if copies := index.turns("select body from copies where entry = ?", entry):
            since = min(since, _insert(index, merged(copies)))
    expired = list(index.rows("select entry, episode from turns where time < ?", cutoff))
    for entry, episode in expired:
        index.rows("delete from copies where entry = ?", entry)
        _remove(index, entry)
        stale.add(episode)
    episodes.regroup(index, since, stale - {None})
    if expired:  # FTS5 keeps the terms of a deleted row until it is told to merge
        index.rows("insert into words (words) values ('optimize')")


def _replace_copies(index: Index, source: str, turns: list[Turn]) -> set[str]:
    """Gives the entries whose copy is now another."""
    old = dict(index.rows("select entry, body from copies where source = ?", source))
    new = {turn.entry.id: body_of(turn) for turn in turns}
    index.rows("delete from copies where source = ?", source)
    index.put("copies", ((entry, source, body) for entry, body in new.items()))
    return {entry for entry in {*old, *new} if old.get(entry) != new.get(entry)}


def _remove(index: Index, entry: str) -> None:
    for table in _BY_ENTRY:
        index.rows(f"delete from {table} where entry = ?", entry)


def _insert(index: Index, turn: Turn) -> float:
    entry = turn.entry
    index.put("turns", [(entry.id, entry.time, entry.agent, None, body_of(turn))])
    index.put("edited", ((entry.id, path, entry.time) for path in turn.paths()))
    index.put("work", work_rows(entry))
    index.put(
        "offers", ((entry.id, name, use, entry.failed) for name, use in entry.offered.items())
    )
    return entry.time
