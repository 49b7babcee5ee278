"""Finds what the user named, a session, commit or range, and gives its record."""

from typing import Literal

from lsp_recorder.capture.layout import file_name
from lsp_recorder.git.history import branch_of, commits_in, describe
from lsp_recorder.git.notes import SUMMARY
from lsp_recorder.model.base import RecorderError
from lsp_recorder.model.notes import Note
from lsp_recorder.model.phrases import first_few
from lsp_recorder.model.record import Commit, FileStat, Record
from lsp_recorder.model.steps import Diagnostics, Mark, Step, in_order
from lsp_recorder.model.symbols import Symbols
from lsp_recorder.record.commits.session_share import mapped_steps
from lsp_recorder.record.notes.read import combined, records_of
from lsp_recorder.record.notes.stored import StoredNotes
from lsp_recorder.record.timeline.diagnostic_history import judge_lives
from lsp_recorder.record.timeline.load import Timeline, load_timeline
from lsp_recorder.record.timeline.turns import Turns, fold_usage
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.store.journal import SessionFolder


class UnknownNameError(RecorderError):
    pass


def record_for(workspace: Workspace, name: str | None) -> Record:
    if name is None:
        if latest := workspace.store.sessions()[:1]:
            return session_record(workspace, latest[0])
        if head := workspace.repo.commit_id("HEAD"):
            return combined(records_of(workspace, [head]))
        return Record()
    if ".." in name:
        record = combined(records_of(workspace, commits_in(workspace.repo, name)))
        record.branch = branch_of(workspace.repo, name)
        return record
    kind, found = session_or_commit(workspace, name)
    if kind == "commit":
        return combined(records_of(workspace, [found]))
    folder = workspace.store.session(found)
    return (
        session_record(workspace, folder)
        if folder.last_active()
        else _shared_session(workspace, found)
    )


def session_or_commit(workspace: Workspace, name: str) -> tuple[Literal["session", "commit"], str]:
    if not name.strip():
        raise RecorderError("The name is empty. Give a session's id, or a commit such as HEAD.")
    commit = workspace.repo.commit_id(name)
    if commit and not commit.startswith(name):  # a name of git's, such as HEAD
        return "commit", commit
    folder = _local_session(workspace, name)
    if commit and folder and folder.name != name:
        raise RecorderError(
            f"'{name}' is both commit {commit[:12]} and session {folder.name}. Type more of it."
        )
    if folder:
        return "session", folder.state().root() or folder.name
    if commit:
        return "commit", commit
    return "session", _session_with_no_journal(workspace, name)


def _session_with_no_journal(workspace: Workspace, name: str) -> str:
    pruned = [
        path.name for path in workspace.store.entries("activity") if path.name.startswith(name)
    ]
    shared = list({*_shared_sessions(workspace, name), *pruned})
    _refuse_ambiguous(name, shared)
    if not shared:
        raise UnknownNameError(
            f"'{name}' is no session, commit or range here. "
            "See `lsp-recorder sessions` and `lsp-recorder log`."
        )
    return shared[0]


def session_named(workspace: Workspace, prefix: str) -> SessionFolder:
    folder = _local_session(workspace, prefix)
    if folder is None:
        raise RecorderError(f"No session here starts with '{prefix}'. See `lsp-recorder sessions`.")
    return folder


def session_record(workspace: Workspace, folder: SessionFolder) -> Record:
    """From the journals. A step that has reached a commit is mapped for that commit."""
    timeline = load_timeline(workspace, folder)
    infos = describe(workspace.repo, list({link.commit: None for link in timeline.state.links}))
    mapped = combined([Record(steps=mapped_steps(workspace, timeline, commit)) for commit in infos])
    whole = unmapped_record(workspace, timeline)
    _take_mapped_steps(whole, mapped)

    for info in infos.values():
        files = [FileStat(change.path, change.added, change.removed) for change in info.changes]
        whole.commits.append(Commit(info.id, info.subject, files, recorded=True))
    whole.symbols = Symbols.joined([each.symbols for each in records_of(workspace, list(infos))])
    return whole


def _take_mapped_steps(whole: Record, mapped: Record) -> None:
    """The diagnostics keep the lives that they have in the whole session."""
    lives = {item.key: item for item in whole.diagnostics()}
    final = {step.id for step in whole.of(Diagnostics) if step.final}

    by_id = {step.id: step for step in mapped.steps}
    whole.steps = [by_id.get(step.id, step) for step in whole.steps]
    for step in whole.of(Diagnostics):
        step.final = step.id in final
        for item in step.items:
            item.origin, item.fate = lives[item.key].origin, lives[item.key].fate


def unmapped_record(workspace: Workspace, timeline: Timeline) -> Record:
    steps: list[Step] = [
        step.clone() if isinstance(step, Diagnostics) else step
        for step in fold_usage(timeline, Turns(timeline))
        if not isinstance(step, Mark)
    ]
    last = {edit.path: edit.blob for step in steps for edit in getattr(step, "edits", ())}

    def is_latest(found: Diagnostics) -> bool:
        diff = found.blob and workspace.texts.diff(found.blob, last.get(found.path, found.blob))
        return bool(diff and not diff.hunks)

    judge_lives(steps, is_latest, workspace.texts)
    for step in steps:
        workspace.redactor.step(step)
    return Record(sessions=list(timeline.sessions.values()), steps=in_order(steps), of_session=True)


def _local_session(workspace: Workspace, prefix: str) -> SessionFolder | None:
    start = file_name(prefix)
    names = [
        path.name for path in workspace.store.entries("sessions") if path.name.startswith(start)
    ]
    folders = [workspace.store.folder(name) for name in ([start] if start in names else names)]
    recorded = [folder for folder in folders if folder.last_active()]
    _refuse_ambiguous(prefix, [folder.name for folder in recorded])
    return recorded[0] if recorded else None


def _shared_sessions(workspace: Workspace, prefix: str) -> dict[str, list[str]]:
    """Sessions that ran in another clone, or were pruned, with their commits."""
    notes = StoredNotes(workspace.repo)
    commits: dict[str, list[str]] = {}
    for commit, content in notes.each(SUMMARY):
        for line in Note.parse(content).of_kind("summary"):
            if line["id"].startswith(prefix):
                commits.setdefault(line["id"], []).append(commit)
    return commits


def _shared_session(workspace: Workspace, session: str) -> Record:
    infos = describe(
        workspace.repo, _shared_sessions(workspace, session).get(session, []), with_changes=False
    )
    record = combined(records_of(workspace, sorted(infos, key=lambda commit: infos[commit].time)))
    family = record.family(session)
    record.sessions = family.sessions
    record.steps = family.steps
    record.of_session = bool(record.sessions)
    return record


def _refuse_ambiguous(prefix: str, names: list[str]) -> None:
    if len(names) > 1:
        raise RecorderError(
            f"'{prefix}' is ambiguous: it starts {len(names)} sessions ({first_few(names, 5)}). "
            "Type more of the id."
        )
