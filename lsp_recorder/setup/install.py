"""What `init` and `uninstall` do. Each yields lines for the user as it goes."""

import os
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from lsp_recorder.agents.adapter import Adapter
from lsp_recorder.agents.registry import ADAPTERS
from lsp_recorder.agents.setup import ServerToConnect, Setup
from lsp_recorder.agents.user_files import UserFiles
from lsp_recorder.capture import layout
from lsp_recorder.git.repo import Repo
from lsp_recorder.languages.file_kinds import COMMON_SUFFIXES
from lsp_recorder.model.base import RecorderError
from lsp_recorder.record.catch_up import settle
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.servers import table
from lsp_recorder.servers.table import Choice
from lsp_recorder.servers.trust import Trust
from lsp_recorder.setup import git_side
from lsp_recorder.store.user_cache import user_cache

_LEAST_SHARE, _ENOUGH_FILES = 0.05, 20


def install(workspace: Workspace, agents: list[str]) -> Iterator[str]:
    """Gives what the user should be told, as it goes."""
    adapters = _adapters_named(agents)
    repo = workspace.repo.main_checkout()
    files = UserFiles(workspace.store.path)
    failures = []
    try:
        yield from _install_git_hooks(repo, workspace)
        for cause, command in missing_servers(workspace):
            yield f"{cause}. To record it: {command}, then run init again."
        for adapter in adapters:
            try:
                yield from _connect(adapter, setup_for(workspace, adapter, files))
            except RecorderError as error:  # the other agents are still connected
                failures.append(f"{adapter.title} is not connected: {error}")
    finally:
        git_side.exclude(repo, files.created)

    if failures:
        raise RecorderError(" ".join(failures))
    yield from _what_comes_next(workspace, has_agent=bool(adapters))


def _adapters_named(agents: list[str]) -> list[Adapter]:
    """With no name, all that are installed."""
    if not agents:
        return [adapter for adapter in ADAPTERS.values() if adapter.is_installed()]
    adapters = [ADAPTERS[name] for name in agents]
    for adapter in adapters:
        if not adapter.is_installed():
            raise RecorderError(
                f"{adapter.title} is not on PATH. Install it with: {adapter.install}"
            )
    return adapters


def _install_git_hooks(repo: Repo, workspace: Workspace) -> Iterator[str]:
    yield from git_side.install(repo, workspace.settings)
    for submodule in repo.submodules():
        for told in git_side.install(submodule, Workspace(submodule).settings):
            yield f"{submodule.root.relative_to(repo.root)}: {told}"


def _what_comes_next(workspace: Workspace, has_agent: bool) -> Iterator[str]:
    if workspace.settings.symbols:
        yield (
            "After each recorded commit, a language server works out its symbols in the "
            "background. It runs none of the project's code. `init --no-symbols` turns that off."
        )
    if has_agent:
        yield "Start a new agent session and commit as usual, then run `lsp-recorder report`."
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


def uninstall(workspace: Workspace) -> Iterator[str]:
    repo = workspace.repo.main_checkout()
    files = UserFiles(workspace.store.path)
    was_set_up = (workspace.store.path / "launcher").exists() or connected(workspace)
    for adapter in connected(workspace):
        setup = Setup(repo, _folder(workspace, adapter), workspace.store.path / "launcher", files)
        yield from adapter.disconnect(setup)
        shutil.rmtree(setup.folder)
        yield f"Disconnected {adapter.title}."
    for each in (repo, *repo.submodules()):
        git_side.uninstall(each)
        _remove_copies(Workspace(each))

    if was_set_up:
        yield "Removed the git hooks, and the copies of your files."
    else:
        yield "This repository was not set up, so there are no hooks to remove."
    if workspace.store.waiting():
        yield (
            "An agent's work is not committed yet. If you run `init` again, commit those files "
            "as they are: without the copies, we cannot follow further changes to them."
        )
    if workspace.store.path.is_dir():
        yield from _what_remains(workspace)


def _remove_copies(workspace: Workspace) -> None:
    """The events that wait still need the copies, and hold texts of their own."""
    with suppress(RecorderError):  # broken settings must not keep anyone from leaving
        settle(workspace)
    shutil.rmtree(workspace.store.path / "snapshots", ignore_errors=True)


def _what_remains(workspace: Workspace) -> Iterator[str]:
    yield "These stay, and `report` can still read them:"
    yield "  the records of commits, in git's refs/notes/lsp-recorder*"
    yield f"  every session's prompts and commands, and imported records, in {workspace.store.path}"
    yield f"  the results of reviews, in {user_cache()}"
    yield "You can delete each of them. `lsp-recorder forget` takes back what was synced."


def connected(workspace: Workspace) -> list[Adapter]:
    return [adapter for adapter in ADAPTERS.values() if _folder(workspace, adapter).is_dir()]


def setup_for(workspace: Workspace, adapter: Adapter, files: UserFiles) -> Setup:
    return Setup(
        workspace.repo.main_checkout(),
        _folder(workspace, adapter),
        workspace.store.path / "launcher",
        files,
        workspace.settings,
        servers_here(workspace),
    )


def chosen_here(workspace: Workspace) -> list[Choice]:
    """Some agents start every server that they know of, so only the likely languages get one."""
    wanted = _extensions(workspace).keys() | COMMON_SUFFIXES
    own = workspace.settings.servers
    own_names = {server.name for server in own}
    return [
        choice
        for choice in table.choose(Trust(workspace.repo.main_checkout()), own)
        if wanted & choice.server.extensions.keys() or choice.server.name in own_names
    ]


def servers_here(workspace: Workspace) -> list[ServerToConnect]:
    return [
        ServerToConnect(choice.server.name, choice.command, choice.server.extensions)
        for choice in chosen_here(workspace)
    ]


def missing_servers(workspace: Workspace) -> Iterator[tuple[str, str]]:
    """For each language here that has none: what is missing, and the command to install it.

    A few stray files, such as fixtures, make no language of the project's.
    """
    counts = _extensions(workspace)
    of_code = sum(count for extension, count in counts.items() if table.has_row(extension))
    served = {extension for server in servers_here(workspace) for extension in server.extensions}
    for server in table.SERVERS:
        unserved = sum(counts[extension] for extension in server.extensions.keys() - served)
        if unserved and unserved >= min(of_code * _LEAST_SHARE, _ENOUGH_FILES):
            served |= server.extensions.keys()
            yield f"{server.name} is not installed", server.install


@lru_cache(maxsize=1)
def _extensions(workspace: Workspace) -> Counter[str]:
    paths = workspace.repo.ask(
        "ls-files", "-z", "--cached", "--others", "--exclude-standard"
    ).split("\0")
    return Counter(os.path.splitext(path)[1] for path in paths)


def _folder(workspace: Workspace, adapter: Adapter) -> Path:
    return workspace.store.path / "agents" / adapter.name
