"""Turns a spool into journal lines. The proxy's decoder does it live; anyone can finish it."""

import marshal
import os
import pickle
import shutil
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import psutil

from lsp_recorder.capture import layout, snapshots
from lsp_recorder.git.repo import Repo
from lsp_recorder.model.notes import Linked
from lsp_recorder.model.steps import Diagnostics, Lookup, Step, Tool, edits_in
from lsp_recorder.privacy.path_names import Namer
from lsp_recorder.record.ingest.client_sessions import (
    Stays,
    complete_notes,
    for_each_sharer,
    session_at,
    stays_of,
)
from lsp_recorder.record.ingest.local_disk import LocalDisk
from lsp_recorder.record.ingest.spools import batches, relay_is_alive
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.servers.table import identify
from lsp_recorder.store.error_log import log_failure
from lsp_recorder.store.locks import locked
from lsp_recorder.wire.conversation import Conversation

NO_AGENT = "proxy"
_PASS_BYTES = 4 << 20  # between checkpoints, and so between chances for others to take the lock


@dataclass
class DecoderState:
    conversation: Conversation
    disk: LocalDisk
    run: dict[str, Any]
    done: str = ""  # the last batch that is in the journals
    born: dict[int, float] = field(default_factory=dict)


class Decoder:
    def __init__(self, spool: Path) -> None:
        self._spool = spool
        self._home = str(spool.parents[1])
        self._state: DecoderState | None = None
        self._saved = b""
        self._workspaces: dict[str, Workspace] = {}
        self._introduced: set[str] = set()

    def catch_up(self, patience: float) -> None:
        """Decode all that is there now. A spool whose relay has gone is then removed."""
        over = not relay_is_alive(self._spool)
        last = max(batches(self._spool), default=None)
        while (self._spool / "run").exists():
            with locked(self._spool / "decoding", patience):
                more = (self._spool / "run").exists() and self._pass(over)
            if not more or not (over or (last and last.exists())):
                break
        if over:
            shutil.rmtree(self._spool, ignore_errors=True)

    def _pass(self, over: bool) -> bool:
        state = self._resume()
        waiting = batches(self._spool)
        taken, size = [], 0
        self._state = None  # until the checkpoint is saved, so that a failed pass is done again
        for batch in waiting:
            if size > _PASS_BYTES:
                break
            taken.append(batch)
            if batch.name > state.done:
                size += _feed(state.conversation, batch)
                state.done = batch.name
        more = len(taken) < len(waiting)
        is_last = over and not more
        if is_last and not state.conversation.ended:
            state.conversation.ledger.gap("the recording was cut short")
            state.conversation.end()
        self._publish(state, state.conversation.ledger.take_steps())
        self._checkpoint(state)
        for batch in taken:
            batch.unlink()
        if is_last:
            (self._spool / "run").unlink()
        return more

    def _checkpoint(self, state: DecoderState) -> None:
        for bug in state.conversation.take_bugs():
            log_failure(Path(self._home), "decode", text=bug)
        state.disk.forget()
        self._saved = pickle.dumps(state)
        layout.write_whole(str(self._spool / "checkpoint"), self._saved)
        self._state = state

    def _resume(self) -> DecoderState:
        """Only our own processes write a checkpoint, in a folder private to the user."""
        saved = layout.read_bytes(str(self._spool / "checkpoint"))
        if self._state and saved == self._saved:
            return self._state
        with suppress(Exception):  # none yet, or one from before an upgrade
            resumed: DecoderState = pickle.loads(saved or b"")
            return resumed
        run = marshal.loads((self._spool / "run").read_bytes())
        with suppress(psutil.Error):
            run["bridged"] = run.get("bridged") or psutil.Process(run["client"]).ppid()
        own = Workspace(Repo.of_store(self._home)).journal_settings.servers
        server, disk = identify(run["command"], own), LocalDisk(self._home)
        seed = f"{self._spool.name}{snapshots.blob_id(saved) if saved else ''}"
        conversation = Conversation(
            seed, server.name, server.dialect, disk, run["started"], run["cwd"]
        )
        if saved:
            conversation.ledger.gap("the decoder lost its place")
        return DecoderState(conversation, disk, run)

    def _publish(self, state: DecoderState, steps: list[Step]) -> None:
        """Each step goes to the repository that holds its file."""
        router, cwd = Namer(self._home), state.run["cwd"]
        stays_in = cache(lambda store: _stays(state, store) or _stays(state, self._home))

        groups: dict[tuple[str, str], list[Step]] = defaultdict(list)
        for step in {step.id: step for step in steps}.values():
            worktree = router.worktree(_file_of(step) or f"{cwd}/.")
            store = worktree.store if worktree else self._home
            for copy in self._for_sessions(step, stays_in(store), worktree):
                groups[store, copy.session].append(copy)

        for (store, session), group in groups.items():
            self._write(store, session, group, cwd)

    def _for_sessions(
        self, step: Step, stays: Stays, worktree: layout.Worktree | None
    ) -> list[Step]:
        """The step, once for each session that it may belong to."""
        owner = session_at(stays, step.time)
        step.session = owner or self._spool.name
        if isinstance(step, Tool):
            if owner or not worktree:
                return []  # the agent's hooks tell of its edits
            step.edits[0].worktree = worktree.name
        return for_each_sharer(step, stays)

    def _write(self, store: str, session: str, steps: list[Step], cwd: str) -> None:
        if store not in self._workspaces:
            self._workspaces[store] = Workspace(Repo.of_store(store))
        workspace = self._workspaces[store]
        if session in workspace.store.forgotten():
            return

        _name_files(steps, Namer(store), cwd)
        for step in steps:
            step.time = round(step.time, 6)
            workspace.redactor.step(step)

        is_lone = session == self._spool.name and store not in self._introduced
        introduction = [Linked(id=session, agent=NO_AGENT)] if is_lone else []
        workspace.store.folder(session).append(self._spool.name, [*introduction, *steps])
        if is_lone:
            self._introduced.add(store)
        _mark_waiting(str(workspace.store.waiting_marker(session)), steps)
        complete_notes(workspace.store, session, min(step.time for step in steps))


def _feed(conversation: Conversation, batch: Path) -> int:
    """Gives the size of the batch's traffic."""
    size = 0
    with batch.open("rb") as file:
        for time, side, length in marshal.load(file):
            conversation.feed(time, side, file.read(length))
            size += length
    return size


def _name_files(steps: list[Step], namer: Namer, cwd: str) -> None:
    name, name_in_answer = cache(namer.name), cache(namer.name_in_answer)
    for step in steps:
        if isinstance(step, Lookup):
            asked_in = step.file or f"{cwd}/."
            for place in (*step.results, *step.related):
                place.path = name_in_answer(place.path, asked_in)
        for holder in (step, *step.places()):
            if path := getattr(holder, "path", None):
                holder.path = name(path)  # type: ignore[union-attr]


def _mark_waiting(marker: str, steps: list[Step]) -> None:
    edited = {edit.path for _, edit in edits_in(steps)}
    if edited:
        new = edited - set(layout.read_text(marker).split("\0"))
        layout.append(marker, os.fsencode("".join(f"{path}\0" for path in new)))


def _file_of(step: Step) -> str | None:
    if isinstance(step, Tool):
        return step.edits[0].path
    if isinstance(step, Lookup):
        return step.file
    return step.path if isinstance(step, Diagnostics) else None


def _stays(state: DecoderState, store: str) -> Stays:
    """The sessions that our client's process has been in, and since when."""
    named = state.conversation.protocol.client_pid
    # A client that names the server's own pid may be a bridge, whose parent is the agent.
    above = state.run.get("bridged") if named == state.run.get("pid") else None
    for pid in (state.run["client"], named, above):
        if not isinstance(pid, int) or pid < 1:
            continue
        if pid not in state.born:
            state.born[pid] = 0
            with suppress(psutil.Error, OverflowError):
                state.born[pid] = psutil.Process(pid).create_time()
        if found := stays_of(store, pid, state.born[pid]):
            return found
    return []
