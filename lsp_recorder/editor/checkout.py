"""What the server knows of one checkout, until HEAD, a note or a review changes.

Git is asked in two worker threads, so that a hover need not wait for the work on a whole file.
Each has a workspace of its own, since those are not made to be shared.
"""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from lsp_recorder.capture import everywhere, layout
from lsp_recorder.editor.buffers import Committed
from lsp_recorder.editor.findings import Findings
from lsp_recorder.editor.reasons import FileReasons
from lsp_recorder.git.notes import PROCESS
from lsp_recorder.git.repo import Repo
from lsp_recorder.model.base import RecorderError
from lsp_recorder.record.catch_up import settle
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.review.last_review import folder_of_reviews
from lsp_recorder.sharing.follow import follow

Answer = TypeVar("Answer")


class _Worker:
    def __init__(self, worktree: layout.Worktree) -> None:
        self._thread = ThreadPoolExecutor(max_workers=1)
        self._workspace = Workspace(Repo(worktree))

    def run(self, job: Callable[[Workspace], Answer]) -> "asyncio.Future[Answer]":
        return asyncio.get_running_loop().run_in_executor(self._thread, job, self._workspace)


class Moment:
    """One state of a checkout. Each question is asked once, and its answer is kept."""

    def __init__(self, worktree: layout.Worktree) -> None:
        self._quick, self.background = _Worker(worktree), _Worker(worktree)
        self._head = self._quick.run(_catch_up)
        self._committed: dict[str, asyncio.Future[Committed | None]] = {}
        self._reasons: dict[str, asyncio.Future[FileReasons]] = {}
        self.findings = asyncio.ensure_future(self._load_findings())

    async def committed(self, path: str) -> Committed | None:
        """None if HEAD has no such text file."""
        head = await asyncio.shield(self._head)

        def read(workspace: Workspace) -> Committed | None:
            lines = workspace.texts.lines(workspace.texts.blob_at(head, path)) if head else None
            return Committed(lines) if lines else None

        if path not in self._committed:
            self._committed[path] = self._quick.run(read)
        return await asyncio.shield(self._committed[path])

    async def hover(self, path: str, line: int) -> str | None:
        whole = self._reasons.get(path)
        if whole and whole.done():
            return whole.result().hover(line)
        head = str(await asyncio.shield(self._head))
        return await self._quick.run(
            lambda workspace: FileReasons(workspace, path, head, [(line, line)]).hover(line)
        )

    async def reasons(self, path: str) -> FileReasons:
        head = str(await asyncio.shield(self._head))

        def read(workspace: Workspace) -> FileReasons:
            reasons = FileReasons(workspace, path, head, [])
            reasons.prepare_hovers()
            return reasons

        if path not in self._reasons:
            self._reasons[path] = self.background.run(read)
        return await asyncio.shield(self._reasons[path])

    def forget(self, path: str) -> None:
        self._committed.pop(path, None)
        self._reasons.pop(path, None)

    async def _load_findings(self) -> Findings:
        await asyncio.shield(self._head)
        return await self.background.run(Findings)


class Checkout:
    def __init__(self, worktree: layout.Worktree) -> None:
        self.worktree = worktree
        self.shown: dict[str, str] = {}  # the files that have our diagnostics, with their URIs
        self.told: Moment | None = None  # the last one of which the editor was told
        self._files = _files_to_watch(worktree)
        self._stamp = self._read_stamp()
        self._moment = Moment(worktree)

    def now(self) -> Moment:
        stamp = self._read_stamp()
        if stamp != self._stamp:
            self._stamp, self._moment = stamp, Moment(self.worktree)
        return self._moment

    def _read_stamp(self) -> list[object]:
        head = layout.read_text(f"{self.worktree.git_dir}/HEAD").strip()
        branch = f"{os.path.dirname(self.worktree.store)}/{head.removeprefix('ref: ')}"
        return [head, *map(_mark_of, (branch, *self._files))]


def _files_to_watch(worktree: layout.Worktree) -> list[str]:
    common = os.path.dirname(worktree.store)
    return [
        *(f"{common}/{name}" for name in (PROCESS, "packed-refs", "reftable/tables.list")),
        f"{worktree.git_dir}/reftable/tables.list",
        f"{worktree.store}/{layout.LOCAL_NOTES}/{os.path.basename(PROCESS)}",
        str(folder_of_reviews()),
    ]


def _mark_of(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ino


def _catch_up(workspace: Workspace) -> str | None:
    """Gives HEAD. An editor opens strangers' folders, whose stores are only read."""
    with suppress(OSError, RecorderError):
        if everywhere.is_trusted(workspace.repo.worktree):
            settle(workspace)
            follow(workspace)
    return workspace.repo.commit_id("HEAD")
