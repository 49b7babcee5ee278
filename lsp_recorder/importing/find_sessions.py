"""Which of the sessions that agents have saved were in this repository, and were not recorded."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from lsp_recorder.agents.adapter import Adapter
from lsp_recorder.agents.registry import ADAPTERS
from lsp_recorder.agents.transcript import Saved
from lsp_recorder.capture import layout
from lsp_recorder.capture.spelling import real_path
from lsp_recorder.git.notes import is_object_id
from lsp_recorder.git.repo import Repo
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.store.store import STAMPS, Store


@dataclass
class Found:
    adapter: Adapter
    saved: Saved
    root: str  # of the checkout that it began in, which may be gone by now
    origins: list[Saved] = field(default_factory=list)  # whose rows it may have copied, as a fork


@dataclass
class SessionSearch:
    sessions: list[Found] = field(default_factory=list)  # the oldest first
    recorded: list[Found] = field(default_factory=list)  # left out, since hooks recorded them
    unreadable: list[Path] = field(default_factory=list)


def find_sessions(workspace: Workspace) -> SessionSearch:
    repo, store = workspace.repo, workspace.store
    search, ours = SessionSearch(), []
    for adapter in ADAPTERS.values():
        for saved in adapter.saved_sessions():
            if saved.cwd is None:
                if any(adapter.may_be_from(saved.path, root) for root in repo.checkouts):
                    search.unreadable.append(saved.path)
            elif root := _checkout_of(repo, saved):
                ours.append(Found(adapter, saved, root))

    forgotten = store.forgotten()
    for found in _with_origins(ours, store):
        if was_recorded(store, found.saved.id):
            search.recorded.append(found)
        elif found.saved.id not in forgotten:
            search.sessions.append(found)
    return search


def _with_origins(sessions: list[Found], store: Store) -> list[Found]:
    """A fork begins at the same instant as its origin. What they share goes to one of them.

    That is the one that we knew first, so that nothing is recorded twice or comes back forgotten.
    """
    forgotten = store.forgotten()

    def precedence(found: Found) -> tuple[object, ...]:
        name = found.saved.id
        is_known = (
            name in forgotten or stamp_file(store, name).exists() or was_recorded(store, name)
        )
        return found.saved.began, fork_marker(store, name).exists(), not is_known, name

    ordered = sorted(sessions, key=precedence)
    began_together: dict[float, list[Saved]] = {}
    for found in ordered:
        together = began_together.setdefault(found.saved.began, [])
        found.origins = [other for other in together if other.path != found.saved.path]
        together.append(found.saved)
    return ordered


def find_session(workspace: Workspace, session: str) -> Found | None:
    """By its id, wherever it began: the repository may have been moved since."""
    for found in find_sessions(workspace).sessions:
        if found.saved.id == session:
            return found

    for adapter in ADAPTERS.values():
        for saved in adapter.saved_sessions():
            if saved.id == session:
                root = _checkout_of(workspace.repo, saved)
                if root is None and saved.cwd and not os.path.exists(saved.cwd):
                    root = saved.cwd
                return Found(adapter, saved, root or str(workspace.repo.root))
    return None


def stamp_file(store: Store, session: str) -> Path:
    """It holds the stamp of the transcript that was imported. It outlives the journals."""
    return store.path / STAMPS / layout.file_name(session)


def fork_marker(store: Store, session: str) -> Path:
    return stamp_file(store, session).with_suffix(".fork")


def was_recorded(store: Store, session: str) -> bool:
    """By the hooks, also if only its activity entries are left."""
    outlived = store.outlived(store.session(session).name)
    is_pruned = bool(outlived.last_active()) and not stamp_file(store, session).exists()
    return is_pruned or has_recorded_journal(store, session)


def has_recorded_journal(store: Store, session: str) -> bool:
    """Also true of an imported session that was then resumed with the hooks on."""
    folder = store.session(session)
    if any(folder.path.glob("watch.*")):
        return True
    return bool(folder.last_active()) and not stamp_file(store, session).exists()


def _checkout_of(repo: Repo, saved: Saved) -> str | None:
    if not saved.cwd or not os.path.isabs(saved.cwd) or not saved.cwd.isprintable():
        return None
    cwd = real_path(saved.cwd)
    is_gone = not os.path.exists(cwd)

    worktree = layout.find_worktree(cwd)
    if worktree and worktree.store == repo.worktree.store:
        was_a_worktree = is_gone and not _ever_tracked(repo, worktree.relative(cwd))
        return cwd if was_a_worktree else worktree.root

    is_ours = (
        is_gone
        and isinstance(saved.commit, str)
        and is_object_id(saved.commit)
        and repo.commit_id(saved.commit)
    )
    return cwd if is_ours else None


def _ever_tracked(repo: Repo, path: str) -> bool:
    return bool(repo.ask("--literal-pathspecs", "rev-list", "-1", "--branches", "--", path))
