"""A commit's sources with a server that starts only when a question has no kept answer.

Answers are kept under a key made of all that they depend on: the commit's tree, the server, and
the change time of every file that it can read outside the checkout. So none can be stale.
"""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import astuple
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lsp_recorder.code.checkouts import Checkouts
from lsp_recorder.code.snapshot import Snapshot
from lsp_recorder.code.sources import Error, Sources, Spot
from lsp_recorder.languages.module import Module
from lsp_recorder.model.base import Json, parse_line
from lsp_recorder.servers.table import Choice
from lsp_recorder.store.user_cache import UserCache

if TYPE_CHECKING:
    from lsp_recorder.code.tree import Tree

_KEPT_TREES = 40


class Remembered(Sources):
    def __init__(
        self, snapshot: Snapshot, choice: Choice, place: Checkouts, environment: str | None
    ) -> None:
        """With no `environment`, we do not know what the server reads, and keep nothing."""
        super().__init__()
        self.snapshot, self.all_files = snapshot, snapshot.all_files
        self.files = [
            path
            for path in snapshot.all_files
            if Path(path).suffix in choice.server.extensions and "node_modules/" not in path
        ]
        self._serve = partial(place.serve, choice, snapshot.commit)
        self._servers = AsyncExitStack()
        self._starting = asyncio.Lock()
        self._tree: Tree | None = None

        self._cache = UserCache("answers", _KEPT_TREES)
        self._name = f"{snapshot.id}-{environment}" if environment else None
        kept = self._cache.read(self._name) if self._name else b""
        self._answers: Json = parse_line(kept) or {}

    @property
    def label(self) -> str | None:
        """The server's name and version."""
        return self._answers.get("label")

    def content(self, path: str) -> bytes:
        return self.snapshot.content(path)

    def module(self, path: str) -> Module | None:
        return self.snapshot.module(path)

    async def tree(self) -> "Tree":
        async with self._starting:
            if self._tree is None:
                self._tree = await self._servers.enter_async_context(self._serve())
        return self._tree

    async def close(self) -> None:
        await self._servers.aclose()
        if self._tree is None:
            return
        self._answers["label"] = self._tree.client.label
        if self._name:
            self._cache.write({self._name: json.dumps(self._answers).encode()})

    async def answer(self, key: str, ask: Callable[["Tree"], Awaitable[Any]]) -> Any:
        """`ask` must give plain JSON values, and depend on the key and this commit alone."""
        if key not in self._answers:
            self._answers[key] = await ask(await self.tree())
        return self._answers[key]

    async def references(self, at: Spot) -> list[Spot]:
        return await self._spots("references", at)

    async def implementations(self, at: Spot) -> list[Spot]:
        return await self._spots("implementations", at)

    async def definitions(self, at: Spot) -> list[Spot]:
        return await self._spots("definitions", at)

    async def errors(self, path: str) -> list[Error]:
        async def ask(tree: "Tree") -> list[Any]:
            return [astuple(error) for error in await tree.errors(path)]

        found = await self.answer(f"errors {path}", ask)
        return [Error(Spot(*at), message, code) for at, message, code in found]

    async def _spots(self, question: str, at: Spot) -> list[Spot]:
        async def ask(tree: "Tree") -> list[Any]:
            return [astuple(spot) for spot in await getattr(tree, question)(at)]

        found = await self.answer(f"{question} {at.line} {at.column} {at.path}", ask)
        return [Spot(*spot) for spot in found]
