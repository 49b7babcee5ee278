"""The working tree as a subject for review. It becomes a commit that no ref names."""

import tempfile
from pathlib import Path

from lsp_recorder.git.checkout import commit_of_worktree, uncommitted_paths, untracked_paths
from lsp_recorder.git.history import describe
from lsp_recorder.languages.file_kinds import is_testable
from lsp_recorder.model.base import RecorderError
from lsp_recorder.model.record import Record
from lsp_recorder.model.steps import Tool
from lsp_recorder.record.commits.line_map import LineMap
from lsp_recorder.record.commits.own_turns import only_own_words_in_record
from lsp_recorder.record.notes.read import add_commit
from lsp_recorder.record.query.uncommitted import waiting_record
from lsp_recorder.record.timeline.diagnostic_history import judge_lives
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.review.subject import Subject
from lsp_recorder.servers.table import SERVERS, is_code


def uncommitted(workspace: Workspace) -> Subject:
    repo = workspace.repo
    paths = uncommitted_paths(repo)
    if not paths:
        raise RecorderError(
            "Nothing is uncommitted. `lsp-recorder review` reviews the last commit."
        )
    record = waiting_record(workspace, workspace.store.waiting())
    record.parts = []
    private = _private_files(workspace, record, paths)
    servers = (*workspace.settings.servers, *SERVERS)
    unneeded = [path for path in private if not any(each.may_read(path) for each in servers)]
    with tempfile.TemporaryDirectory() as scratch:
        tip = commit_of_worktree(repo, paths, Path(scratch), emptied=unneeded)

    line_map = LineMap(workspace, tip, {})
    judge_lives(record.steps, line_map.has_text, workspace.texts)
    line_map.map_steps(
        record.steps, [path for session in record.sessions for path in session.files]
    )

    info = describe(repo, [tip])[tip]
    if workspace.settings.privacy != "transcript":
        record.steps = only_own_words_in_record(record, info, workspace.texts)
    add_commit(record, info)
    record.is_uncommitted = True
    record.commits[-1].absence = "No recorded session wrote any of it."
    return Subject(workspace, repo.commit_id("HEAD"), tip, record, [(info, record)], private)


def _private_files(workspace: Workspace, record: Record, paths: list[str]) -> set[str]:
    """An untracked file may hold secrets. Only source code and an agent's work are for review."""
    edits = [edit for tool in record.of(Tool) for edit in tool.edits]
    written = {edit.path for edit in edits if edit.is_own}
    untracked = untracked_paths(workspace.repo).intersection(paths)
    return {path for path in untracked - written if not is_testable(path) and not is_code(path)}
