"""Carries out one call of a tool, and records it if it asks about code."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from lsp_recorder.code.live import LiveServers
from lsp_recorder.git.repo import Repo
from lsp_recorder.mcp import history
from lsp_recorder.mcp.answer import Answer
from lsp_recorder.mcp.changes import check_changes
from lsp_recorder.mcp.error_questions import ErrorQuestion
from lsp_recorder.mcp.journal import Journal
from lsp_recorder.mcp.name_questions import NameQuestion
from lsp_recorder.mcp.scope import Scope, scope_of
from lsp_recorder.model.base import Json, RecorderError, stable_id
from lsp_recorder.model.mcp_tools import OPS, parts_of
from lsp_recorder.model.steps import Lookup
from lsp_recorder.record.workspace import Workspace

_SECONDS = 50  # agents give up on a tool after a minute
_LONGEST_ARGUMENT = 1000


class Calls:
    def __init__(self, repo: Repo, folder: Path) -> None:
        self._servers: dict[Path, LiveServers] = {}  # by worktree
        self._repo = repo
        self._folder = folder
        self._journal = Journal(Workspace(repo))

    async def call(self, tool: str, arguments: Json) -> str:
        """What the model did wrong, or what cannot be done, raises a RecorderError."""
        if tool in OPS:
            with self._recorded(tool, arguments) as lookup:
                return await self._about_code(tool, arguments, lookup)
        if tool == "why":
            return await asyncio.to_thread(history.why, self._repo, _text(arguments, "path"))
        if tool == "recall":
            query, sessions = _text(arguments, "query"), self._journal.asking_sessions()
            return await asyncio.to_thread(history.recall, self._repo, query, sessions)
        if tool == "annotate":
            sessions = self._journal.asking_sessions()
            return await asyncio.to_thread(history.annotate, self._repo, arguments, sessions)
        raise RecorderError(f"There is no tool {tool}.")

    def stop_idle(self, seconds: float) -> None:
        for servers in self._servers.values():
            servers.stop_idle(seconds)

    async def close(self) -> None:
        await asyncio.gather(*(servers.close() for servers in self._servers.values()))

    @contextmanager
    def _recorded(self, tool: str, arguments: Json) -> Iterator[Lookup]:
        lookup = Lookup(id=stable_id(uuid4()), session="", time=time.time(), op=OPS[tool])
        lookup.tool, lookup.source, lookup.by_name, lookup.status = tool, "wire", True, "error"
        lookup.symbol = parts_of(str(arguments.get("name") or ""))[-1] or None
        try:
            yield lookup
            lookup.status = "answered"
        except asyncio.CancelledError:
            lookup.status = "cancelled"
            raise
        finally:
            lookup.duration_ms = round((time.time() - lookup.time) * 1000, 1)
            with self._journal.noting_a_miss():
                self._journal.add(lookup)

    async def _about_code(self, tool: str, arguments: Json, lookup: Lookup) -> str:
        if "path" not in arguments and (
            file := arguments.get("file") or arguments.get("file_path")
        ):
            arguments = {**arguments, "path": file}  # as other tools call it
        scope = scope_of(self._repo, _text(arguments, "path"))
        if tool == "check_changes":
            text, lookup.results = await check_changes(scope.repo)
            return text + self._which_worktree(scope)

        answer, page = Answer(lookup.op), _page(arguments)
        try:
            async with asyncio.timeout(_SECONDS):
                await self._fill(answer, tool, _text(arguments, "name"), scope)
        except TimeoutError:
            raise RecorderError(
                f"There is no whole answer after {_SECONDS} s. "
                "The language server may still be loading the project: ask again."
            ) from None

        text = answer.page(page)  # first, since it settles what is shown
        with self._journal.noting_a_miss():
            self._journal.fill(lookup, answer)
        return text + self._which_worktree(scope)

    async def _fill(self, answer: Answer, tool: str, name: str, scope: Scope) -> None:
        root = scope.repo.root
        if root not in self._servers:
            self._servers[root] = LiveServers(scope.repo, self._folder)
        servers = self._servers[root]
        await servers.look()

        if tool == "find_errors":
            await ErrorQuestion(servers, scope, answer).find_errors()
        elif tool == "find_uses":
            await NameQuestion(servers, name, scope, answer).find_uses()
        else:
            await NameQuestion(servers, name, scope, answer).find_definition()

    def _which_worktree(self, scope: Scope) -> str:
        """An agent can move to another worktree, and nobody tells its MCP servers."""
        if not (scope.repo.common_dir / "worktrees").is_dir():
            return ""
        return f"\nThis is of {scope.repo.root}. For another worktree, give an absolute path."


def _text(arguments: Json, key: str) -> str:
    text = str(arguments.get(key) or "").strip()
    if len(text) > _LONGEST_ARGUMENT:
        raise RecorderError(f"The {key} is over the limit of {_LONGEST_ARGUMENT} characters.")
    return text


def _page(arguments: Json) -> int:
    given = _text(arguments, "page") or "1"
    if not given.isdecimal():
        raise RecorderError(f"A page is a number from 1, and not {given}.")
    return max(int(given), 1)
