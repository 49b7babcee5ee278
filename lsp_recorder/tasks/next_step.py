"""Who must act on a task, and how."""

from lsp_recorder.model.base import stable_id
from lsp_recorder.tasks.task import Task

_COMMAND = "lsp-recorder task"


def next_step(task: Task) -> tuple[str, str]:
    point, start = task.state.checkpoint, f"{_COMMAND} start {task.id}"
    if point.status == "planned":
        return "person", start
    if point.status == "blocked":
        return "person", f"answer “{point.blockedBy}”, then {start}"
    if point.status == "needs-review":
        return "person", _to_accept(task)
    if point.status == "accepted":
        return "person", _to_finish(task)

    work = point.next[0] if point.next else _to_pass(task)
    if task.running_agent:
        return "agent", work
    return "person", f"{work} ({start} resumes)"


def _to_pass(task: Task) -> str:
    check, verdict = f"{_COMMAND} check {task.id}", task.state.verdict
    if task.worktree and task.uncommitted_in(task.worktree):
        return f"commit the work, then {check}"
    if not task.head or not task.has_work_since(task.base):
        return f"do the work, then {check}"

    has_failed = verdict and verdict.failures and verdict.contract == stable_id(task.text)
    if verdict and has_failed and not task.has_work_since(verdict.head):
        return f"fix what failed, then {check}"
    return check


def _to_accept(task: Task) -> str:
    if missing := task.missing_evidence():
        return f"add the evidence: {', '.join(missing)}"
    return f"read review.md, then {_COMMAND} accept {task.id}"


def _to_finish(task: Task) -> str:
    main = task.repo.main_checkout()
    if not task.head or not main.is_ancestor(task.head, "HEAD"):
        return f"merge {task.contract.branch}"
    return f"{_COMMAND} close {task.id}" if task.worktree else "nothing: it is merged and closed"
