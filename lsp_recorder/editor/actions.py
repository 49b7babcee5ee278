"""What a code action does. Our messages to the editor never quote a record or a path of it."""

import asyncio
import sys
from subprocess import DEVNULL

from lsp_recorder.annotating.annotate import dismiss
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.review.last_review import last_findings

REVIEW, DISMISS, OPEN_PAGE = (f"lsp-recorder.{name}" for name in ("review", "dismiss", "openPage"))


def dismiss_finding(name: str, workspace: Workspace) -> None:
    if findings := last_findings(workspace):
        dismiss(workspace, findings, [name], "Dismissed in the editor", str(findings[0].commit))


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
