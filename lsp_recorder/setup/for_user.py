"""What `init --global` and `uninstall --global` do. `capture/everywhere.py` does the rest."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from lsp_recorder.agents.adapter import Adapter
from lsp_recorder.agents.setup import Problem, Setup
from lsp_recorder.agents.user_files import UserFiles
from lsp_recorder.capture import everywhere, layout, register
from lsp_recorder.git.repo import Repo
from lsp_recorder.model.base import RecorderError
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.servers import table
from lsp_recorder.servers.trust import Trust
from lsp_recorder.setup import agents, git_side, launcher
from lsp_recorder.store.store import user_settings

COMMAND = "lsp-recorder init --global"
_CONSENT = "if you trust it, run `lsp-recorder init` here"
_EXCLUDED = "`exclude` names it, or a folder above it or in it"
_REFUSALS = {
    everywhere.UNINSTALLED: ("`uninstall` was run here", "lsp-recorder init"),
    everywhere.HOME: ("this repository is your home folder", "lsp-recorder init"),
    everywhere.FOREIGN: ("this repository came with a store that we did not make", _CONSENT),
    everywhere.RUNS_PROGRAMS: ("this repository's git settings run a program", _CONSENT),
}


def is_set_up() -> bool:
    return layout.is_user_folder(layout.user_state())


def is_all_there_is() -> bool:
    """Whether a command runs outside any repository, with only this set-up to speak of."""
    return is_set_up() and layout.find_worktree(".") is None


def covers(workspace: Workspace) -> bool:
    return is_set_up() and why_left_out(workspace) is None


def is_kept_out(workspace: Workspace) -> bool:
    """By the user's own choice."""
    if not is_set_up() or launcher.is_written(workspace.store.path):
        return False
    refusal = everywhere.refusal(workspace.repo.worktree, layout.user_state())
    return refusal in (everywhere.EXCLUDED, everywhere.UNINSTALLED)


def why_left_out(workspace: Workspace) -> Problem | None:
    refusal = everywhere.refusal(workspace.repo.worktree, layout.user_state())
    if refusal is None:
        return None
    excluded = (_EXCLUDED, f"change {_settings_file()}")
    cause, fix = _REFUSALS.get(refusal, excluded)
    return Problem(f"the global set-up does not record here, because {cause}", fix, "launcher")


def refuse_if_excluded(workspace: Workspace) -> None:
    user_settings()  # if they cannot be read, that is the error to give
    if workspace.is_excluded():
        raise RecorderError(
            f"This repository is not recorded, because {_EXCLUDED}. "
            f"To record all of it, change {_settings_file()}."
        )


def install(names: list[str]) -> Iterator[str]:
    adapters, home = agents.adapters_named(names), _home()
    launcher.write(home)
    layout.write_whole(str(home / layout.EVERYWHERE), b"")
    files = UserFiles(home)
    yield from agents.connect_all(adapters, lambda adapter: _setup_for(adapter, files))
    yield (
        "From now on, agents are recorded in every git repository that they work in, and nothing "
        f'leaves this machine. To keep folders out, put exclude = ["~/private"] in '
        f"{_settings_file()}."
    )
    yield from agents.what_comes_next(bool(adapters), user_settings().symbols, "init --global")


def uninstall() -> Iterator[str]:
    home = _home()
    if not is_set_up():
        yield "There is no global set-up. `lsp-recorder uninstall` undoes a repository's own."
        return
    yield from agents.disconnect_all(home, None)
    launcher.remove(home)  # sessions that are still running now send nothing
    for store in register.stores(str(home)):
        yield from _leave(Workspace(Repo.of_store(store)))

    for name in ("exclusions", "originals.json", layout.EVERYWHERE):
        (home / name).unlink(missing_ok=True)
    for name in ("agents", "clients", "visits"):
        shutil.rmtree(home / name, ignore_errors=True)
    with suppress(OSError):
        home.rmdir()
    yield "Removed the global set-up, and the copies of your files."
    yield "Each repository keeps its records, and its sessions in .git/lsp-recorder."
    yield "A repository with its own `init` is still recorded."


def setups() -> list[tuple[Adapter, Setup]]:
    files = UserFiles(_home())
    return [(adapter, _setup_for(adapter, files)) for adapter in agents.connected_in(_home())]


def launcher_problem() -> Problem | None:
    cause = launcher.problem(_home())
    return Problem(cause, COMMAND, "launcher") if cause else None


def _leave(workspace: Workspace) -> Iterator[str]:
    if not launcher.is_written(workspace.store.path):
        git_side.remove_copies(workspace)
        git_side.uninstall(workspace.repo)
        if workspace.store.waiting():
            yield f"{workspace.repo.root}: an agent's work is not committed. Commit it as it is."
    (workspace.store.path / layout.ENROLLED).unlink(missing_ok=True)


def _setup_for(adapter: Adapter, files: UserFiles) -> Setup:
    home, settings = _home(), user_settings()
    choices = table.choose(Trust(None), settings.servers)
    servers = agents.to_connect([each for each in choices if not each.server.builds_project])
    return Setup(None, agents.folder_of(adapter, home), home / "launcher", files, settings, servers)


def _settings_file() -> str:
    return layout.user_settings().replace(f"{Path.home()}/", "~/", 1)


def _home() -> Path:
    return Path(layout.user_state())
