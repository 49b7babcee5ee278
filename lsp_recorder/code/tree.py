"""A checkout's files with a language server on them, in our own lines and columns."""

import os
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from lsp_recorder.capture import layout
from lsp_recorder.code.sources import Error, Sources, Spot
from lsp_recorder.model.base import Json
from lsp_recorder.privacy.path_names import portable_name
from lsp_recorder.record.ingest.local_disk import LocalDisk
from lsp_recorder.servers.client import Client
from lsp_recorder.servers.launch import Launch, RefusedError
from lsp_recorder.wire.answers import targets
from lsp_recorder.wire.documents import counting_of, path_of
from lsp_recorder.wire.ledger import Complaint
from lsp_recorder.wire.positions import Text

_OPEN_AT_MOST = 40


class Tree(Sources):
    def __init__(self, client: Client, files: list[str]) -> None:
        super().__init__()
        self.client = client
        self.root = client.launch.root
        self.files = [
            path for path in files if Path(path).suffix in client.launch.server.extensions
        ]
        self.all_files = set(files)
        self._open: dict[str, bool] = {}  # to whether it must stay open
        self._overlays: dict[str, bytes] = {}
        self._is_ready = False
        self._loaded: set[str] = set()  # files whose project the server has
        self._on_disk = cache(lambda path: layout.read_bytes(str(self.root / path)) or b"")
        self._text = cache(self._indexed)
        self._paths = cache(self._full_and_relative)

    def content(self, path: str) -> bytes:
        if path in self._overlays:
            return self._overlays[path]
        return self._on_disk(path) if path in self.all_files else b""

    def overlay(self, contents: dict[str, bytes]) -> None:
        """Have the server see these texts in place of the files, and no earlier overlay."""
        changed = {
            path
            for path in self._overlays.keys() | contents
            if self._overlays.get(path) != contents.get(path)
        }
        self._overlays = contents
        for path in changed:
            self._open.pop(path, None)
            self.open(path, stays=True)

    def open(self, path: str, stays: bool = False) -> None:
        if path not in self._open:
            self.client.open(path, self.content(path).decode(errors="replace"))
        self._open[path] = self._open.pop(path, False) or stays
        for old in [name for name, kept in self._open.items() if not kept][:-_OPEN_AT_MOST]:
            self.client.close(old)
            del self._open[old]

    async def open_projects_of(self, paths: Iterable[str]) -> None:
        """Some servers search a package only once one of its files is open."""
        if not self.client.launch.server.lazy_projects:
            return
        own = set(self.files)
        for path in paths:
            if path in own and (project := self._project_of(path)) not in self._loaded:
                self._loaded.add(project)
                self.open(path, stays=True)
                with suppress(RefusedError):
                    await self.document_symbols(path)  # the answer comes when it has loaded

    async def _load_users_of(self, at: Spot) -> None:
        if self.client.launch.server.lazy_projects:
            await self.open_projects_of(self.files_with(self.word_at(at)))

    def _project_of(self, path: str) -> str:
        """Tests often have a project of their own. A file in none is a project by itself."""
        markers = self.client.launch.server.lazy_projects
        for folder in Path(path).parents:
            if any(str(folder / marker) in self.all_files for marker in markers):
                return f"{folder}/tests" if "test" in path or "spec" in path else f"{folder}/"
        return path

    async def document_symbols(self, path: str) -> Any:
        document = {"textDocument": {"uri": self.client.uri(path)}}
        return await self.ask_with("textDocument/documentSymbol", path, document)

    async def ask(self, method: str, at: Spot, **more: Any) -> Any:
        await self._prepare(at.path)
        line, character = self.text(at.path).position(*at.point)
        place = {
            "textDocument": {"uri": self.client.uri(at.path)},
            "position": {"line": line, "character": character},
        }
        return await self.client.ask(method, place | more)

    async def ask_with(self, method: str, path: str, params: Json) -> Any:
        await self._prepare(path)
        return await self.client.ask(method, params)

    async def references(self, at: Spot) -> list[Spot]:
        """Declarations are among them only where we can tell those from uses."""
        await self._load_users_of(at)
        context = {"includeDeclaration": self.module(at.path) is not None}
        answer = await self.ask("textDocument/references", at, context=context)
        return [spot for spot in self.spots(answer, at.path) if spot.path in self.all_files]

    async def definitions(self, at: Spot) -> list[Spot]:
        return self.spots(await self.ask("textDocument/definition", at), at.path)

    async def implementations(self, at: Spot) -> list[Spot]:
        await self._load_users_of(at)
        found = self.spots(await self.ask("textDocument/implementation", at), at.path)
        return [spot for spot in found if spot.path in self.all_files]

    async def errors(self, path: str) -> list[Error]:
        complaints = await self._complaints(path)
        text = self.text(path)
        return [
            Error(
                Spot(path, *text.place(each.position)),
                each.message.replace(f"{self.root}/", ""),
                each.code,
            )
            for each in complaints
            if each.severity == "error"
        ]

    async def _complaints(self, path: str) -> list[Complaint]:
        """tsserver answers for each file of a project that it has, and an opening costs it time."""
        if self.client.launch.server.diagnostics == "tsserver" and self._is_ready:
            with suppress(RefusedError):
                return await self.client.complaints(path)
        await self._prepare(path)
        return await self.client.complaints(path)

    def spots(self, answer: Any, asked_in: str) -> list[Spot]:
        found = []
        for target in (t for t in targets(answer, self.client.uri(asked_in)) if not t.related):
            full, path = self._paths(target.uri)
            if path in self.all_files or path in self._overlays:
                found.append(Spot(path, *self.text(path).place(target.position)))
            else:
                found.append(
                    Spot(portable_name(full), target.position[0] + 1, target.position[1] + 1)
                )
        return sorted(set(found))

    def _full_and_relative(self, uri: str) -> tuple[str, str]:
        full = path_of(uri, LocalDisk(""))
        return full, os.path.relpath(full, self.root)

    def text(self, path: str) -> Text:
        return self._text(self.content(path), path in self._open)

    def _indexed(self, content: bytes, is_open: bool) -> Text:
        counting = counting_of(self.client.launch.server.dialect, "utf-16", is_open)
        return Text(content.decode(errors="replace"), counting)

    async def _prepare(self, path: str) -> None:
        self.open(path)
        if not self._is_ready:
            await self.client.until_ready()
            self._is_ready = True


@asynccontextmanager
async def served(launch: Launch) -> AsyncIterator[Tree]:
    async with Client(launch).running() as client:
        yield Tree(client, launch.files)
