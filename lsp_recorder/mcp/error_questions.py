"""Answers `find_errors`. The files with uncommitted changes come first."""

import asyncio
from collections import defaultdict
from contextlib import suppress
from functools import partial
from pathlib import PurePath

from lsp_recorder.code.catalogue import Catalogue
from lsp_recorder.code.live import LiveServers
from lsp_recorder.git.checkout import uncommitted_paths
from lsp_recorder.languages.launching import language_served
from lsp_recorder.mcp.answer import Answer, Line
from lsp_recorder.mcp.scope import Scope
from lsp_recorder.model.base import RecorderError
from lsp_recorder.model.phrases import counted, first_few
from lsp_recorder.servers import table
from lsp_recorder.servers.launch import RefusedError, ServerError
from lsp_recorder.servers.table import Choice

_SECONDS = 40


class ErrorQuestion:
    def __init__(self, servers: LiveServers, scope: Scope, answer: Answer) -> None:
        self._servers, self._scope, self._answer = servers, scope, answer
        self._found: dict[str, list[Line]] = {}

    async def find_errors(self) -> None:
        answer, scope = self._answer, self._scope
        changed = set(await asyncio.to_thread(uncommitted_paths, scope.repo))
        paths = sorted(self._sources(), key=lambda path: (path not in changed, path))
        if not paths and not answer.gaps:
            where = scope.given or "this repository"
            raise RecorderError(
                f"{where} has no code to check. Files that git ignores are left out."
            )
        if not paths:
            raise RecorderError(f"Nothing could be checked. {'. '.join(answer.gaps)}.")
        if paths == [scope.path]:
            answer.path = scope.path

        with suppress(TimeoutError):
            async with asyncio.timeout(_SECONDS):
                await asyncio.gather(*(self._ask(each, paths) for each in self._servers.choices))

        if left := [path for path in paths if path not in self._found]:
            answer.gaps.append(f"not checked: {first_few(left, 3)}. Ask for a file or a folder")
        answer.lines = [line for path in paths for line in self._found.get(path, ())]
        errors, files = counted(len(answer.lines), "error"), counted(len(self._found), "file")
        answer.heading = f"Checked {files}: {errors}."

    def _sources(self) -> list[str]:
        served = []
        unserved: dict[str, list[str]] = defaultdict(list)
        for path in filter(self._scope.holds, self._servers.disk.paths):
            if self._servers.choice_for(path) and path not in self._servers.disk.unread:
                served.append(path)
            elif path in self._servers.disk.unread:
                unserved["too large or unreadable"].append(path)
            elif reason := table.why_none(PurePath(path).suffix):
                unserved[reason].append(path)

        if unserved:
            self._servers.choose_again()
        self._answer.gaps += [f"{first_few(own, 3)}: {why}" for why, own in unserved.items()]
        return served

    async def _ask(self, choice: Choice, paths: list[str]) -> None:
        own = [path for path in paths if PurePath(path).suffix in choice.server.extensions]
        if not own:
            return
        if not choice.server.checks_types:
            self._answer.gaps.append(
                f"{choice.server.name}: {language_served(choice).error_limits}"
            )
        try:
            await self._servers.ask(choice, partial(self._check, own), with_every_file=True)
        except ServerError as error:
            self._answer.gaps.append(str(error))

    async def _check(self, paths: list[str], catalogue: Catalogue) -> None:
        tree = catalogue.tree
        for path in paths:
            with suppress(RefusedError):
                errors = sorted(await tree.errors(path), key=lambda error: error.at)
                self._found[path] = [Line.of(tree, each.at, each.message) for each in errors]
        self._answer.server = tree.client.label
