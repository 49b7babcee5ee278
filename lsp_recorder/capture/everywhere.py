"""The global set-up: which repositories it records, each from the first event that touches it.

Its launcher lies in the user's own folder, where a repository's lies in its store.
"""

import os
import time

from lsp_recorder.capture import layout, programs, register
from lsp_recorder.capture.exclusions import covers, has_exclusions, is_excluded
from lsp_recorder.capture.named_paths import folders_printed
from lsp_recorder.capture.spelling import real_path

OFF = "off"  # a file of a store, left by `uninstall`

# Why a repository is left out
EXCLUDED, UNINSTALLED, HOME, FOREIGN, RUNS_PROGRAMS = range(1, 6)

_SYSTEM_FOLDERS = ("/opt/", "/usr/", "/etc", "/home/linuxbrew/")
_CLAIM_SECONDS = 60
_NAMES_A_PROGRAM = ("core.fsmonitor", ".clean", ".process")
_HARMLESS = ("true", "false", "git-lfs clean -- %f", "git-lfs filter-process", '"git-crypt" clean')


def refusal(worktree: layout.Worktree, user_folder: str) -> int | None:
    store = worktree.store
    if is_excluded(worktree, user_folder):
        return EXCLUDED
    if _is_vouched_for(store):
        return None
    if _was_uninstalled(store):
        return UNINSTALLED
    if worktree.is_home():
        return HOME
    if _is_foreign(store):
        return FOREIGN
    return RUNS_PROGRAMS if _runs_programs(worktree) else None


def is_trusted(worktree: layout.Worktree) -> bool:
    """Whether we may work on its store unasked."""
    store = worktree.store
    return _is_vouched_for(store) or not (_is_foreign(store) or _runs_programs(worktree))


def admit(worktree: layout.Worktree, user_folder: str) -> bool:
    reason = refusal(worktree, user_folder)
    if reason is None:
        enrol(worktree.store, user_folder)
    elif reason == EXCLUDED and not worktree.name:
        layout.remove(f"{worktree.store}/{layout.ENROLLED}")
    return reason is None


def enrol(store: str, user_folder: str) -> None:
    """A store that was moved is registered again."""
    marker = f"{store}/{layout.ENROLLED}"
    if not _is_enrolled(store):
        layout.make_folder(store)
        if not os.path.exists(f"{store}/launcher"):
            layout.remove(f"{store}/neighbours")
    elif layout.read_text(marker).partition(" ")[2] == store:
        return
    register.add(user_folder, store)
    layout.write_whole(marker, os.fsencode(f"{_proof(store)} {store}"))


def is_a_tools_copy(worktree: layout.Worktree, cwd: str) -> bool:
    """Packages are cloned to places such as ~/.cargo and /opt/homebrew, and are only used there."""
    places = (os.path.expanduser("~/."), *_SYSTEM_FOLDERS)
    if not worktree.root.startswith(places) or worktree.is_recorded():
        return False
    cwd = real_path(cwd)
    is_above = worktree.root.startswith(f"{cwd}/") and f"{cwd}/".startswith(places)
    return not is_above and not f"{cwd}/".startswith(f"{worktree.root}/")


def reaches_beyond(paths: list[str], cwd: str, store: str, output: str = "") -> bool:
    """Whether a call is about another repository than this store's, or an excluded folder.

    From above, a search shows an excluded folder without naming it.
    """
    user_folder = layout.user_state()
    printed = folders_printed(output, cwd) if output and has_exclusions(user_folder) else []
    for folder in map(real_path, printed):
        worktree = layout.find_worktree(folder)
        if covers(worktree.root if worktree and not worktree.is_home() else folder, user_folder):
            return True

    for path in paths:
        worktree = layout.find_worktree(path)
        if worktree is None or (worktree.store != store and worktree.is_home()):
            if covers(real_path(path), user_folder):
                return True
        elif worktree.store != store and not is_a_tools_copy(worktree, cwd):
            return True
    return False


def claim_proxies(user_folder: str, pid: str, store: str) -> None:
    """Tell the proxies of an agent's process where to spool. They may have started anywhere.

    One that spools already stays where it is, as after /clear. So the store must look there too.
    """
    path = f"{user_folder}/clients/{layout.file_name(pid)}"
    claimed = layout.read_text(path).split("\0")[:-1]
    if claimed[-1:] == [store]:
        os.utime(path)
        return
    layout.append(path, os.fsencode(f"{store}\0"))
    for earlier in set(claimed) - {store}:
        layout.append(f"{store}/neighbours", os.fsencode(f"{earlier}\0"))


def store_for_proxy(user_folder: str, pid: int) -> str | None:
    """An older claim may be of another process that had the same pid."""
    path = f"{user_folder}/clients/{pid}"
    claimed = layout.read_text(path).split("\0")[:-1]
    is_fresh = claimed and time.time() - os.stat(path).st_mtime < _CLAIM_SECONDS
    return claimed[-1] if is_fresh and layout.is_recorded(claimed[-1]) else None


def _proof(store: str) -> str:
    """A store keeps its inode when it is moved, and one that came in an archive cannot know it."""
    return str(os.lstat(store).st_ino)


def _is_enrolled(store: str) -> bool:
    marker = layout.read_text(f"{store}/{layout.ENROLLED}")
    return bool(marker) and marker.partition(" ")[0] == _proof(store)


def _is_vouched_for(store: str) -> bool:
    return _is_enrolled(store) or store in layout.read_text(f"{store}/launcher")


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
