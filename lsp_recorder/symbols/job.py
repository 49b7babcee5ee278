"""The background job: works out the symbols of each queued commit, and adds them to its note."""

from contextlib import suppress
from pathlib import PurePath

from lsp_recorder.capture import layout
from lsp_recorder.code.checkouts import checkouts, run_async
from lsp_recorder.code.warm import WarmServers
from lsp_recorder.git.history import CommitInfo, describe
from lsp_recorder.git.notes import PROCESS
from lsp_recorder.git.repo import GitError
from lsp_recorder.model.notes import Note
from lsp_recorder.model.phrases import OUR_BUG, counted
from lsp_recorder.model.record import PERSON, Record, Session
from lsp_recorder.model.steps import Step
from lsp_recorder.model.symbols import Symbol, SymbolRun
from lsp_recorder.privacy.levels import strip_for_sharing
from lsp_recorder.record import symbol_queue
from lsp_recorder.record.catch_up import caught_up, send_again
from lsp_recorder.record.commits.session_share import mapped_steps
from lsp_recorder.record.notes.read import record_of
from lsp_recorder.record.notes.stored import StoredNotes
from lsp_recorder.record.notes.write import Draft, change_notes
from lsp_recorder.record.timeline.load import load_timeline
from lsp_recorder.record.workspace import LockedWorkspace, Workspace
from lsp_recorder.servers.launch import ServerError
from lsp_recorder.servers.table import Choice, is_code
from lsp_recorder.store.error_log import log_failure
from lsp_recorder.symbols.clues import Clues, clues_in
from lsp_recorder.symbols.starvation import fair_timeout, is_starved, until_cpu_is_free
from lsp_recorder.symbols.stored import Stored
from lsp_recorder.symbols.survey import Survey

SECONDS = 180  # for one commit and one server
_ATTEMPTS = 3


def work_off(workspace: Workspace) -> None:
    """Call this with the job's lock held. It returns when the queue is empty."""
    with checkouts(workspace, SECONDS, for_symbols=True) as place:
        run_async(_work_off(workspace, WarmServers(place)))


async def _work_off(workspace: Workspace, servers: WarmServers) -> None:
    async with servers:
        while queued := symbol_queue.queued(workspace.store):
            infos = describe(workspace.repo, queued if _is_wanted(workspace) else [])
            for commit in set(queued) - infos.keys():
                symbol_queue.marker(workspace.store, commit).unlink(missing_ok=True)
            for info in sorted(infos.values(), key=lambda info: -info.time):
                await _work_on(Workspace(workspace.repo), servers, info)


def _is_wanted(workspace: Workspace) -> bool:
    return workspace.store.settings(workspace.repo.root).symbols


async def _work_on(workspace: Workspace, servers: WarmServers, info: CommitInfo) -> None:
    marker = symbol_queue.marker(workspace.store, info.id)
    if not marker.exists() or not _is_wanted(workspace):  # the commit was rewritten meanwhile
        return
    layout.append(str(marker), b".")
    attempt = marker.stat().st_size
    if attempt > _ATTEMPTS + 1:  # not even the words "cut short" could be written
        marker.unlink()
        return

    record = _record(StoredNotes(workspace.repo), info)
    results = []
    for session in record.sessions:
        if session.parent or session.agent == PERSON:
            continue
        steps = _steps_of(workspace, record, session, info)
        stored = Stored(session.id, info.id, steps, workspace.texts)
        stored.is_about_code = any(map(is_code, session.files))
        if attempt > _ATTEMPTS:
            stored.gaps.append(f"cut short: the work was stopped {_ATTEMPTS} times")
        else:
            await _try_session(workspace, servers, stored, steps, session, info)
        results.append(stored)

    await until_cpu_is_free()
    with caught_up(workspace) as held:
        changed = _write(held, info, results)
        with suppress(FileNotFoundError):
            if marker.stat().st_size:  # an empty one is new: more work was linked meanwhile
                marker.unlink()
    if changed:
        send_again(workspace, [info.id])


def _record(notes: StoredNotes, info: CommitInfo) -> Record:
    return record_of(notes.note(PROCESS, info.id), info)


def _steps_of(workspace: Workspace, record: Record, root: Session, info: CommitInfo) -> list[Step]:
    """From the journals where the note leaves out the words that were searched for."""
    folder = workspace.store.session(root.id)
    if root.privacy == "minimal" and any(link.commit == info.id for link in folder.state().links):
        return mapped_steps(workspace, load_timeline(workspace, folder), info.id)
    return record.family(root.id).steps


async def _try_session(
    workspace: Workspace,
    servers: WarmServers,
    stored: Stored,
    steps: list[Step],
    session: Session,
    info: CommitInfo,
) -> None:
    """A bug of ours costs this commit's symbols, and must not hold up the queue."""
    try:
        clues = clues_in(steps, session.files, info, workspace.texts)
        changed = set(clues.changed)
        for choice, paths in servers.place.choices(clues.paths()).values():
            if not isinstance(choice, str):
                await _survey(workspace, servers, stored, clues, choice)
            elif unserved := [path for path in paths if path in changed]:
                suffixes = ", ".join(sorted({PurePath(path).suffix for path in unserved}))
                stored.gaps.append(f"none for {suffixes} files: {choice}")
    except Exception:
        log_failure(workspace.store.path, "symbols")
        stored.gaps.append(f"cut short by {OUR_BUG}")


async def _survey(
    workspace: Workspace, servers: WarmServers, stored: Stored, clues: Clues, choice: Choice
) -> None:
    survey, name = None, choice.server.name
    try:
        async with fair_timeout(SECONDS):
            tree = await servers.on(choice, stored.commit)
            survey = Survey(clues, tree)
            await survey.run()
            stored.servers.append(tree.client.label)
    except TimeoutError:
        stored.gaps.append(f"cut short: {name} had not finished after {SECONDS} s")
        await servers.stop(choice)
    except (ServerError, GitError) as error:
        if is_starved():  # a program that it starts may have run out of time
            await servers.stop(choice)
            await until_cpu_is_free()
            return await _survey(workspace, servers, stored, clues, choice)

        # A server's own words could quote the code, so they stay on this machine.
        layout.note_miss(str(workspace.store.path), f"symbols: {error}")
        stored.gaps.append(f"cut short: {name} could not run (see `lsp-recorder status`)")
        await servers.stop(choice)

    if survey:
        _store(survey, name, stored)
    return None


def _store(survey: Survey, server: str, stored: Stored) -> None:
    if survey.refused:
        stored.gaps.append(f"{server} had no answer for {counted(len(survey.refused), 'file')}")
    if left_out := survey.left_out - survey.found.keys():
        stored.gaps.append(f"cut short: {counted(len(left_out), 'more definition')} past the limit")
    for measured in survey.found.values():
        stored.add(measured)


def _write(workspace: LockedWorkspace, info: CommitInfo, results: list[Stored]) -> bool:
    """Earlier symbols of these sessions give way."""
    level = workspace.settings.privacy

    def change(draft: Draft, _: StoredNotes) -> None:
        for stored in results:
            session = draft.process.lines.get(stored.session)
            if session is None:  # it was forgotten meanwhile
                continue
            entries = stored.entries()
            for name in _symbol_ids(draft.process, stored.session) - {e.id for e in entries}:
                del draft.process.lines[name]
            strictest = "minimal" if session.get("privacy") == "minimal" else level
            for entry in entries:
                strip_for_sharing(entry, strictest, workspace.redactor)
                draft.put(entry)

    return bool(results) and change_notes(workspace, [info], change)


def _symbol_ids(note: Note, session: str) -> set[str]:
    kinds = (model.model_fields["kind"].default for model in (Symbol, SymbolRun))
    lines = (line for kind in kinds for line in note.of_kind(kind))
    return {line["id"] for line in lines if line.get("session") == session}
