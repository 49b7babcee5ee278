"""A file's lines, grouped by the work that wrote them: a commit, and a prompt that led to it."""

from bisect import insort
from dataclasses import dataclass, field

from lsp_recorder.git.history import CommitInfo, describe
from lsp_recorder.model.ranges import Ranges
from lsp_recorder.model.record import Record, Session
from lsp_recorder.model.steps import Passage, Prompt, Tool
from lsp_recorder.reasons.rank import best_for, is_a_decision
from lsp_recorder.reasons.ties import Reasons
from lsp_recorder.record.notes.read import records_of
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.review.why.authors import Written, authors_of, code_at
from lsp_recorder.review.why.edit_history import EditHistory


@dataclass
class Work:
    commit: CommitInfo | None  # None for lines that are not committed
    is_recorded: bool = False
    session: Session | None = None  # None if no recorded edit wrote the lines
    is_unplaced: bool = False  # but one whose lines we do not know may have
    prompt: Prompt | None = None
    passage: Passage | None = None  # the best for its first line
    lines: list[int] = field(default_factory=list)
    reformatted_by: set[str] = field(default_factory=set)
    moved_by: set[str] = field(default_factory=set)


def works_in(workspace: Workspace, path: str, lines: Ranges, revision: str | None) -> list[Work]:
    """In the order of their first lines."""
    written = authors_of(workspace, path, lines, revision)
    commits = list({each.at.commit for each in written.values() if each.at.commit})
    infos = describe(workspace.repo, commits, with_changes=False)
    records = {record.commits[0].id: record for record in records_of(workspace, commits)}
    histories = {commit: EditHistory(record) for commit, record in records.items()}
    reasons = {commit: Reasons(record) for commit, record in records.items()}

    works: dict[object, Work] = {}
    for line, each in written.items():
        work, edit = Work(None), None
        if commit := each.at.commit:
            edit = histories[commit].writer(each.at.path, each.at.line)
            work = _work_of(
                edit, infos[commit], records[commit], histories[commit], reasons[commit]
            )
            work.is_unplaced = edit is None and histories[commit].is_unplaced(each.at.path)
        key = (commit, work.session and work.session.id, work.prompt and work.prompt.id)
        work = works.setdefault(key, work)
        if commit and edit and not work.lines:
            best = best_for(reasons[commit], edit, *code_at(workspace, each.at), most=1)
            work.passage = max(best, key=_worth, default=None)
        work.lines.append(line)
        work.moved_by.update(each.moved_by)
        work.reformatted_by.update(each.reformatted_by)

    blank = {line for line, each in written.items() if _is_blank(workspace, each)}
    return _without_mere_spacing(list(works.values()), blank)


def _worth(passage: Passage) -> tuple[bool, bool]:
    return is_a_decision(passage), passage.speaker == "agent"


def _without_mere_spacing(works: list[Work], blank: set[int]) -> list[Work]:
    """Where a commit left only blank lines, as a formatter does, they go with the line above."""
    kept = [work for work in works if work is works[0] or not blank.issuperset(work.lines)]
    owners = {line: work for work in kept for line in work.lines}
    for line in sorted(blank - owners.keys()):
        owners[line] = owners[line - 1]
        insort(owners[line].lines, line)
    return kept


def _work_of(
    edit: Tool | None, info: CommitInfo, record: Record, history: EditHistory, reasons: Reasons
) -> Work:
    work = Work(info, is_recorded=record.has_agent())
    if edit:
        sessions = {session.id: session for session in record.sessions}
        own = sessions.get(edit.session)
        work.session = sessions.get(own.parent or own.id) if own else None
        prompt = history.prompt_of(edit)
        work.prompt = prompt and reasons.opening_of(prompt)
    return work


def _is_blank(workspace: Workspace, written: Written) -> bool:
    at, texts = written.at, workspace.texts
    lines = texts.lines(texts.blob_at(at.commit, at.path)) if at.commit else None
    return lines is not None and not b"".join(lines[at.line - 1 : at.line]).strip()
