"""Which of the sessions that agents have saved were in this repository, and were not recorded."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from lsp_recorder.agents.adapter import Adapter
from lsp_recorder.agents.registry import ADAPTERS
from lsp_recorder.agents.transcript import Saved
from lsp_recorder.capture import layout
from lsp_recorder.capture.spelling import real_path
from lsp_recorder.git.notes import is_object_id
from lsp_recorder.git.repo import Repo
from lsp_recorder.importing.written_places import checkouts_written, may_name
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.store.store import STAMPS, Store


@dataclass
class Found:
    adapter: Adapter
    saved: Saved
    root: str  # of the checkout that it began in, which may be gone by now
    origins: list[Saved] = field(default_factory=list)  # whose rows it may have copied, as a fork
    is_visitor: bool = False  # it began somewhere else, and `root` is the checkout that it changed
    until: float | None = None  # from then on, the hooks have recorded it


@dataclass
class SessionSearch:
    sessions: list[Found] = field(default_factory=list)  # the oldest first
    recorded: list[Found] = field(default_factory=list)  # left out, since hooks recorded them
    unreadable: list[Path] = field(default_factory=list)


def find_sessions(workspace: Workspace, visitors_since: float = 0) -> SessionSearch:
    """A session that began elsewhere must be read to be found, so a caller can limit those."""
    repo, store = workspace.repo, workspace.store
    search, ours = SessionSearch(), []
    for adapter in ADAPTERS.values():
        for saved in adapter.saved_sessions():
            if saved.cwd is None:
                if any(adapter.may_be_from(saved.path, root) for root in repo.checkouts):
                    search.unreadable.append(saved.path)
            elif root := _checkout_of(repo, saved):
                ours.append(Found(adapter, saved, root))
            elif saved.began >= visitors_since and (visitor := _visitor(adapter, saved, repo)):
                ours.append(visitor)

    forgotten = store.forgotten()
    for found in _with_origins(ours, store):
        if was_recorded(store, found.saved.id):
            search.recorded.append(found)
            if until := _resumed_at(found, workspace):
                search.sessions.append(replace(found, until=until))
        elif found.saved.id not in forgotten:
            search.sessions.append(found)
    return search


def _visitor(adapter: Adapter, saved: Saved, repo: Repo) -> Found | None:
    for _, worktree in checkouts_written(adapter, saved) if may_name(saved, repo) else ():
        if worktree.store == repo.worktree.store:
            return Found(adapter, saved, worktree.root, is_visitor=True)
    return None


def _resumed_at(found: Found, workspace: Workspace) -> float | None:
    """When the hooks first heard of a session that had changed files here before."""
    heard = workspace.store.session(found.saved.id).state().started
    if heard is None or found.saved.began >= heard - 1 or found.origins:
        return None
    written = checkouts_written(found.adapter, found.saved)
    own = (time for time, worktree in written if worktree.store == workspace.repo.worktree.store)
    return heard if any(time < heard - found.adapter.time_step for time in own) else None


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
                return Found(adapter, saved, _stand_in_for_root(workspace.repo, saved))
    return None


def _stand_in_for_root(repo: Repo, saved: Saved) -> str:
    """The user says that it is ours, so the checkout that it began in is taken for this one."""
    if not saved.cwd or repo.root.is_relative_to(saved.cwd):
        return str(repo.root)
    worktree = layout.find_worktree(saved.cwd) if os.path.exists(saved.cwd) else None
    return _checkout_of(repo, saved) or (worktree.root if worktree else saved.cwd)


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
