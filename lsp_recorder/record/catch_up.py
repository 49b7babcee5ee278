"""Brings journals and notes up to date with all that hooks and proxies have left behind."""

import marshal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from lsp_recorder.capture import layout, programs
from lsp_recorder.capture.inbox import post
from lsp_recorder.git.history import UnreadableError
from lsp_recorder.model.base import RecorderError
from lsp_recorder.record import symbol_queue
from lsp_recorder.record.commits.attach import Attacher
from lsp_recorder.record.commits.git_events import Committed, Rewritten, after_commit, after_rewrite
from lsp_recorder.record.ingest.spools import batches, relay_is_alive
from lsp_recorder.record.move_local_records import move_local_records
from lsp_recorder.record.workspace import LockedWorkspace, Workspace
from lsp_recorder.store.error_log import log_failure
from lsp_recorder.store.locks import BusyError, hurry, is_held
from lsp_recorder.store.store import Store

_PATIENCE = 10
_LIVE_DECODER_SECONDS = 1


@dataclass
class NewSteps:
    """Steps came that a note which is written already may lack."""

    folder: str
    since: float


_EVENTS = {"post-commit": Committed, "post-rewrite": Rewritten, "new-steps": NewSteps}


def settle(workspace: Workspace) -> None:
    if workspace.store.path.is_dir():
        with caught_up(workspace):
            pass


@contextmanager
def caught_up(workspace: Workspace) -> Iterator[LockedWorkspace]:
    """Hold the store's lock, with nothing left to do."""
    finish_decoding(workspace.store)
    with workspace.locked() as held:
        move_local_records(held)
        _work_off_queue(held)
        yield held
    symbol_queue.start_job(workspace.store)


def _work_off_queue(workspace: LockedWorkspace) -> None:
    # A commit's event is posted after those of its edits, so list the queue first.
    known = workspace.store.entries("queue")
    posted = _queue_digested(workspace)
    following = [path for path in workspace.store.entries("queue") if path.name in posted]

    for path in [*known, *following]:
        workspace.settings  # noqa: B018  # with broken settings, the event waits
        try:
            _handle(workspace, path)
        except Exception as error:
            # The disk or git may recover. Anything else would hold up all that follows.
            may_pass = isinstance(error, OSError | RecorderError)
            if may_pass and not isinstance(error, UnreadableError):
                raise
            if not may_pass:
                log_failure(workspace.store.path, "git event")
            cause = f"a git event could not be handled ({error!r}); run `lsp-recorder repair`"
            layout.note_miss(str(workspace.store.path), cause)
        path.unlink()


def _queue_digested(workspace: LockedWorkspace) -> set[str]:
    """What follows from new steps goes through the queue too, so that a crash cannot lose it."""
    if not workspace.store.entries("inbox"):
        return set()

    # It loads every agent's adapter and the shell's grammar.
    from lsp_recorder.record.ingest.digest_hooks import digest

    queue = str(workspace.store.path / "queue")
    posted = set()
    for digested in digest(workspace):
        for seen in digested.commits:
            posted.add(post(queue, {"hook": "post-commit", **vars(seen)}))
        folder = workspace.store.session(digested.session)
        if digested.commits or digested.has_links:
            posted.add(
                post(queue, {"hook": "new-steps", "folder": folder.name, "since": digested.since})
            )
        if digested.turn_ended:
            layout.remove(str(folder.path / "committed"))
    return posted


def _handle(workspace: LockedWorkspace, path: Path) -> None:
    try:
        fields = marshal.loads(path.read_bytes())
    except (EOFError, ValueError) as error:
        raise UnreadableError("its file is damaged") from error

    match _EVENTS[fields.pop("hook")](**fields):
        case Committed() as event:
            after_commit(workspace, event)
        case Rewritten() as event:
            after_rewrite(workspace, event)
        case NewSteps(folder, since):
            attacher = Attacher(workspace)
            send_again(workspace, attacher.complete(attacher.timeline(folder), since))


def send_again(workspace: Workspace, commits: list[str]) -> None:
    """With sync on push, a note that was completed after its push follows it."""
    for marker in (
        workspace.store.entries("pushed") if workspace.settings.sync_on_push and commits else ()
    ):
        remote = marker.read_text()
        contains = [f"--contains={commit}" for commit in commits]
        if workspace.repo.answer_if_any(
            "for-each-ref", "--count=1", *contains, f"refs/remotes/{remote}/"
        ):
            programs.start_work("sync", str(workspace.store.path), remote)


def finish_decoding(store: Store) -> None:
    for spool in store.spools():
        last = max(batches(spool), default=None)
        _wait_for_decoder(spool, last)
        if not _is_behind(spool, last) or not (spool / "run").exists():
            continue

        from lsp_recorder.record.ingest.decode_traffic import Decoder

        with suppress(BusyError):  # its own decoder is at work, and will complete the notes
            Decoder(spool).catch_up(_PATIENCE)


def _wait_for_decoder(spool: Path, last_batch: Path | None) -> None:
    """It is usually just about done, and loading ours takes half a second."""
    with hurry.allowing(_LIVE_DECODER_SECONDS) as seconds:
        deadline = time.monotonic() + seconds
        while is_held(spool / "decoder") and _is_behind(spool, last_batch):
            if time.monotonic() >= deadline:
                break
            time.sleep(0.01)


def _is_behind(spool: Path, last_batch: Path | None) -> bool:
    return bool(last_batch and last_batch.exists()) or not relay_is_alive(spool)
