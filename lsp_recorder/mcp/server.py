"""The MCP server on stdin and stdout. It ends with its client, and its language servers with it."""

import asyncio
import os
import shutil
import signal
import tempfile
from importlib.metadata import version
from pathlib import Path

import psutil
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from lsp_recorder.git.repo import Repo
from lsp_recorder.mcp import tools
from lsp_recorder.mcp.calls import Calls
from lsp_recorder.model.base import RecorderError
from lsp_recorder.model.mcp_tools import SERVER
from lsp_recorder.model.phrases import OUR_BUG
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.render.outline import visible
from lsp_recorder.store.error_log import log_failure

IDLE_SECONDS = 30 * 60
_PREFIX = "lsp-recorder-mcp-"


async def serve(repo: Repo) -> None:
    """It never returns: the SDK reads stdin in a thread that nothing can interrupt."""
    _remove_what_kills_left()
    folder = Path(tempfile.mkdtemp(prefix=f"{_PREFIX}{os.getpid()}-")).resolve()
    calls = Calls(repo, folder)

    ended = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, ended.set)
    tasks = [asyncio.create_task(job) for job in (_talk(repo, calls), _stop_idle(calls))]
    tasks[0].add_done_callback(lambda _: ended.set())
    await ended.wait()

    for task in tasks:
        task.cancel()
    await asyncio.gather(*(servers.close() for servers in calls.servers.values()))
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


async def _talk(repo: Repo, calls: Calls) -> None:
    async def list_tools(*_: object) -> types.ListToolsResult:
        more = tools.WITH_RECALL if Workspace(repo).journal_settings.recall else []
        return types.ListToolsResult(tools=[*tools.ALWAYS, *more])

    async def call_tool(_: object, call: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            return _result(await calls.call(call.name, call.arguments or {}), is_error=False)
        except (RecorderError, OSError) as error:
            return _result(str(error), is_error=True)
        except Exception:
            log_failure(Path(repo.worktree.store), f"mcp {call.name}")
            return _result(f"This met {OUR_BUG}.", is_error=True)

    server = Server(
        SERVER, version=version("lsp-recorder"), on_list_tools=list_tools, on_call_tool=call_tool
    )
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


def _result(text: str, is_error: bool) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=visible(text))], is_error=is_error)


async def _stop_idle(calls: Calls) -> None:
    while True:
        await asyncio.sleep(IDLE_SECONDS / 30)
        for servers in calls.servers.values():
            servers.stop_idle(IDLE_SECONDS)


def _remove_what_kills_left() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        owner = folder.name.removeprefix(_PREFIX).partition("-")[0]
        if owner.isdecimal() and not psutil.pid_exists(int(owner)):
            shutil.rmtree(folder, ignore_errors=True)
