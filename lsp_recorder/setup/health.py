"""Whether recording works here, judged from configuration alone."""

import os
import time
from collections import Counter
from dataclasses import replace

from lsp_recorder.agents.adapter import Adapter
from lsp_recorder.agents.registry import ADAPTERS
from lsp_recorder.agents.setup import Problem, Setup
from lsp_recorder.git.notes import DamagedRefError, Notes
from lsp_recorder.model.phrases import counted
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.setup import for_user, git_side, install, launcher
from lsp_recorder.store.error_log import log_path, logged

_RECENT_SECONDS = 7 * 86400
_INIT = "lsp-recorder init"


def problems(workspace: Workspace) -> list[Problem]:
    store = workspace.store.path
    if problem := _of_the_launcher(workspace):
        return [problem]
    found = []
    if store.exists() and not os.access(store, os.W_OK):
        found.append(Problem("the store cannot be written", f"chmod -R u+w {store}", "store"))
    try:
        Notes(workspace.repo)
    except DamagedRefError as error:
        found.append(Problem(error.cause, error.fix, "notes"))

    has_own = launcher.is_written(store)
    if has_own and (names := git_side.displaced(workspace.repo, workspace.settings)):
        cause = f"git hooks are missing or were displaced: {', '.join(names)}"
        found.append(Problem(cause, _INIT, "git hooks"))
    return found + _of_agents(install.setups(workspace), install.command_for(workspace))


def problems_for_user() -> list[Problem]:
    """Outside any repository."""
    problem = for_user.launcher_problem()
    return [problem] if problem else _of_agents(for_user.setups(), for_user.COMMAND)


def _of_the_launcher(workspace: Workspace) -> Problem | None:
    store = workspace.store.path
    if for_user.is_set_up() and not launcher.is_written(store):
        return for_user.why_left_out(workspace) or for_user.launcher_problem()
    cause = launcher.problem(store)
    return Problem(cause, _INIT, "launcher") if cause else None


def _of_agents(setups: list[tuple[Adapter, Setup]], fix: str) -> list[Problem]:
    if not setups and any(adapter.is_installed() for adapter in ADAPTERS.values()):
        return [Problem("no agent is connected", fix)]
    return [
        replace(problem, cause=f"{adapter.title}: {problem.cause}")
        for adapter, setup in setups
        for problem in adapter.problems(setup)
    ]


def recent_misses(workspace: Workspace) -> list[str]:
    since = time.time() - _RECENT_SECONDS
    causes = Counter(cause for when, cause in workspace.store.misses() if when > since)
    return [f"{cause} ({count}×)" if count > 1 else cause for cause, count in causes.most_common(5)]


def recent_failures(workspace: Workspace) -> str | None:
    """What the error log has from the last week, and where it is."""
    store, since = workspace.store.path, time.time() - _RECENT_SECONDS
    bugs, misread = (len(logged(store, kind, since)) for kind in ("bug", "misread"))
    told = []
    if bugs:
        told.append(f"{counted(bugs, 'failure')} of lsp-recorder itself")
    if misread:
        told.append(f"{counted(misread, 'event')} that it could not read")
    if not told:
        return None
    return f"{' and '.join(told)}. The tracebacks, for a bug report, are in {log_path(store)}"
