"""Writes what the server answered to the journal of the session that asked."""

import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

import psutil

from lsp_recorder.capture import layout
from lsp_recorder.mcp.answer import Answer, Line
from lsp_recorder.model.mcp_tools import NO_HOOKS
from lsp_recorder.model.notes import Linked
from lsp_recorder.model.places import Location
from lsp_recorder.model.steps import Lookup
from lsp_recorder.record.ingest.client_sessions import (
    Stays,
    active_at,
    complete_notes,
    for_each_sharer,
    session_at,
    stays_of,
)
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.wire.ledger import MAX_RESULTS

_WRAPPERS = 3  # processes that may stand between an agent and us, such as a shell and uvx


class Journal:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._store = workspace.store
        self._run = secrets.token_hex(8)
        self._above: list[tuple[int, float]] = []
        with suppress(psutil.Error):
            for parent in psutil.Process(os.getpid()).parents()[: _WRAPPERS + 1]:
                self._above.append((parent.pid, parent.create_time()))

    def fill(self, lookup: Lookup, answer: Answer) -> None:
        keep = cache(self._store.keep)

        def located(line: Line) -> Location:
            place = Location(path=line.at.path, line=line.at.line, column=line.at.column)
            place.blob, place.shown = keep(line.content), line.is_shown
            return place

        lines = [answer.definition, *answer.lines] if answer.definition else answer.lines
        lookup.op, lookup.path, lookup.server = answer.op, answer.path, answer.server
        lookup.partial = bool(answer.gaps)
        lookup.at = located(answer.definition) if answer.definition else None
        lookup.results = list(map(located, lines[:MAX_RESULTS]))
        lookup.omitted = len(lines[MAX_RESULTS:])

    def add(self, lookup: Lookup) -> None:
        stays = self._stays()
        lookup.session = session_at(stays, lookup.time) or self._own_session()
        self._workspace.redactor.step(lookup)
        for copy in for_each_sharer(lookup, stays):
            if copy.session not in self._store.forgotten():
                self._store.folder(copy.session).append(self._run, [copy])
                complete_notes(self._store, copy.session, copy.time)

    def asking_sessions(self) -> list[str]:
        """Those that our client's process may be working for now, the likeliest first."""
        stays, now = self._stays(), time.time()
        latest = session_at(stays, now)
        if latest is None:
            return [self._own_session()]
        return [latest, *sorted(active_at(stays, now) - {latest})]

    @contextmanager
    def noting_a_miss(self) -> Iterator[None]:
        """A full disk must not cost the agent its answer."""
        try:
            yield
        except OSError as error:
            layout.note_miss(str(self._store.path), f"mcp: {error}")

    def _stays(self) -> Stays:
        found = (stays_of(str(self._store.path), pid, born) for pid, born in self._above)
        return next(filter(None, found), [])

    def _own_session(self) -> str:
        folder = self._store.folder(self._run)
        if not folder.last_active():
            folder.append(self._run, [Linked(id=self._run, agent=NO_HOOKS)])
        return self._run
