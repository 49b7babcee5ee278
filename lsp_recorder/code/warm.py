"""Keeps one server a language running through a burst of commits."""

import shutil
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Self

from lsp_recorder.code.checkouts import Checkouts
from lsp_recorder.code.overlay import edited_sources
from lsp_recorder.code.tree import Tree
from lsp_recorder.git.tree import files_of
from lsp_recorder.servers.table import Choice


@dataclass
class _Running:
    commit: str  # the one that is checked out
    tree: Tree
    stack: AsyncExitStack


class WarmServers:
    def __init__(self, place: Checkouts) -> None:
        self.place = place
        self._running: dict[str, _Running] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for running in self._running.values():
            await running.stack.aclose()

    async def on(self, choice: Choice, commit: str) -> Tree:
        """A server that sees this commit's texts."""
        running = self._running.get(choice.server.name)
        if running and (texts := self._edited_texts(choice, running, commit)) is not None:
            running.tree.overlay(texts)
            return running.tree

        await self.stop(choice)
        stack = AsyncExitStack()
        tree = await stack.enter_async_context(self.place.serve(choice, commit))
        self._running[choice.server.name] = _Running(commit, tree, stack)
        return tree

    async def stop(self, choice: Choice) -> None:
        if running := self._running.pop(choice.server.name, None):
            await running.stack.aclose()
            launch = running.tree.client.launch
            for folder in (launch.root, launch.tools):
                shutil.rmtree(folder, ignore_errors=True)

    def _edited_texts(
        self, choice: Choice, running: _Running, commit: str
    ) -> dict[str, bytes] | None:
        """None if the server must start again."""
        workspace = self.place.workspace
        old, new = files_of(workspace.repo, running.commit), files_of(workspace.repo, commit)
        edited = edited_sources(choice.server, old, new)
        if edited is None or any(old[path].is_link or new[path].is_link for path in edited):
            return None
        return {path: workspace.texts.content(new[path].blob) or b"" for path in edited}
