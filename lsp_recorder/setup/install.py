"""What `init` and `uninstall` do in one repository. Each yields lines for the user as it goes."""

import os
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from lsp_recorder.agents.adapter import Adapter
from lsp_recorder.agents.setup import ServerToConnect, Setup
from lsp_recorder.agents.user_files import UserFiles
from lsp_recorder.capture import everywhere, layout
from lsp_recorder.git.repo import Repo
from lsp_recorder.languages.file_kinds import COMMON_SUFFIXES
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.servers import table
from lsp_recorder.servers.table import Choice
from lsp_recorder.servers.trust import Trust
from lsp_recorder.setup import for_user, git_side, launcher
from lsp_recorder.setup.agents import (
    adapters_named,
    connect_all,
    connected_in,
    disconnect_all,
    folder_of,
    to_connect,
    what_comes_next,
)
from lsp_recorder.store.user_cache import user_cache

_LEAST_SHARE, _ENOUGH_FILES = 0.05, 20


def install(workspace: Workspace, agents: list[str]) -> Iterator[str]:
    """Gives what the user should be told, as it goes."""
    adapters = adapters_named(agents)
    repo = workspace.repo.main_checkout()
    files = UserFiles(workspace.store.path)
    try:
        yield from _install_git_hooks(repo, workspace)
        for cause, command in missing_servers(workspace):
            yield f"{cause}. To record it: {command}, then run init again."
        yield from connect_all(adapters, lambda adapter: setup_for(workspace, adapter, files))
    finally:
        git_side.exclude(repo, files.created)
    yield from what_comes_next(bool(adapters), workspace.settings.symbols)


def _install_git_hooks(repo: Repo, workspace: Workspace) -> Iterator[str]:
    yield from git_side.install(repo, workspace.settings)
    for submodule in repo.submodules():
        for told in git_side.install(submodule, Workspace(submodule).settings):
            yield f"{submodule.root.relative_to(repo.root)}: {told}"


def uninstall(workspace: Workspace) -> Iterator[str]:
    repo, store = workspace.repo.main_checkout(), workspace.store.path
    is_global = for_user.is_set_up()
    was_set_up = layout.is_recorded(str(store)) or connected_in(store)
    yield from disconnect_all(store, repo)
    for each in (repo, *repo.submodules()):
        git_side.uninstall(each)
        git_side.remove_copies(Workspace(each))
        layout.remove(f"{each.worktree.store}/{layout.ENROLLED}")
        if was_set_up or is_global:
            layout.write_whole(f"{each.worktree.store}/{everywhere.OFF}", b"")

    if is_global:
        yield "The global set-up now leaves this repository out. `lsp-recorder init` undoes that."
    if was_set_up:
        yield "Removed the git hooks, and the copies of your files."
    elif not is_global:
        yield "This repository was not set up, so there are no hooks to remove."
    if workspace.store.waiting():
        yield (
            "An agent's work is not committed yet. If you run `init` again, commit those files "
            "as they are: without the copies, we cannot follow further changes to them."
        )
    if workspace.store.path.is_dir():
        yield from _what_remains(workspace)


def _what_remains(workspace: Workspace) -> Iterator[str]:
    yield "These stay, and `report` can still read them:"
    yield "  the records of commits, in git's refs/notes/lsp-recorder*"
    yield f"  every session's prompts and commands, and imported records, in {workspace.store.path}"
    yield f"  the results of reviews, in {user_cache()}"
    yield "You can delete each of them. `lsp-recorder forget` takes back what was synced."


def kinds(workspace: Workspace) -> list[str]:
    """Of the set-ups that record here."""
    own = ["repository"] if launcher.is_written(workspace.store.path) else []
    return [*own, "global"] if for_user.covers(workspace) else own


def command_for(workspace: Workspace) -> str:
    """The one to run again, for the set-up that records here."""
    return "lsp-recorder init" if launcher.is_written(workspace.store.path) else for_user.COMMAND


def how_to_reinstall(workspace: Workspace) -> str:
    return f"reinstall lsp-recorder, then run {command_for(workspace)}"


def setups(workspace: Workspace) -> list[tuple[Adapter, Setup]]:
    """Each agent that is connected for this repository: by its own `init`, then by the user's."""
    files = UserFiles(workspace.store.path)
    own = [(a, setup_for(workspace, a, files)) for a in connected_in(workspace.store.path)]
    return own + (for_user.setups() if for_user.covers(workspace) else [])


def connected(workspace: Workspace) -> list[Adapter]:
    return list(dict.fromkeys(adapter for adapter, _ in setups(workspace)))


def setup_for(workspace: Workspace, adapter: Adapter, files: UserFiles) -> Setup:
    return Setup(
        workspace.repo.main_checkout(),
        folder_of(adapter, workspace.store.path),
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
    return to_connect(chosen_here(workspace))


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
