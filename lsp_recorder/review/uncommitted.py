"""All uncommitted work as a subject for review, with the record that its commit would get."""

from dataclasses import replace

from lsp_recorder.git.checkout import uncommitted_paths
from lsp_recorder.git.history import describe
from lsp_recorder.model.base import RecorderError
from lsp_recorder.record.commits.own_turns import only_own_words_in_record
from lsp_recorder.record.notes.read import add_commit
from lsp_recorder.record.query.uncommitted import waiting_record
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.review.subject import Subject


def uncommitted(workspace: Workspace) -> Subject:
    repo = workspace.repo
    paths = uncommitted_paths(repo)
    if not paths:
        raise RecorderError(
            "Nothing is uncommitted. `lsp-recorder review` reviews the last commit."
        )
    record = waiting_record(workspace, workspace.store.waiting())
    record.parts = []
    subject = Subject.of_worktree(workspace, record, paths)

    info = describe(repo, [subject.tip])[subject.tip]
    if workspace.settings.privacy != "transcript":
        shown = [change for change in info.changes if change.path not in subject.private]
        record.steps = only_own_words_in_record(
            record, replace(info, changes=shown), workspace.texts
        )
    add_commit(record, info)
    record.is_uncommitted = True
    record.commits[-1].absence = "No recorded session wrote any of it."
    subject.parts = [(info, record)]
    return subject
