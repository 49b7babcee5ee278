"""Reads records from notes, which are untrusted: a bad line costs that line only."""

from collections.abc import Mapping

from pydantic import ValidationError

from lsp_recorder.git.history import CommitInfo, describe
from lsp_recorder.git.notes import PROCESS, SUMMARY, is_object_id
from lsp_recorder.model.base import Json
from lsp_recorder.model.fates import free_texts
from lsp_recorder.model.notes import Fingerprint, Linked, Note, unpack
from lsp_recorder.model.phrases import counted
from lsp_recorder.model.places import is_safe_path
from lsp_recorder.model.record import Commit, FileStat, Record, Session
from lsp_recorder.model.steps import Diagnostics, Lookup, Step, Usage, in_order, step_from
from lsp_recorder.model.symbols import Symbols
from lsp_recorder.model.task_files import task_owning
from lsp_recorder.record.notes.stored import StoredNotes
from lsp_recorder.record.notes.symbols import take_symbols
from lsp_recorder.record.workspace import Workspace

_WORDS_MAY_BE_WITHHELD = ("prompt", "tool", "lookup", "check")


def entry_of(line: Json) -> Linked | Step | None:
    try:
        if line.get("kind") == "session":
            session = Linked.model_validate(line)
            return session if all(map(is_safe_path, session.files)) else None
        step = step_from(unpack(line))
    except (ValueError, TypeError):
        return None
    holders = (step, *step.places())
    paths = (
        getattr(holder, key, None)
        for holder in holders
        for key in ("path", "old_path", "commit_path")
    )
    safe = all(is_safe_path(path) for path in paths if path is not None)
    return step if safe and is_object_id(line["commit"]) else None


def record_of(note: Note, info: CommitInfo, known: Mapping[str, Linked | Step] = {}) -> Record:
    """`known` has the entries of lines that need not be read again."""
    record, unreadable = Record(), 0
    for name, line in note.lines.items():
        entry = known.get(name) or entry_of(line)
        if entry is None:
            unreadable += 1
        elif isinstance(entry, Linked):
            record.sessions.append(entry)
        else:
            record.steps.append(entry)

    record.steps = in_order(_without_closed_gaps(record.steps))
    first = {step.session: step.time for step in reversed(record.steps)}
    record.sessions.sort(key=lambda session: (first.get(session.id, 0), session.id))
    models = _models_at_last_edit(record)
    for number, session in enumerate(record.sessions):
        record.sessions[number] = session.clone(model=models.get(session.id, session.model))

    add_commit(record, info)
    record.notices = _notices(note, info.id[:7], unreadable, bool(record.sessions))
    return record


def _models_at_last_edit(record: Record) -> dict[str, str]:
    """By session. Its own `model` is its latest, and the user may have switched since."""
    edited = {tool.session: tool.time for tool, _ in record.edits() if not tool.after_commit}
    models = {}
    for usage in record.of(Usage):
        if usage.model and usage.tokens.output and usage.time <= edited.get(usage.session, 0):
            models[usage.session] = usage.model
    return models


def _without_closed_gaps(steps: list[Step]) -> list[Step]:
    """A lookup's traffic can come after its note was written, and a note's lines only add up."""
    wired = (step for step in steps if isinstance(step, Lookup) and step.source == "both")
    closed = {lookup.unwired_gap_id for lookup in wired}
    return [step for step in steps if step.id not in closed]


def add_commit(record: Record, info: CommitInfo) -> None:
    files = []
    for change in info.changes:
        old_path = change.old_path if change.old_path != change.path else None
        files.append(FileStat(change.path, change.added, change.removed, old_path, change.remark))
    commit = Commit(info.id, info.subject, files, bool(record.sessions), info.time)
    commit.author, commit.authored = info.author_name, info.authored
    record.commits.append(commit)

    if record.has_agent():
        explained = record.explained()
        record.unexplained = [
            file.path for file in files if file.path not in explained and not task_owning(file.path)
        ]


def _notices(note: Note, commit: str, unreadable: int, has_sessions: bool) -> list[str]:
    notices = []
    if note.newer:
        notices.append(
            f"The note on {commit} has lines of a newer format. Upgrade lsp-recorder to read them."
        )
    elif skipped := len(note.foreign) + unreadable:
        lines = counted(skipped, "line")
        notices.append(f"Skipped {lines} of the note on {commit}: foreign or damaged.")
    if note.copied and not has_sessions:
        notices.append(f"Git copied another commit's note to {commit}. Run `lsp-recorder repair`.")
    return notices


def fingerprint_of(notes: StoredNotes, commit: str) -> Fingerprint | None:
    """Every commit with an agent's record has one."""
    line = notes.note(SUMMARY, commit).lines.get("fingerprint")
    try:
        return Fingerprint.model_validate(line) if line else None
    except ValidationError:
        return None


def records_of(workspace: Workspace, commits: list[str]) -> list[Record]:
    notes = StoredNotes(workspace.repo)
    records = [
        record_of(notes.note(PROCESS, info.id), info)
        for info in describe(workspace.repo, commits).values()
    ]
    edge = workspace.repo.shallow_edge()
    for record in (record for record in records if record.commits[0].id in edge):
        # Without its parent, git takes every file for new.
        [commit] = record.commits
        commit.files = [FileStat(path, None, None) for path in sorted(record.explained())]
        record.unexplained = []
        record.notices.append(
            f"This clone is shallow, so what {commit.id[:7]} changed is not known. "
            "Run `git fetch --unshallow`."
        )
    for record in records:
        take_symbols(workspace, record)
    return records


def combined(records: list[Record]) -> Record:
    """Windows overlap, so a step can be in several records. It counts once."""
    whole = Record(symbols=Symbols.joined([record.symbols for record in records]))
    whole.parts = records
    steps: dict[str, Step] = {}
    for record in records:
        whole.commits += record.commits
        whole.notices += record.notices
        whole.unexplained += record.unexplained
        for step in record.steps:
            if step.id not in steps or _says_more(step, steps[step.id]):
                steps[step.id] = step

    whole.unexplained = list(dict.fromkeys(whole.unexplained))
    whole.sessions = _sessions_once_each(records)
    whole.steps = in_order(list(steps.values()))
    _join_lives(whole, records)
    return whole


def _sessions_once_each(records: list[Record]) -> list[Session]:
    sessions: dict[str, Session] = {}
    for record in records:
        for session in record.sessions:
            known = sessions.get(session.id, session)
            files = sorted({*known.files, *session.files})
            local = known.local or session.local
            sessions[session.id] = known.model_copy(update={"files": files, "local": local})
    return list(sessions.values())


def _join_lives(whole: Record, records: list[Record]) -> None:
    """A diagnostic has its origin from the first record that knows it, its fate from the last."""
    origins, fates = {}, {}
    for record in reversed(records):
        for item in record.diagnostics():
            origins[item.key] = item.origin
            if item.key not in fates:
                fates[item.key] = item.fate

    for step in whole.of(Diagnostics):
        for item in step.items:
            item.origin, item.fate = origins[item.key], fates[item.key]


def _says_more(later: Step, earlier: Step) -> bool:
    """Keep a step with the commit that it led to: the first that has its words and edits."""
    more_words = len(free_texts(later)) - len(free_texts(earlier))
    if more_words and later.kind in _WORDS_MAY_BE_WITHHELD:
        return more_words > 0

    def holds_edits(step: Step) -> bool:
        return any(edit.commit_lines for edit in getattr(step, "edits", ()))

    is_rerun = later.kind in ("gate", "contract") and later.time > earlier.time
    is_longer = getattr(later, "ended", 0) > getattr(earlier, "ended", 0)
    return (
        is_rerun
        or is_longer
        or (earlier.after_commit and not later.after_commit)
        or (holds_edits(later) and not holds_edits(earlier))
    )
