"""What `init` and `uninstall` do. Each yields lines for the user as it goes."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from lsp_recorder.agents.adapter import Adapter, ServerToConnect, Setup
from lsp_recorder.agents.registry import ADAPTERS
from lsp_recorder.model.base import RecorderError
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.servers import table
from lsp_recorder.setup import git_side
from lsp_recorder.store.changes import FileChanges


def install(workspace: Workspace, agents: list[str]) -> Iterator[str]:
    adapters = [ADAPTERS[name] for name in agents] or [
        a for a in ADAPTERS.values() if a.is_installed()
    ]
    for adapter in adapters:
        if not adapter.is_installed():
            raise RecorderError(
                f"{adapter.title} is not on PATH. Install it with: {adapter.install}"
            )
    repo = workspace.repo.main_checkout()
    files = FileChanges(workspace.store.path)
    try:
        yield from git_side.install(repo, workspace.settings)
        for submodule in repo.submodules():
            name = submodule.root.relative_to(repo.root)
            yield from (
                f"{name}: {told}"
                for told in git_side.install(submodule, Workspace(submodule).settings)
            )
        servers = servers_here(workspace)
        for server in table.SERVERS:
            if all(server.name != found.name for found in servers):
                yield (
                    f"{server.name} is not installed. "
                    f"To record it: {server.install}, then run init again."
                )
        for adapter in adapters:
            told = adapter.connect(setup_for(workspace, adapter, files))
            names = ", ".join(server.name for server in servers)
            yield f"Connected {adapter.title}: hooks" + (
                f", and {names} through the proxy." if names else " only."
            )
            yield from told
            for problem in adapter.problems(setup_for(workspace, adapter, files)):
                yield f"{adapter.title} is not recorded yet: {problem.cause}. Fix: {problem.fix}"
    finally:
        git_side.exclude(repo, files.created)
    if not adapters:
        known = ", ".join(adapter.title for adapter in ADAPTERS.values())
        yield (
            f"Found no agent on PATH ({known}). "
            "Any LSP client can use `lsp-recorder proxy -- SERVER`."
        )
    else:
        yield "Start a new agent session and commit as usual, then run `lsp-recorder report`."


def uninstall(workspace: Workspace) -> Iterator[str]:
    repo = workspace.repo.main_checkout()
    files = FileChanges(workspace.store.path)
    for adapter in connected(workspace):
        setup = Setup(repo, _folder(workspace, adapter), workspace.store.path / "launcher", files)
        yield from adapter.disconnect(setup)
        shutil.rmtree(setup.folder)
        yield f"Disconnected {adapter.title}."
    for each in (repo, *repo.submodules()):
        git_side.uninstall(each)
    yield "Removed the git hooks. The records stay, in git notes and in the store."


def connected(workspace: Workspace) -> list[Adapter]:
    return [adapter for adapter in ADAPTERS.values() if _folder(workspace, adapter).is_dir()]


def setup_for(workspace: Workspace, adapter: Adapter, files: FileChanges) -> Setup:
    return Setup(
        workspace.repo.main_checkout(),
        _folder(workspace, adapter),
        workspace.store.path / "launcher",
        files,
        workspace.settings,
        servers_here(workspace),
    )


def servers_here(workspace: Workspace) -> list[ServerToConnect]:
    root = workspace.repo.main_checkout().root
    found = ((server, table.find(server, root)) for server in table.SERVERS)
    return [
        ServerToConnect(server.name, command, server.extensions)
        for server, command in found
        if command
    ]


def _folder(workspace: Workspace, adapter: Adapter) -> Path:
    return workspace.store.path / "agents" / adapter.name
