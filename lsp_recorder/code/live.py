"""Servers that follow the working tree, for questions that come while an agent edits it.

Each works on a confined copy, as for a review.
"""

import asyncio
import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from functools import cache
from pathlib import Path
from typing import TypeVar

from lsp_recorder.code.catalogue import Catalogue
from lsp_recorder.code.outline import Definitions
from lsp_recorder.code.overlay import edited_sources
from lsp_recorder.code.tree import Tree, served
from lsp_recorder.code.working_tree import DiskFiles, WorkingTree
from lsp_recorder.git.checkout import write_out
from lsp_recorder.git.repo import Repo
from lsp_recorder.languages.launching import launch_for
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.servers import table
from lsp_recorder.servers.launch import Launch, ServerError
from lsp_recorder.servers.table import Choice
from lsp_recorder.servers.trust import Trust

Result = TypeVar("Result")
_HUNG_SECONDS = 600  # longer than any project takes to load


class LiveServers:
    """Those of one checkout. Questions can run side by side."""

    def __init__(self, repo: Repo, folder: Path) -> None:
        self.repo = repo
        self.disk = DiskFiles()
        self.choices: list[Choice] = []
        self._folder = folder
        self._files = WorkingTree(repo)
        self._listing: str | None = None
        self._is_wanted: Callable[[str], bool] = bool
        self._running: dict[str, _Running] = {}
        self._looking = asyncio.Lock()
        self._entering: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def look(self) -> DiskFiles:
        """Call this before each question."""
        async with self._looking:
            self.disk = await asyncio.to_thread(self._read)
        return self.disk

    def _read(self) -> DiskFiles:
        listing = self._files.listing()
        if listing != self._listing:  # a new file can name a server, or be a branch's own program
            choices = table.choose(Trust(self.repo), Workspace(self.repo).settings.servers)
            self._is_wanted = cache(
                lambda path: table.is_code(path) or any(c.server.may_read(path) for c in choices)
            )
            self.choices, self._listing = choices, listing
        return self._files.read(listing, self._is_wanted)

    def choose_again(self) -> None:
        """At the next look. Whoever is told that a server is missing may install it."""
        self._listing = None

    def choice_for(self, path: str) -> Choice | None:
        suffix = Path(path).suffix
        return next((each for each in self.choices if suffix in each.server.extensions), None)

    async def ask(
        self,
        choice: Choice,
        question: Callable[[Catalogue], Awaitable[Result]],
        with_every_file: bool = False,
    ) -> Result:
        """A server that has crashed gets one more start.

        An error can come from a missing file that is no source: `with_every_file` is for those.
        """
        running = self._running.get(choice.server.name)
        if running and with_every_file and running.copied.paths != self.disk.paths:
            running.is_outdated = True
        try:
            return await self._ask(choice, question)
        except ServerError:
            return await self._ask(choice, question)

    async def _ask(
        self, choice: Choice, question: Callable[[Catalogue], Awaitable[Result]]
    ) -> Result:
        async with self._entering[choice.server.name]:
            running = await self._up_to_date(choice)
            running.begin_question()
        try:
            tree = await running.tree()
            result = await question(Catalogue(tree, is_thorough=True, outlines=running.outlines))
            running.unanswered = 0
            return result
        except ServerError:
            running.is_outdated = True
            raise
        finally:
            running.end_question()

    async def _up_to_date(self, choice: Choice) -> "_Running":
        name, disk = choice.server.name, self.disk
        running = self._running.get(name)
        edited = running.edits_in(disk) if running and running.choice == choice else None
        if running and edited == running.edited:
            return running

        if running:
            await running.is_free.wait()  # the answers on their way are in the old texts' lines
            if edited is not None and await running.take(edited):
                return running
            running.stop()
        running = self._running[name] = _Running(choice, disk, self.repo, self._folder)
        return running

    def stop_idle(self, seconds: float) -> None:
        for name, running in list(self._running.items()):
            is_free = running.is_free.is_set() and not self._entering[name].locked()
            if is_free and time.monotonic() - running.last_used > seconds:
                self._running.pop(name).stop()

    async def close(self) -> None:
        stopping = [each.stop() for each in self._running.values()]
        await asyncio.gather(*stopping, return_exceptions=True)


class _Running:
    """One server. A task of its own holds it, so that a cancelled question does not end it."""

    def __init__(self, choice: Choice, disk: DiskFiles, repo: Repo, folder: Path) -> None:
        self.choice = choice
        self.edited: dict[str, bytes] = {}
        self.outlines: dict[str, Definitions] = {}
        self.is_outdated = False
        self.is_free = asyncio.Event()
        self.is_free.set()
        self.last_used = time.monotonic()
        self.copied = disk
        self._questions = 0
        self.unanswered = 0  # questions since its last answer
        self._waiting_since = self.last_used
        self._tree: asyncio.Future[Tree] = asyncio.get_running_loop().create_future()
        self._task = asyncio.create_task(self._serve(repo, Path(tempfile.mkdtemp(dir=folder))))

    async def tree(self) -> Tree:
        return await asyncio.shield(self._tree)

    def begin_question(self) -> None:
        self._questions += 1
        if not self.unanswered:
            self._waiting_since = time.monotonic()
        self.unanswered += 1
        self.is_free.clear()

    def end_question(self) -> None:
        self._questions -= 1
        self.last_used = time.monotonic()
        if not self._questions:
            self.is_free.set()

    def edits_in(self, disk: DiskFiles) -> dict[str, bytes] | None:
        """The sources that differ from the server's copy. None if it needs a new start."""
        hangs = self.unanswered > 2 and time.monotonic() - self._waiting_since > _HUNG_SECONDS
        if self.is_outdated or hangs or self._task.done() or disk.links != self.copied.links:
            return None
        edited = edited_sources(self.choice.server, self.copied.texts, disk.texts)
        return None if edited is None else {path: disk.texts[path] for path in edited}

    async def take(self, edited: dict[str, bytes]) -> bool:
        """False if the server has gone."""
        try:
            tree = await self.tree()
        except ServerError:
            return False
        if not tree.client.stopped:
            tree.overlay(edited)
            self.edited = edited
        return not tree.client.stopped

    def stop(self) -> "asyncio.Task[None]":
        self._task.cancel()
        return self._task

    async def _serve(self, repo: Repo, folder: Path) -> None:
        try:
            launch = await asyncio.to_thread(self._prepare, repo, folder / "tree")
            async with served(launch) as tree:
                self._tree.set_result(tree)
                await asyncio.Event().wait()
        except Exception as error:  # it is raised in each question that waits for the server
            self._tree.set_exception(error)
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _prepare(self, repo: Repo, root: Path) -> Launch:
        disk = self.copied
        files = write_out(
            root,
            disk.paths,
            lambda path: disk.texts.get(path, b""),
            disk.links,
            self.choice.server.may_read,
        )
        launch = launch_for(self.choice, root, files, Trust(repo))
        launch.wants_diagnostics = self.choice.server.diagnostics == "push"
        return launch
