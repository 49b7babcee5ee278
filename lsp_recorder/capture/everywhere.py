"""The global set-up: which repositories it records, each from the first event that touches it.

Its launcher lies in the user's own folder, where a repository's lies in its store.
"""

import os
import time

from lsp_recorder.capture import layout, programs
from lsp_recorder.capture.exclusions import is_excluded

REGISTER = "repositories"  # a file of the user's folder, with every store that was enrolled
OFF = "off"  # a file of a store, left by `uninstall`

# Why a repository is left out
EXCLUDED, UNINSTALLED, HOME, FOREIGN, RUNS_PROGRAMS = range(1, 6)

_CLAIM_SECONDS = 60
_NAMES_A_PROGRAM = ("core.fsmonitor", ".clean", ".process")
_HARMLESS = ("true", "false", "git-lfs clean -- %f", "git-lfs filter-process", '"git-crypt" clean')


def refusal(worktree: layout.Worktree, user_folder: str) -> int | None:
    store = worktree.store
    if is_excluded(worktree, user_folder):
        return EXCLUDED
    if _is_enrolled(store) or store in layout.read_text(f"{store}/launcher"):
        return None
    if _was_uninstalled(store):
        return UNINSTALLED
    if worktree.is_home():
        return HOME
    if _is_foreign(store):
        return FOREIGN
    return RUNS_PROGRAMS if _runs_programs(worktree) else None


def enrol(store: str, user_folder: str) -> None:
    if not _is_enrolled(store):
        layout.make_folder(store)
        if not os.path.exists(f"{store}/launcher"):
            layout.remove(f"{store}/neighbours")
        layout.append(f"{user_folder}/{REGISTER}", os.fsencode(f"{store}\0"))
        layout.write_whole(f"{store}/{layout.ENROLLED}", _proof(store))


def enrolled_stores(user_folder: str) -> list[str]:
    listed = dict.fromkeys(layout.read_text(f"{user_folder}/{REGISTER}").split("\0"))
    return [store for store in listed if store and os.path.isdir(store)]


def claim_proxies(user_folder: str, pid: str, store: str) -> None:
    """Tell the proxies of an agent's process where to spool. They may have started anywhere."""
    path = f"{user_folder}/clients/{layout.file_name(pid)}"
    if layout.read_text(path) == store:
        os.utime(path)
    else:
        layout.write_whole(path, os.fsencode(store))


def store_for_proxy(user_folder: str, pid: int) -> str | None:
    """An older claim may be of another process that had the same pid."""
    path = f"{user_folder}/clients/{pid}"
    store = layout.read_text(path)
    is_fresh = store and time.time() - os.stat(path).st_mtime < _CLAIM_SECONDS
    return store if is_fresh and layout.is_recorded(store) else None


def _proof(store: str) -> bytes:
    """A store keeps its inode when it is moved, and one that came in an archive cannot know it."""
    return b"%d" % os.lstat(store).st_ino


def _is_enrolled(store: str) -> bool:
    marker = layout.read_bytes(f"{store}/{layout.ENROLLED}")
    return marker is not None and marker == _proof(store)


def _was_uninstalled(store: str) -> bool:
    """Releases before the global set-up left only their empty folder for agents."""
    was_set_up = os.path.isdir(f"{store}/agents") and not os.path.exists(f"{store}/launcher")
    return was_set_up or os.path.exists(f"{store}/{OFF}")


def _is_foreign(store: str) -> bool:
    """Settings can name a program, and a spool holds a checkpoint that we would load."""
    has_settings = os.path.lexists(f"{store}/settings.toml")
    return os.path.islink(store) or has_settings or bool(layout.names_in(f"{store}/spool"))


def _runs_programs(worktree: layout.Worktree) -> bool:
    """Whether the repository's own git settings would make our `git status` run one."""
    fields = programs.git(worktree.root, "config", "-z", "--list", "--show-scope").split("\0")
    for scope, entry in zip(fields[::2], fields[1::2], strict=False):
        key, _, value = entry.partition("\n")
        is_its_own = scope in ("local", "worktree")
        if is_its_own and key.endswith(_NAMES_A_PROGRAM) and value not in _HARMLESS:
            return True
    return False
