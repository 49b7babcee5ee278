"""Answers `check_changes`."""

import asyncio
from asyncio.subprocess import DEVNULL, PIPE

from lsp_recorder.capture.programs import worker_command
from lsp_recorder.git.repo import Repo
from lsp_recorder.model.base import RecorderError, parse_line
from lsp_recorder.model.places import Location


async def check_changes(repo: Repo) -> tuple[str, list[Location]]:
    """The text, and the lines of code that it shows."""
    command = worker_command("check-changes", repo.worktree.store)
    job = await asyncio.create_subprocess_exec(*command, cwd=repo.root, stdin=DEVNULL, stdout=PIPE)
    try:
        printed, _ = await job.communicate()
    finally:
        if job.returncode is None:
            job.terminate()  # it ends its servers

    answer = parse_line(printed)
    if answer is None:
        raise RecorderError("The review failed. `lsp-recorder status` has the cause.")
    return answer["text"], [Location.model_validate(place) for place in answer["shown"]]
