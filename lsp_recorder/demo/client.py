"""Plays an agent: it does real work, and reports it through the real hook as Claude Code would."""

import asyncio
import json
import os
import subprocess
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from lsprotocol import types
from pygls.lsp.client import LanguageClient
from pygls.uris import to_fs_path

from lsp_recorder.model.base import Json, RecorderError
from lsp_recorder.servers.client import lenient_converter

_PATIENCE = 60

Narrator = Callable[[str, str], None]  # it gets who speaks or what is done, and the words


class ScriptedClient:
    def __init__(self, root: Path, environment: dict[str, str], tell: Narrator) -> None:
        self._tell = tell
        self._root = root
        self._launcher = str(root / ".git/lsp-recorder/launcher")
        self._session = str(uuid.uuid4())
        identity = {"CLAUDE_PID": str(os.getpid()), "CLAUDE_CODE_SESSION_ID": self._session}
        self._environment = {**environment, **identity}
        self._lsp = LanguageClient("scripted", "1", converter_factory=lenient_converter)
        self._versions: dict[str, int] = {}
        self._judged: asyncio.Queue[types.PublishDiagnosticsParams] = asyncio.Queue()
        self._lsp.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(
            lambda p: self._judged.put_nowait(p)
        )
        self._lsp.feature(types.WINDOW_LOG_MESSAGE)(lambda _: None)

    def prompt(self, words: str) -> None:
        self._tell("You", words)
        self._hook("UserPromptSubmit", prompt=words)

    def answer(self, words: str) -> None:
        self._tell("Agent", words)
        self._hook("Stop", last_assistant_message=words)

    async def start(self, server: list[str]) -> None:
        await self._lsp.start_io(
            self._launcher, "proxy", "--", *server, cwd=self._root, env=self._environment
        )
        folder = types.WorkspaceFolder(self._root.as_uri(), self._root.name)
        pushes = types.PublishDiagnosticsClientCapabilities(version_support=True)
        documents = types.TextDocumentClientCapabilities(publish_diagnostics=pushes)
        capabilities = types.ClientCapabilities(text_document=documents)
        hello = types.InitializeParams(capabilities, os.getpid(), workspace_folders=[folder])
        await asyncio.wait_for(self._lsp.initialize_async(hello), _PATIENCE)
        self._lsp.initialized(types.InitializedParams())

    async def stop(self) -> None:
        await self._lsp.shutdown_async(None)
        self._lsp.exit(None)
        await self._lsp.stop()  # type: ignore[no-untyped-call]

    def shell(self, command: str) -> None:
        self._tell("  runs", command)
        with self._call("Bash", command=command) as response:
            done = subprocess.run(
                ["sh", "-c", command],
                cwd=self._root,
                env=self._environment,
                capture_output=True,
                text=True,
                check=False,
            )
            if done.returncode:
                raise RecorderError(f"The demo's `{command}` failed: {done.stderr.strip()}")
            response["stdout"] = done.stdout + done.stderr

    async def edit(self, path: str, old: str, new: str) -> None:
        self._tell("  edits", path)
        with self._call("Edit", file_path=path):
            file = self._root / path
            file.write_text(file.read_text().replace(old, new))
        await self.send(path)

    async def definition(self, path: str, line: int, character: int) -> None:
        document = types.TextDocumentIdentifier((self._root / path).as_uri())
        question = types.DefinitionParams(document, types.Position(line - 1, character - 1))
        with self._call(
            "LSP", operation="goToDefinition", filePath=path, line=line, character=character
        ) as response:
            answer = await self._lsp.text_document_definition_async(question)
            places = (
                [place for place in answer if isinstance(place, types.Location)]
                if isinstance(answer, list)
                else []
            )
            prose = (f"Defined in {to_fs_path(p.uri)}:{p.range.start.line + 1}" for p in places)
            response.update(result="\n".join(prose), resultCount=len(places))
        self._tell("  asks", f"the language server where the name at {path}:{line} is defined")

    async def send(self, path: str) -> None:
        """Give the server a file's text, and wait for its diagnostics."""
        uri, text = (self._root / path).as_uri(), (self._root / path).read_text()
        version = self._versions[path] = self._versions.get(path, 0) + 1
        if version == 1:
            item = types.TextDocumentItem(uri, "python", version, text)
            self._lsp.text_document_did_open(types.DidOpenTextDocumentParams(item))
        else:
            document = types.VersionedTextDocumentIdentifier(version, uri)
            change = types.TextDocumentContentChangeWholeDocument(text)
            self._lsp.text_document_did_change(
                types.DidChangeTextDocumentParams(document, [change])
            )
        while True:
            judged = await asyncio.wait_for(self._judged.get(), _PATIENCE)
            if judged.uri.endswith(path) and judged.version == version:
                await asyncio.sleep(0.5)  # those of the other open files follow
                return

    @contextmanager
    def _call(self, tool: str, **arguments: object) -> Iterator[Json]:
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": uuid.uuid4().hex}
        response: Json = {}
        self._hook("PreToolUse", **call)
        yield response
        self._hook("PostToolUse", **call, tool_response=response)

    def _hook(self, event: str, **fields: object) -> None:
        payload = {
            "session_id": self._session,
            "hook_event_name": event,
            "cwd": str(self._root),
            "model": "scripted",
            **fields,
        }
        command = [self._launcher, "hook", "claude-code"]
        subprocess.run(
            command, input=json.dumps(payload).encode(), env=self._environment, check=True
        )
