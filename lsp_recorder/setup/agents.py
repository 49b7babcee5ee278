"""Connects and disconnects agents, for one repository or for the user. It yields lines to show."""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from lsp_recorder.agents.adapter import Adapter
from lsp_recorder.agents.registry import ADAPTERS
from lsp_recorder.agents.setup import ServerToConnect, Setup
from lsp_recorder.agents.user_files import UserFiles
from lsp_recorder.capture import layout
from lsp_recorder.git.repo import Repo
from lsp_recorder.model.base import RecorderError
from lsp_recorder.servers.table import Choice

SetupOf = Callable[[Adapter], Setup]


def adapters_named(agents: list[str]) -> list[Adapter]:
    """With no name, all that are installed."""
    if not agents:
        return [adapter for adapter in ADAPTERS.values() if adapter.is_installed()]
    adapters = [ADAPTERS[name] for name in agents]
    for adapter in adapters:
        if adapter.install and not adapter.is_installed():
            raise RecorderError(
                f"{adapter.title} is not on PATH. Install it with: {adapter.install}"
            )
    return adapters


def connected_in(home: Path) -> list[Adapter]:
    """`home` is the folder of the launcher: a store, or the user's own."""
    return [adapter for adapter in ADAPTERS.values() if folder_of(adapter, home).is_dir()]


def folder_of(adapter: Adapter, home: Path) -> Path:
    return home / "agents" / adapter.name


def to_connect(choices: list[Choice]) -> list[ServerToConnect]:
    return [ServerToConnect(c.server.name, c.command, c.server.extensions) for c in choices]


def connect_all(adapters: list[Adapter], setup_of: SetupOf) -> Iterator[str]:
    failures = []
    for adapter in adapters:
        try:
            yield from _connect(adapter, setup_of(adapter))
        except RecorderError as error:  # the other agents are still connected
            failures.append(f"{adapter.title} is not connected: {error}")
    if failures:
        raise RecorderError(" ".join(failures))


def disconnect_all(home: Path, repo: Repo | None) -> Iterator[str]:
    files = UserFiles(home)
    for adapter in connected_in(home):
        setup = Setup(repo, folder_of(adapter, home), home / "launcher", files)
        yield from adapter.disconnect(setup)
        shutil.rmtree(setup.folder)
        yield f"Disconnected {adapter.title}."


def what_comes_next(has_agent: bool, has_symbols: bool, command: str = "init") -> Iterator[str]:
    if has_symbols:
        yield (
            "After each recorded commit, a language server works out its symbols in the "
            "background. It runs none of the project's code. "
            f"`{command} --no-symbols` turns that off."
        )
    if has_agent:
        yield "Start a new agent session and commit as usual, then run `lsp-recorder report` there."
    else:
        known = ", ".join(adapter.title for adapter in ADAPTERS.values())
        yield (
            f"Found no agent on PATH ({known}). "
            "Any LSP client can use `lsp-recorder proxy -- SERVER`."
        )


def _connect(adapter: Adapter, setup: Setup) -> Iterator[str]:
    told = adapter.connect(setup)
    layout.make_folder(str(setup.folder))
    names = ", ".join(server.name for server in setup.servers)
    way = "our MCP server" if adapter.uses_mcp(setup) else "the proxy"
    if setup.settings.mcp and adapter.has_lsp_tool():
        way = "its LSP tool and our MCP server"
    servers = f", and {names} through {way}" if names else " only"
    yield f"Connected {adapter.title}: hooks{servers}."
    yield from (f"  {line}" for line in told)
    for problem in adapter.problems(setup):
        yield f"  One step is left: {problem.cause}. Fix: {problem.fix}"
