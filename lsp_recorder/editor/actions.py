"""What a code action does. Our messages to the editor never quote a record or a path of it."""

import asyncio
import sys
from subprocess import DEVNULL

from lsp_recorder.model.finding_kinds import NEW_ERROR
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.review.dismiss import dismiss
from lsp_recorder.review.last_review import last_findings, last_reviewed_with

REVIEW, DISMISS, OPEN_PAGE = (f"lsp-recorder.{name}" for name in ("review", "dismiss", "openPage"))


def dismiss_finding(name: str, workspace: Workspace) -> None:
    """An error on the finding's line goes with it, since the editor does not show ours."""
    subject = last_reviewed_with(workspace, [name])
    if subject is None:
        return
    findings = last_findings(workspace)
    places = [f"{each.path}:{each.line}" for each in findings if each.id == name]
    errors = [each for each in findings if each.kind is NEW_ERROR and any(map(each.is_at, places))]
    dismiss(subject, findings, [name, *(each.id for each in errors)], "Dismissed in the editor")


async def run_review(root: str, name: str, *options: str) -> bool:
    """In a process of its own, as if it were typed. Gives whether it could be done."""
    command = (sys.executable, "-E", "-P", "-m", "lsp_recorder", "review", name, *options)
    process = await asyncio.create_subprocess_exec(
        *command, cwd=root, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL
    )
    try:
        return await process.wait() == 0
    finally:
        if process.returncode is None:
            process.terminate()
