"""`review.md`: a packet to check, in the order of checking. It is no summary of the chat."""

import re

from lsp_recorder.tasks.task import Task

_MAX_PATHS = 300
_CONTROL = r"[\x00-\x1f\x7f-\x9f]"


def write_packet(task: Task) -> None:
    verdict, point = task.state.verdict, task.state.checkpoint
    if verdict is None:
        return
    paths = [
        path + "   OUTSIDE THE SCOPE" * (path in verdict.outside)
        for path in sorted(verdict.changed, key=lambda p: p not in verdict.outside)
    ]
    missing = [f"{name}: MISSING" for name in task.missing_evidence()]
    decision = [point.status, *(f"failed: {failure}" for failure in verdict.failures)]
    decision += [f"blocked: {point.blockedBy}"] * (point.status == "blocked")
    goal = [f"goal: {task.contract.goal}"] if task.contract.goal else []
    parts = {
        "session_id": [task.id, *goal, f"contract: {task.source}"],
        "base_commit": [task.base],
        "head_commit": [verdict.head],
        "changed_paths": paths[:_MAX_PATHS]
        + ["… see evidence/changed-paths.txt"] * (len(paths) > _MAX_PATHS),
        "acceptance_results": [
            f"{'FAILED' if status else 'passed'}  exit {status}  {name}"
            for name, status in verdict.results
        ],
        "preview": [
            f"git diff {task.base[:12]} {verdict.head[:12]}",
            *(f"{k}: {v}" for k, v in point.preview.items()),
            *missing,
        ],
        "open_risks": [*verdict.risks, *(f"Stated: {risk}" for risk in point.risks)],
        "rollback": [
            f"Before a merge: git branch -D {task.contract.branch}",
            f"After one: git revert {task.base[:12]}..{verdict.head[:12]}",
        ],
        "review_status": decision,
        "findings": verdict.findings,
    }
    task.write(
        "review.md",
        "".join(["# Review packet\n", *(_section(*part) for part in parts.items())]).encode(
            errors="replace"
        ),
    )


def _section(title: str, lines: list[str]) -> str:
    """Indented lines are code to Markdown, so no path or reason can become markup."""
    return f"\n## {title}\n\n" + "".join(
        f"    {re.sub(_CONTROL, ' ', line)}\n" for line in lines or ["none"]
    )
