"""Whether recording works here, judged from configuration alone."""

import os
import time
from collections import Counter

from lsp_recorder.agents.registry import ADAPTERS
from lsp_recorder.agents.setup import Problem
from lsp_recorder.agents.user_files import UserFiles
from lsp_recorder.git.notes import DamagedRefError, Notes
from lsp_recorder.model.phrases import counted
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.setup import git_side, install, launcher
from lsp_recorder.store.error_log import log_path, logged

_RECENT_SECONDS = 7 * 86400


def problems(workspace: Workspace) -> list[Problem]:
    store = workspace.store.path
    if cause := launcher.problem(store):
        return [Problem(cause, link="launcher")]
    found = []
    if not os.access(store, os.W_OK):
        found.append(Problem("the store cannot be written", f"chmod -R u+w {store}", "store"))
    try:
        Notes(workspace.repo)
    except DamagedRefError as error:
        found.append(Problem(error.cause, error.fix, "notes"))
    if names := git_side.displaced(workspace.repo, workspace.settings):
        found.append(
            Problem(
                f"git hooks are missing or were displaced: {', '.join(names)}", link="git hooks"
            )
        )
    if not install.connected(workspace) and any(a.is_installed() for a in ADAPTERS.values()):
        found.append(Problem("no agent is connected"))
    for adapter in install.connected(workspace):
        setup = install.setup_for(workspace, adapter, UserFiles(store))
        found += [
            Problem(f"{adapter.title}: {p.cause}", p.fix, p.link) for p in adapter.problems(setup)
        ]
    return found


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
