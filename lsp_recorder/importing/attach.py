"""Attaches to a commit that no hook saw being made."""

import time

from lsp_recorder.git.history import commits_in, describe
from lsp_recorder.git.notes import PROCESS
from lsp_recorder.importing.find_sessions import find_session, has_recorded_journal
from lsp_recorder.importing.link_history import keep_only_uncommitted_waiting
from lsp_recorder.importing.past_commits import PastCommits
from lsp_recorder.importing.read_session import (
    UnreadableTranscriptError,
    is_read,
    mark_read,
    read_session,
)
from lsp_recorder.model.base import RecorderError
from lsp_recorder.model.record import Record
from lsp_recorder.record import symbol_queue
from lsp_recorder.record.catch_up import caught_up
from lsp_recorder.record.commits.attach import Attacher, made_at
from lsp_recorder.record.commits.carry_over import Move, carry
from lsp_recorder.record.notes.read import records_of
from lsp_recorder.record.notes.stored import StoredNotes
from lsp_recorder.record.query.by_name import session_named
from lsp_recorder.record.timeline.load import load_timeline
from lsp_recorder.record.workspace import LockedWorkspace, Workspace


def attach_by_hand(workspace: Workspace, commit: str, session: str | None) -> Record:
    workspace.settings  # noqa: B018  # nothing is written under settings that we cannot read
    info = describe(workspace.repo, [commit])[commit]
    with caught_up(workspace) as held:
        if session and not has_recorded_journal(workspace.store, session):
            _import(held, session)
        attacher = Attacher(held)
        if session:
            timeline = attacher.timeline(session_named(workspace, session).name)
            began = next((step.time for step in timeline.steps if step.time > 1), 0)
            made = made_at(workspace, info)
            attacher.attach_session(info, made if made > began else time.time(), timeline)
        else:
            attacher.attach(info, made_at(workspace, info), worktree=None)
            attacher.renew([commit])
        if records_of(workspace, [commit])[0].symbols.state in ("absent", "partial", "impossible"):
            symbol_queue.enqueue(held, [commit])
    return records_of(workspace, [commit])[0]


def _import(workspace: LockedWorkspace, session: str) -> None:
    found = find_session(workspace, session)
    if found is None or is_read(workspace, found):
        return
    if found.saved.cwd is None:
        raise UnreadableTranscriptError(f"The transcript {found.saved.path} cannot be read.")

    read_session(workspace, found, PastCommits(workspace, found.saved.began))
    timeline = load_timeline(workspace, workspace.store.session(session))
    keep_only_uncommitted_waiting(workspace, timeline, found.root)
    mark_read(workspace, found)


def attach_from(workspace: Workspace, commit: str, name: str) -> Record:
    """Carry the records of a commit or range. A full id need not be in this clone."""
    with caught_up(workspace) as held:
        noted = StoredNotes(workspace.repo).commits(PROCESS)
        sources = [name] if name in noted else commits_in(workspace.repo, name)
        if not carry(held, [Move(old, commit, "nothing", replaces=False) for old in sources]):
            raise RecorderError(
                f"No other commit in '{name}' has a record here. "
                "Try `lsp-recorder sync --fetch` first."
            )
    return records_of(workspace, [commit])[0]
