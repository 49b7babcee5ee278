"""A pygls client that starts one of our servers and waits until its answers are complete."""

import asyncio
import logging
import os
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

from cattrs import Converter
from lsprotocol import converters, types
from pygls.exceptions import JsonRpcException
from pygls.lsp.client import LanguageClient
from pygls.protocol import LanguageServerProtocol
from pygls.uris import to_fs_path

from lsp_recorder.capture.programs import kill_group
from lsp_recorder.model.base import Json
from lsp_recorder.servers.launch import Launch, RefusedError, ServerError
from lsp_recorder.wire.ledger import Complaint
from lsp_recorder.wire.lsp import complaints_of, version_in
from lsp_recorder.wire.readiness import Readiness
from lsp_recorder.wire.tsserver import complaint_of

_QUIET_SECONDS = 0.4  # for a server that gives no signal: how long it must have been still
_PUSH_SECONDS = 20
_RETRIED = (types.LSPErrorCodes.ContentModified, types.LSPErrorCodes.ServerCancelled)
_CAPABILITIES: Json = {
    "workspace": {"configuration": True, "workspaceFolders": True},
    "experimental": {"serverStatusNotification": True},
    "window": {"workDoneProgress": True},
    "textDocument": {
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
        "hover": {"contentFormat": ["markdown", "plaintext"]},
        "definition": {"linkSupport": True},
        "callHierarchy": {},
        "typeHierarchy": {},
    },
}

logging.getLogger("pygls").setLevel(logging.CRITICAL)  # its failures reach us as exceptions


def lenient_converter() -> Converter:
    converter: Converter = converters.get_converter()
    # lsprotocol rejects the valid notebook options of some servers, and `initialize` then hangs.
    converter.register_structure_hook(types.NotebookDocumentSyncOptions, lambda *_: None)
    return converter


class _Protocol(LanguageServerProtocol):
    def structure_message(self, data: Json) -> Any:
        """pygls drops an answer that does not fit its types, and its request would never end."""
        is_answer = "jsonrpc" in data and "result" in data
        if is_answer and isinstance(data["result"], dict) and data["result"].get("kind") == "":
            data["result"]["kind"] = "full"  # gopls leaves it empty in its diagnostics
        try:
            return super().structure_message(data)
        except JsonRpcException:
            if not is_answer:
                raise
        error = types.ResponseError(types.ErrorCodes.ParseError, "we could not read its answer")
        return types.ResponseErrorMessage(data.get("id"), error)


class Client(LanguageClient):
    def __init__(self, launch: Launch) -> None:
        super().__init__(
            "lsp-recorder", "1", protocol_cls=_Protocol, converter_factory=lenient_converter
        )
        self.launch = launch
        self.server_version: str | None = None
        self._raw = lenient_converter()
        self._readiness = Readiness(launch.server.dialect)
        self._versions: dict[str, int] = {}
        self._open: set[str] = set()
        self._pushed: dict[str, list[Complaint]] = {}
        self._news = 0  # counts what the server has said by itself
        self._last_words = ""
        self._is_at_rest = False
        self.feature("experimental/serverStatus")(lambda status: self._hear_status(status))
        for method in (
            types.PROGRESS,
            types.WINDOW_LOG_MESSAGE,
            types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS,
        ):
            self.feature(method)(self._listener(method))
        self.feature(types.WORKSPACE_CONFIGURATION)(
            lambda p: [launch.settings.get(i.section or "") for i in p.items]
        )
        for method in (
            types.CLIENT_REGISTER_CAPABILITY,
            types.CLIENT_UNREGISTER_CAPABILITY,
            types.WINDOW_WORK_DONE_PROGRESS_CREATE,
            types.WORKSPACE_DIAGNOSTIC_REFRESH,
        ):
            self.feature(method)(lambda *_: None)  # unanswered or refused, these stall servers

    @property
    def label(self) -> str:
        return " ".join(filter(None, (self.launch.server.name, self.server_version)))

    def uri(self, path: str) -> str:
        return (self.launch.root / path).as_uri()

    async def ask(self, method: str, params: Json) -> Any:
        for attempt in range(4):
            if self.stopped:
                break
            try:
                return await self._request(method, params)
            except JsonRpcException as error:
                if error.code not in _RETRIED or attempt == 3:
                    raise RefusedError(
                        self.label, f"refused {method}: {error.message[:200]}"
                    ) from None
                await asyncio.sleep(0.3)
            except RuntimeError:
                break
        raise ServerError(
            self.label,
            "stopped unexpectedly" + (f": {self._last_words}" if self._last_words else ""),
        )

    async def _request(self, method: str, params: Json) -> Any:
        name = str(uuid4())  # pygls keeps the server's requests and ours in one table
        try:
            return await self.protocol.send_request_async(method, self._typed(method, params), name)
        except asyncio.CancelledError:
            if not self.stopped:
                self._tell(types.CANCEL_REQUEST, {"id": name})
            raise

    def open(self, path: str, text: str) -> None:
        self.close(path)
        self._versions[path] = self._versions.get(path, 0) + 1
        self._open.add(path)
        self._pushed.pop(path, None)
        language = self.launch.server.extensions.get(Path(path).suffix, "")
        item = {
            "uri": self.uri(path),
            "languageId": language,
            "version": self._versions[path],
            "text": text,
        }
        self._tell(types.TEXT_DOCUMENT_DID_OPEN, {"textDocument": item})

    def close(self, path: str) -> None:
        if path in self._open:
            self._open.remove(path)
            self._tell(types.TEXT_DOCUMENT_DID_CLOSE, {"textDocument": {"uri": self.uri(path)}})

    async def until_ready(self) -> None:
        """Call this with a file open: some servers load a project only then."""
        dialect = self.launch.server.dialect
        if dialect.ready_on_diagnostics:
            return  # its launch options make each request wait for the project
        if dialect.ready_on_status:
            while not self.stopped and not self._is_at_rest:
                await asyncio.sleep(0.05)
            return
        await asyncio.sleep(dialect.ready_seconds)
        heard = -1
        while not self.stopped and (
            self._readiness.is_indexing or (heard != self._news and not dialect.ready_log)
        ):
            heard = self._news
            await asyncio.sleep(0.02 if dialect.ready_log else _QUIET_SECONDS)

    async def complaints(self, path: str) -> list[Complaint]:
        """The diagnostics of an open file."""
        how = self.launch.server.diagnostics
        if how == "pull":
            report = await self.ask(
                types.TEXT_DOCUMENT_DIAGNOSTIC, {"textDocument": {"uri": self.uri(path)}}
            )
            return complaints_of(self._raw.unstructure(report).get("items", []))
        if how == "tsserver":
            return [
                *await self._from_tsserver(path, "syntactic"),
                *await self._from_tsserver(path, "semantic"),
            ]
        heard, waited = -1, 0.0
        while path not in self._pushed or heard != self._news:
            if self.stopped or (waited > _PUSH_SECONDS and path not in self._pushed):
                raise RefusedError(self.label, f"published no diagnostics for {path}")
            heard, waited = self._news, waited + _QUIET_SECONDS
            await asyncio.sleep(_QUIET_SECONDS)
        return self._pushed[path]

    async def _from_tsserver(self, path: str, kind: str) -> list[Complaint]:
        """Its pushes never say that they are complete, so tsserver is asked through it."""
        arguments = [f"{kind}DiagnosticsSync", {"file": str(self.launch.root / path)}]
        order = {"command": "typescript.tsserverRequest", "arguments": arguments}
        answer = await self.ask(types.WORKSPACE_EXECUTE_COMMAND, order)
        found = map(complaint_of, (answer or {}).get("body", ()))
        return [complaint for complaint in found if complaint.severity == "error"]

    def _hear_status(self, status: Json) -> None:
        self._is_at_rest = bool(status.get("quiescent"))

    def _listener(self, method: str) -> Any:
        def listen(params: Any) -> None:
            fields = self._raw.unstructure(params)
            self._readiness.hear(method, fields)
            self._news += method != types.WINDOW_LOG_MESSAGE
            pattern = self.launch.server.dialect.version_log
            if pattern and (found := re.search(pattern, str(fields.get("message")))):
                self.server_version = found[1]
            path = os.path.relpath(to_fs_path(fields.get("uri", "")) or "/", self.launch.root)
            if path in self._open and fields.get("version") in (None, self._versions[path]):
                self._pushed[path] = complaints_of(fields["diagnostics"])

        return listen

    def _typed(self, method: str, params: Json) -> Any:
        shape: Any = types.METHOD_TO_TYPES[method][2]
        return self._raw.structure(params, shape)

    def _tell(self, method: str, params: Json) -> None:
        self.protocol.notify(method, self._typed(method, params))

    async def _drain(self, stream: asyncio.StreamReader) -> None:
        """pygls pipes stderr and never reads it, which would block a talkative server."""
        while data := await stream.read(1 << 16):
            self._last_words = data.decode(errors="replace").strip().rpartition("\n")[2][:200]

    @asynccontextmanager
    async def running(self) -> AsyncIterator["Client"]:
        launch = self.launch
        try:
            await self.start_io(
                *launch.command,
                cwd=launch.cwd,
                env=launch.env,
                process_group=0,
            )
        except OSError as error:
            raise ServerError(self.label, f"could not start: {error.strerror}") from None
        process = self._server
        assert process and process.stderr
        draining = asyncio.create_task(self._drain(process.stderr))
        try:
            await self._initialize()
            yield self
        finally:
            kill_group(process.pid)  # with its children; it has nothing to save
            await process.wait()
            for task in (draining, *self._async_tasks):
                task.cancel()
            await asyncio.gather(draining, *self._async_tasks, return_exceptions=True)

    async def _initialize(self) -> None:
        launch = self.launch
        documents = dict(_CAPABILITIES["textDocument"])
        if launch.wants_diagnostics and launch.server.diagnostics != "tsserver":
            # Without this, some servers spare themselves the work.
            documents["publishDiagnostics"] = {"versionSupport": True}
        if launch.server.diagnostics == "pull":
            documents["diagnostic"] = {"dynamicRegistration": True}

        hello = {
            "processId": os.getpid(),
            "rootUri": launch.root.as_uri(),
            "workspaceFolders": [{"uri": launch.root.as_uri(), "name": launch.root.name}],
            "initializationOptions": launch.options,
            "capabilities": {**_CAPABILITIES, "textDocument": documents},
        }
        result = await self.ask(types.INITIALIZE, hello)
        if result.server_info and result.server_info.version:
            self.server_version = version_in(result.server_info.version)
        self._tell(types.INITIALIZED, {})
