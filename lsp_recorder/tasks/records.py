"""How a task appears in records."""

import time

from lsp_recorder.git.history import commits_in
from lsp_recorder.model import steps
from lsp_recorder.model.base import stable_id
from lsp_recorder.model.record import Record
from lsp_recorder.record.notes.read import combined, records_of
from lsp_recorder.record.query.by_name import record_for, session_record
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.review.evidence import judge
from lsp_recorder.tasks.task import Task, task_ids


def judged_record(workspace: Workspace, name: str | None) -> Record:
    """That of a task, a session, a commit or a range, with its findings."""
    if name and name in task_ids(workspace):
        return judge(workspace, _task_record(workspace, name))
    return judge(workspace, record_for(workspace, name))


def contract_step(task: Task) -> steps.Contract:
    contract = task.contract
    return steps.Contract(
        id=stable_id("contract", task.id),
        session="",
        time=time.time(),
        task=task.id,
        goal=contract.goal,
        base=task.base,
        allow=contract.allow,
        deny=contract.deny,
        acceptance=[command for _, command in contract.acceptance],
        stop_when=contract.stop_when,
    )


def _task_record(workspace: Workspace, name: str) -> Record:
    """Its commits' records, and the sessions in its worktree that have no commit."""
    task = Task(workspace, name)
    records = records_of(workspace, commits_in(task.repo, f"{task.base}..{task.head or task.base}"))
    known = {session.id for record in records for session in record.sessions}
    records += [
        session_record(workspace, workspace.store.folder(s))
        for s in task.sessions()
        if s not in known
    ]
    record = combined(records)
    record.steps += [] if record.of(steps.Contract) else [contract_step(task)]
    return record
