"""Finds a path's repository and its store without starting git, and writes files there."""

import os
import time

from lsp_recorder.capture.spelling import real_path

STORE_NAME = "lsp-recorder"
LOCAL_NOTES = "local"  # a folder of the store
SHARED = "shared"  # a file of a store in which `sync` has run
EVERYWHERE = "everywhere"  # a file of the user's own folder, once it has the global set-up
ENROLLED = "enrolled"  # a file of a store that the user's global set-up records in
TASK_FILE = "lsp-recorder-task"  # in the git dir of a task's worktree


class Worktree:
    """One checkout of a repository. `name` is empty for the main one and survives a move."""

    __slots__ = ("git_dir", "name", "root", "store")

    def __init__(self, root: str, git_dir: str) -> None:
        self.root = root
        self.git_dir = git_dir
        shared = read_text(f"{git_dir}/commondir").strip()
        self.name = os.path.basename(git_dir) if shared else ""
        self.store = f"{os.path.normpath(os.path.join(git_dir, shared))}/{STORE_NAME}"

    def is_recorded(self) -> bool:
        return is_recorded(self.store)

    def is_home(self) -> bool:
        """A repository of dotfiles holds every folder that has none of its own."""
        return self.root == real_path(os.path.expanduser("~"))

    def relative(self, real_path: str) -> str:
        return real_path[len(self.root) :].lstrip("/")


def is_recorded(store: str) -> bool:
    return os.path.exists(f"{store}/launcher") or os.path.exists(f"{store}/{ENROLLED}")


def find_worktree(path: str) -> Worktree | None:
    """The innermost checkout that holds `path`, which need not exist."""
    try:
        folder = real_path(path)
    except (OSError, ValueError):  # the working directory is gone, or the name has a NUL
        return None
    while not folder.endswith("/.git"):
        marker = os.path.join(folder, ".git")
        if os.path.exists(f"{marker}/HEAD"):
            return Worktree(folder, real_path(marker))
        if (pointer := read_text(marker)).startswith("gitdir:"):
            git_dir = real_path(os.path.join(folder, pointer[7:].strip()))
            return Worktree(folder, git_dir) if os.path.isdir(git_dir) else None
        if folder == "/":
            break
        folder = os.path.dirname(folder)
    return None


def read_bytes(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except (OSError, ValueError):
        return None


def read_text(path: str) -> str:
    return os.fsdecode(read_bytes(path) or b"")


def names_in(folder: str) -> list[str]:
    """The finished entries of a folder, in order. Unfinished ones start with a dot."""
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except OSError:
        return []


def make_folder(path: str) -> None:
    """Create a folder and its parents, each private to the user."""
    if not os.path.isdir(path):
        if path.endswith("/.git"):
            raise FileNotFoundError(f"the repository is gone: {path}")
        make_folder(os.path.dirname(path))
        os.makedirs(path, 0o700, exist_ok=True)


def open_private(path: str, flags: int) -> int:
    make_folder(os.path.dirname(path))
    return os.open(path, flags | os.O_CREAT, 0o600)


def write_whole(path: str, *parts: bytes) -> None:
    """Write a file that readers see complete or not at all."""
    folder, name = os.path.split(path)
    draft = f"{folder}/.{name}.{os.getpid()}"
    try:
        with open(draft, "wb", opener=open_private) as file:
            file.writelines(parts)
        os.replace(draft, path)
    except OSError:
        remove(draft)
        raise


def append(path: str, data: bytes) -> None:
    with open(path, "ab", opener=open_private) as file:
        file.write(data)


def remove(path: str) -> None:
    try:
        os.unlink(path)
    except FileNotFoundError:
        pass


def file_name(identifier: str) -> str:
    """An id from outside, made safe as one file name."""
    return "".join(c if c.isalnum() or c in "-_" else f"%{ord(c):x}" for c in identifier)[:150]


def user_state() -> str:
    base = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    return f"{base}/{STORE_NAME}"


def is_user_folder(home: str | None) -> bool:
    return home is not None and os.path.exists(f"{home}/{EVERYWHERE}")


def user_config() -> str:
    return os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")


def user_settings() -> str:
    return f"{user_config()}/{STORE_NAME}/settings.toml"


def may_be_on(store: str, *keys: str) -> bool:
    """A rough look at a switch, to spare everyone else the worker. A team's file cannot opt in."""
    text = "\n".join(map(read_text, (f"{store}/settings.toml", user_settings())))
    rows = (row.partition("#")[0] for row in text.split("\n"))
    return any(key in row and ("true" in row or "remind" in row) for row in rows for key in keys)


def note_miss(store: str | None, cause: str) -> None:
    """Leave word for `status` that something was not recorded, wherever there is room."""
    if not store:
        return
    line = os.fsencode(f"{time.time():.3f} {cause[:300]}".replace("\n", " ") + "\n")
    for path in miss_logs(store):
        try:
            append(path, line)
            break
        except OSError:
            continue


def miss_logs(store: str) -> list[str]:
    return [f"{store}/missed.log", f"{user_state()}/missed/{file_name(store[-40:])}.log"]
