"""The MCP server on stdin and stdout. It ends with its client, and its language servers with it."""

import asyncio
import os
import shutil
import signal
import tempfile
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import psutil
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from lsp_recorder.git.repo import Repo
from lsp_recorder.mcp import tools
from lsp_recorder.model.base import RecorderError
from lsp_recorder.model.mcp_tools import SERVER
from lsp_recorder.model.phrases import OUR_BUG
from lsp_recorder.render.outline import visible
from lsp_recorder.store.error_log import log_failure
from lsp_recorder.store.store import Store

if TYPE_CHECKING:
    from lsp_recorder.mcp.calls import Calls

IDLE_SECONDS = 30 * 60
_PREFIX = "lsp-recorder-mcp-"


class McpServer:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._store = Store(repo.worktree.store)
        self._folder = Path(tempfile.mkdtemp(prefix=f"{_PREFIX}{os.getpid()}-")).resolve()
        self._calls: Calls | None = None

    async def serve(self) -> None:
        """It never returns: the SDK reads stdin in a thread that nothing can interrupt."""
        _remove_what_kills_left()
        ended = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, ended.set)
        talking = asyncio.create_task(self._talk())
        talking.add_done_callback(lambda _: ended.set())

        while not ended.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(ended.wait(), IDLE_SECONDS / 30)
            if self._calls:
                self._calls.stop_idle(IDLE_SECONDS)

        talking.cancel()
        if self._calls:
            await self._calls.close()
        shutil.rmtree(self._folder, ignore_errors=True)
        os._exit(0)

    async def _talk(self) -> None:
        server = Server(
            SERVER,
            version=version("lsp-recorder"),
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    async def _list_tools(self, *_: object) -> types.ListToolsResult:
        offered = list(tools.ALWAYS)
        with suppress(RecorderError):  # each call will tell of broken settings
            if self._store.settings(self._repo.root).recall:
                offered += tools.WITH_RECALL
        return types.ListToolsResult(tools=offered)

    async def _call_tool(
        self, _: object, call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        from lsp_recorder.mcp.calls import Calls  # slow to load, and an agent's start waits for us

        try:
            self._calls = self._calls or Calls(self._repo, self._folder)
            return _result(await self._calls.call(call.name, call.arguments or {}), is_error=False)
        except (RecorderError, OSError) as error:
            return _result(str(error), is_error=True)
        except Exception:
            log_failure(self._store.path, f"mcp {call.name}")
            return _result(f"This met {OUR_BUG}.", is_error=True)


def _result(text: str, is_error: bool) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=visible(text))], is_error=is_error)


def _remove_what_kills_left() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        owner = folder.name.removeprefix(_PREFIX).partition("-")[0]
        if owner.isdecimal() and not psutil.pid_exists(int(owner)):
            shutil.rmtree(folder, ignore_errors=True)
