"""Moves the imported records of format 1 out of git's refs, and their journals out of sight.

Those releases kept a local record in the usual refs, with a mark that only `sync` obeyed. Their
sign is the folder `imported`, which is renamed last, so that a crash only repeats the work.
"""

import os
from pathlib import Path

from lsp_recorder.capture import layout
from lsp_recorder.git import notes
from lsp_recorder.git.notes import PROCESS
from lsp_recorder.git.remote import drop_tracking_refs
from lsp_recorder.model.base import parse_line
from lsp_recorder.model.notes import Note
from lsp_recorder.record.notes.stored import StoredNotes
from lsp_recorder.record.notes.write import infos_for, plan_notes, write_local, writes_to_refs
from lsp_recorder.record.workspace import LockedWorkspace
from lsp_recorder.store.journal import HOOKS, IMPORTED, SessionFolder
from lsp_recorder.store.store import STAMPS

_OLD_STAMPS = "imported"


def move_local_records(workspace: LockedWorkspace) -> None:
    store = workspace.store
    stamps = store.entries(_OLD_STAMPS)
    if not stamps:
        return

    _move_notes(workspace)
    for stamp in stamps:
        _move_journal(store.folder(stamp.name), stamp)
    layout.make_folder(str(store.path / STAMPS))
    for stamp in stamps:
        stamp.replace(store.path / STAMPS / stamp.name)


def _move_notes(workspace: LockedWorkspace) -> None:
    """The store gets the lines before the refs lose them."""
    stored = StoredNotes(workspace.repo)
    marked = [commit for commit, text in stored.each(PROCESS) if Note.parse(text).local_ids()]
    planned = plan_notes(workspace, stored, infos_for(workspace, marked), lambda *_: None)
    write_local(workspace, planned)
    notes.update(workspace.repo, lambda _: writes_to_refs(planned))

    notes.drop_history(workspace.repo)
    drop_tracking_refs(workspace.repo)


def _move_journal(folder: SessionFolder, stamp: Path) -> None:
    """If the session was resumed under our hooks, the steps since its import stay."""
    journal = folder.file(HOOKS)
    if not journal.exists():
        return
    was_resumed = any(folder.path.glob("watch.*"))
    dates = journal.stat()

    imported = [layout.read_bytes(str(folder.file(IMPORTED))) or b""]
    recorded = []
    for row in journal.read_bytes().splitlines(keepends=True):
        time = (parse_line(row) or {}).get("time")
        is_later = isinstance(time, int | float) and time > stamp.stat().st_mtime
        if was_resumed and (is_later or time is None):
            recorded.append(row)
        else:
            imported.append(row)

    for path, rows in ((folder.file(IMPORTED), imported), (journal, recorded)):
        layout.write_whole(str(path), *rows)
        os.utime(path, (dates.st_atime, dates.st_mtime))
