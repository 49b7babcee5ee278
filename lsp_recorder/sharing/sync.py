"""Exchanges notes with a remote. Lines are merged; the two histories never are."""

import random
import time
from dataclasses import dataclass, field
from itertools import product

from lsp_recorder.git.notes import PROCESS, REFS, TRANSCRIPT, Notes, Writes, identity
from lsp_recorder.git.remote import Remote, drop_tracking_refs
from lsp_recorder.model.base import RecorderError
from lsp_recorder.model.notes import Note
from lsp_recorder.model.phrases import counted
from lsp_recorder.record.catch_up import caught_up
from lsp_recorder.record.notes.stored import StoredNotes
from lsp_recorder.record.notes.unsent import mark_shared
from lsp_recorder.record.notes.words import Words, words_in
from lsp_recorder.record.notes.write import (
    Draft,
    change_notes,
    infos_for,
    plan_notes,
    writes_to_refs,
)
from lsp_recorder.record.workspace import LockedWorkspace, Workspace
from lsp_recorder.sharing.follow import follow, follow_again
from lsp_recorder.sharing.forget import forget_ids
from lsp_recorder.sharing.todays_rules import apply_todays_rules
from lsp_recorder.store.locks import locked

_ATTEMPTS = 30


@dataclass
class Synced:
    received: set[str] = field(default_factory=set)
    sent: dict[str, int] = field(default_factory=dict)  # bytes, by commit
    held_back: list[str] = field(default_factory=list)  # the remote lacks these commits
    local: list[str] = field(default_factory=list)  # with imported lines that are not shared yet
    words: dict[str, list[Words]] = field(default_factory=dict)  # of a dry run, by commit


def sync(workspace: Workspace, remote: Remote, send: bool = True, dry_run: bool = False) -> Synced:
    result = Synced()
    if send:
        remote.use_push_address()
    with locked(workspace.store.path / "syncing"):
        try:
            theirs = remote.fetch()
            for attempt in range(_ATTEMPTS):
                with caught_up(workspace) as held:
                    result.received |= _receive(held, theirs, dry_run)
                if result.received and not dry_run:
                    follow_again(workspace.store)
                if send:
                    follow(workspace)
                writes = _outgoing(workspace, remote, theirs, result, dry_run) if send else {}
                if dry_run:
                    result.words = {each: _words(writes, theirs, each) for each in result.sent}
                    return result
                shared = _shared_after(workspace, theirs, result, send)
                refusal = _push(workspace, remote, writes, theirs) if result.sent else None
                if refusal is None:
                    mark_shared(workspace.store, shared)
                    return result
                time.sleep(random.uniform(0.05, 0.15 * (attempt + 1)))
                theirs, before = remote.fetch(), theirs.tips
                if theirs.tips == before and attempt:  # it was no race
                    break
        finally:
            if workspace.store.forgotten():
                drop_tracking_refs(workspace.repo)
    raise RecorderError(
        f"The remote '{remote.name}' refused the notes: {refusal}. The notes of "
        f"{counted(len(result.sent), 'commit')} were not sent, and are safe here. "
        "If that names no other cause, ask its owner to allow refs/notes/lsp-recorder*."
    )


def _push(workspace: Workspace, remote: Remote, writes: Writes, theirs: Notes) -> str | None:
    if not identity(workspace.repo):
        raise RecorderError(
            "Git does not know who you are, so no note was sent. "
            "Set user.name and user.email with `git config`, and sync again."
        )
    return remote.push(writes, theirs)


def _shared_after(
    workspace: Workspace, theirs: Notes, result: Synced, send: bool
) -> dict[str, str]:
    """Our notes that will have nothing left to send."""
    ours, there = Notes(workspace.repo).listing(PROCESS), theirs.listing(PROCESS)
    if send:
        return {commit: ours[commit] for commit in ours.keys() - set(result.held_back)}
    return dict(ours.items() & there.items())


def receive_only(workspace: Workspace, remote: Remote, commits: list[str]) -> None:
    """Take a stranger's notes for these commits. Their tombstones reach no other record."""
    theirs = remote.fetch()

    def change(draft: Draft, _: StoredNotes) -> None:
        own = set(draft.process.forgotten)
        draft.take(theirs)
        draft.process.forgotten = draft.summary.forgotten = draft.transcript.forgotten = own

    with caught_up(workspace) as held:
        change_notes(held, infos_for(workspace, commits), change)


def _differing(source: Notes, target: Notes, refs: tuple[str, ...]) -> list[str]:
    """The commits for which the source has a note that the target has not, byte for byte."""
    found = set()
    for ref in refs:
        there = target.listing(ref)
        found |= {
            commit for commit, blob in source.listing(ref).items() if there.get(commit) != blob
        }
    return sorted(found)


def _receive(workspace: LockedWorkspace, theirs: Notes, dry_run: bool) -> set[str]:
    commits = _differing(theirs, Notes(workspace.repo), REFS)
    received, tombstones = set(), set()

    def change(draft: Draft, _: StoredNotes) -> None:
        before = draft.process.encode()
        draft.take(theirs)
        tombstones.update(draft.process.forgotten)
        if draft.process.encode() != before:
            received.add(draft.info.id)

    infos = infos_for(workspace, commits)
    if dry_run:
        plan_notes(workspace, StoredNotes(workspace.repo), infos, change)
        return received
    change_notes(workspace, infos, change)
    if new := tombstones - workspace.store.forgotten():
        forget_ids(workspace, new)
    return received


def _outgoing(
    workspace: Workspace, remote: Remote, theirs: Notes, result: Synced, dry_run: bool
) -> Writes:
    """By ref and commit, what the remote is to have in place of what it has."""
    commits = _commits_to_send(StoredNotes(workspace.repo), remote, theirs, result)
    ours = _as_shared_today(workspace, commits, theirs, dry_run)

    writes: Writes = {ref: {} for ref in REFS}
    result.sent = {}
    for ref, commit in product(REFS, commits):
        content, there = ours[ref][commit], theirs.read(ref, commit)
        if ref == TRANSCRIPT and workspace.settings.privacy != "transcript":
            content = _with_our_tombstones(there, content)
        if content != there:
            writes[ref][commit] = content
            result.sent[commit] = result.sent.get(commit, 0) + len(content)
    return writes


def _commits_to_send(ours: StoredNotes, remote: Remote, theirs: Notes, result: Synced) -> list[str]:
    """Those that are left out go into the result."""
    changed = set(_differing(ours.in_refs, theirs, REFS))
    local = set(ours.local.commits(PROCESS))
    # A note that the remote has already is kept up to date, or nothing could be taken back there.
    allowed = theirs.listing(PROCESS).keys() & (changed | local)
    if unknown := (changed | local) - allowed:
        allowed |= remote.has(sorted(unknown))

    result.held_back = sorted(changed - allowed)
    result.local = sorted(local & allowed)
    return sorted(changed & allowed)


def _as_shared_today(
    workspace: Workspace, commits: list[str], theirs: Notes, dry_run: bool
) -> Writes:
    """Our notes, once today's rules are applied. Only a real run saves them so."""

    def change(draft: Draft, _: StoredNotes) -> None:
        draft.take(theirs)
        contents = (theirs.read(ref, draft.info.id) for ref in (PROCESS, TRANSCRIPT))
        apply_todays_rules(workspace, draft, Note.parse(*contents))

    infos = infos_for(workspace, commits)
    if dry_run:
        return writes_to_refs(plan_notes(workspace, StoredNotes(workspace.repo), infos, change))

    with caught_up(workspace) as held:
        change_notes(held, infos, change)
        saved = Notes(workspace.repo)
    return {ref: {commit: saved.read(ref, commit) for commit in commits} for ref in REFS}


def _with_our_tombstones(there: bytes, ours: bytes) -> bytes:
    note = Note.parse(there)
    if there:
        note.forget(Note.parse(ours).forgotten)
    return note.encode()


def _words(writes: Writes, theirs: Notes, commit: str) -> list[Words]:
    """The summary's only free text is the start of a prompt, which is listed whole."""
    refs = (PROCESS, TRANSCRIPT)
    sent = Note.parse(*(writes[ref].get(commit, b"") for ref in refs))
    return words_in(sent, Note.parse(*(theirs.read(ref, commit) for ref in refs)))
