"""Exchanges notes with a remote. Lines are merged; the two histories never are."""

import random
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from lsp_recorder.git.notes import PROCESS, REFS, SUMMARY, TRANSCRIPT, Notes, Writes, identity
from lsp_recorder.git.remote import Remote, drop_tracking_refs
from lsp_recorder.model.base import RecorderError
from lsp_recorder.model.notes import Linked, Note
from lsp_recorder.model.phrases import counted
from lsp_recorder.model.steps import Step
from lsp_recorder.record.catch_up import settled
from lsp_recorder.record.commands.follow import follow, follow_again
from lsp_recorder.record.commands.forget import forget_ids
from lsp_recorder.record.notes.read import entry_of
from lsp_recorder.record.notes.unsent import is_all_local, mark_shared
from lsp_recorder.record.notes.write import Draft, change_notes, infos_for
from lsp_recorder.record.privacy.levels import strip_for_sharing
from lsp_recorder.record.workspace import LockedWorkspace, Workspace
from lsp_recorder.store.locks import locked

_ATTEMPTS = 30


@dataclass
class Synced:
    received: set[str] = field(default_factory=set)
    sent: dict[str, int] = field(default_factory=dict)  # bytes, by commit
    held_back: list[str] = field(default_factory=list)  # the remote lacks these commits
    local: list[str] = field(default_factory=list)  # with an imported session, not shared yet


def sync(workspace: Workspace, remote: Remote, send: bool = True, dry_run: bool = False) -> Synced:
    result = Synced()
    if send:
        remote.use_push_address()
    with locked(workspace.store.path / "syncing"):
        try:
            theirs = remote.fetch()
            for attempt in range(_ATTEMPTS):
                with settled(workspace) as held:
                    result.received |= _receive(held, theirs, dry_run)
                if result.received and not dry_run:
                    follow_again(workspace.store)
                if send and not dry_run:
                    follow(workspace)
                writes = _outgoing(workspace, remote, theirs, result, dry_run) if send else {}
                if dry_run:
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

    def change(draft: Draft, _: Notes) -> None:
        own = set(draft.process.forgotten)
        draft.take(theirs)
        draft.process.forgotten = draft.summary.forgotten = draft.transcript.forgotten = own

    with settled(workspace) as held:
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

    def change(draft: Draft, _: Notes) -> None:
        before = draft.process.encode()
        draft.take(theirs)
        tombstones.update(draft.process.forgotten)
        if draft.process.encode() != before:
            received.add(draft.info.id)

    infos = infos_for(workspace, commits)
    if dry_run:
        ours = Notes(workspace.repo)
        for info in infos:
            change(Draft.of(ours, info), ours)
        return received
    change_notes(workspace, infos, change)
    if new := tombstones - workspace.store.forgotten():
        forget_ids(workspace, new)
    return received


def _outgoing(
    workspace: Workspace, remote: Remote, theirs: Notes, result: Synced, dry_run: bool
) -> Writes:
    commits = _commits_to_send(Notes(workspace.repo), remote, theirs, result)
    if not dry_run:
        _apply_privacy(workspace, commits, theirs)

    ours = Notes(workspace.repo)
    shares_transcript = workspace.settings.privacy == "transcript"
    writes: Writes = {ref: {} for ref in REFS}
    result.sent = {}
    for commit in commits:
        for ref, content in _changed_notes(ours, theirs, commit, shares_transcript):
            writes[ref][commit] = content
            result.sent[commit] = result.sent.get(commit, 0) + len(content)
    return writes


def _commits_to_send(ours: Notes, remote: Remote, theirs: Notes, result: Synced) -> list[str]:
    """Those that are left out go into the result."""
    commits = _differing(ours, theirs, REFS)
    # A note that the remote has already is kept up to date, or nothing could be taken back there.
    published = theirs.listing(PROCESS).keys() & set(commits)
    allowed = published | (remote.has(commits) if set(commits) - published else set())

    result.held_back, result.local = [], []
    for commit in commits:
        summary = Note.parse(ours.read(SUMMARY, commit), commit=commit)
        if commit in allowed and summary.local_sessions():
            result.local.append(commit)
        if commit not in published and is_all_local(summary):
            allowed.discard(commit)
        elif commit not in allowed:
            result.held_back.append(commit)
    return sorted(allowed)


def _changed_notes(
    ours: Notes, theirs: Notes, commit: str, shares_transcript: bool
) -> Iterator[tuple[str, bytes]]:
    """By ref, what the remote is to have of a commit in place of what it has."""
    local = _staying(ours, theirs, commit)
    for ref in (SUMMARY, PROCESS, TRANSCRIPT):
        there = theirs.read(ref, commit)
        note = Note.parse(ours.read(ref, commit), commit=commit)
        note.leave_out(local)
        if ref == TRANSCRIPT and not shares_transcript:  # only our tombstones go there
            forgotten, note = note.forgotten, Note.parse(there)
            note.forget(forgotten if there else ())
        if (content := note.encode()) != there:
            yield ref, content


def _staying(ours: Notes, theirs: Notes, commit: str) -> set[str]:
    """The imported sessions of a commit that no clone has shared, with their subagents."""
    note = Note.parse(ours.read(PROCESS, commit), commit=commit)
    local = note.local_sessions()
    if local:
        local -= Note.parse(theirs.read(PROCESS, commit)).lines.keys()
    return local | {
        line["id"] for line in note.of_kind("session") if str(line.get("parent")) in local
    }


def _apply_privacy(workspace: Workspace, commits: list[str], theirs: Notes) -> None:
    """What has not left yet follows today's level and patterns, not those of its own day."""
    level = workspace.settings.privacy

    def change(draft: Draft, _: Notes) -> None:
        commit = draft.info.id
        there = Note.parse(theirs.read(PROCESS, commit), theirs.read(TRANSCRIPT, commit)).lines
        for note in (
            (draft.process, draft.transcript) if level == "transcript" else (draft.process,)
        ):
            for name in note.lines.keys() - there.keys():
                step = entry_of(note.lines[name])
                if step is None:
                    continue
                shared = _as_shared_today(workspace, step.clone())
                if shared is None:
                    del note.lines[name]
                elif shared != step:
                    draft.put(shared)

    with settled(workspace) as held:
        change_notes(held, infos_for(workspace, commits), change)


def _as_shared_today(workspace: Workspace, entry: Linked | Step) -> Linked | Step | None:
    if isinstance(entry, Linked):
        workspace.redactor.step(entry)
        return entry
    return strip_for_sharing(entry, workspace.settings.privacy, workspace.redactor)
