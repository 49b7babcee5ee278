"""What one session last saw of one worktree, and which files have changed since."""

import marshal
import os
import sys
import time

from lsp_recorder.capture import layout, locking
from lsp_recorder.capture.file_reader import UNKNOWN, FileReader

MAX_LISTED = 2000  # files that differ from HEAD, for telling which state a check ran on
_LOCK_SECONDS = 1
_SAME_CLOCK = 0.25  # seconds

# How a change relates to HEAD.
DIRTY, CLEAN, COMMITTED = "dirty", "clean", "committed"

_STATUS = ("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames")


def file_clock() -> float:
    """Now, by the coarse clock that Linux stamps local files with. It lags by a tick."""
    return time.clock_gettime(5) if sys.platform == "linux" else time.time()


class Watch:
    """Use it as a context manager: parallel calls take turns, and the new state is saved."""

    def __init__(self, worktree: layout.Worktree, session: str) -> None:
        self._worktree = worktree
        self._path = f"{worktree.store}/sessions/{layout.file_name(session)}/watch.{worktree.name}"
        self._head: str | None = None
        self._known: dict[str, tuple[tuple[int, ...] | None, str | None]] = {}
        self._dirty: dict[str, str | None] | None = None
        self._files: dict[str, str | None] = {}
        self._removed: dict[str, dict[str | None, float]] = {}  # times, by file name and blob
        self._reader = FileReader(worktree.store)
        self._changes: list[tuple[str, str | None, str | None, float, str, float]] = []
        self._commits: list[tuple[str, float, str | None]] = []

    def __enter__(self) -> "Watch":
        """Without its turn it goes ahead all the same. A change may then be reported twice."""
        self._lock = layout.open_private(f"{self._path}.lock", os.O_WRONLY)
        locking.wait_once(self._lock, f"{self._path}.lock", _LOCK_SECONDS)
        self._read_clock()

        self._began = self.file_time
        self._is_new = False
        try:
            saved = layout.read_bytes(self._path) or b""
            self._head, self._known, self._began = marshal.loads(saved)
        except (EOFError, ValueError, TypeError):
            self._is_new = True
        self._first_head = self._head
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        has_news = self._is_new or self._changes or self._head != self._first_head
        try:
            if has_news and not failure:
                layout.write_whole(
                    self._path, marshal.dumps((self._head, self._known, self._began))
                )
            if self._commits:
                layout.append(f"{os.path.dirname(self._path)}/committed", b"")
        finally:
            os.close(self._lock)
        self._reader.count_growth()

    def _read_clock(self) -> None:
        """A network or container mount stamps files by a clock of its own, so stamp one."""
        os.utime(self._lock)
        self.file_time = os.fstat(self._lock).st_ctime
        lag = time.time() - self.file_time
        self._lag = lag if abs(lag) > _SAME_CLOCK else 0

    def findings(self) -> dict[str, object]:
        rebasing = f"{self._worktree.git_dir}/rebase-merge"  # its commits may yet be abandoned
        return {
            "root": self._worktree.root,
            "worktree": self._worktree.name,
            "head": self._head,
            "files": self._files,
            "changes": self._changes,
            "commits": [] if os.path.isdir(rebasing) else self._commits,
            "dirty": self._dirty,
            "overflow": self._reader.has_overflowed,
        }

    def look(self, path: str) -> None:
        """Take note of one file that a call names."""
        if path in self._known and self._known[path][1] == UNKNOWN:
            del self._known[path]  # a scan passed over it
        self._compare(path, UNKNOWN, DIRTY)
        self._files[path] = self._known[path][1]

    def scan(self, after_command: bool) -> None:
        """Take note of every change in the worktree, with one `git status`."""
        from lsp_recorder.capture.programs import git

        listing = git(self._worktree.root, *_STATUS, "-uall", "--ignore-submodules=all")
        head, dirty = _parse_status(listing)
        is_born = head != "(initial)"
        if is_born and head != self._head and (self._head or after_command):
            self._scan_commits()
        self._head = head

        self._reader.in_git.update(dirty.values())
        touched_since = self._began if after_command else float("inf")
        for path in self._known.keys() - dirty.keys():
            self._compare(path, UNKNOWN, CLEAN, touched_since)
        for path in sorted(dirty, key=lambda path: dirty[path] is None):  # new files last
            self._compare(path, dirty[path], DIRTY, touched_since)
        if len(dirty) <= MAX_LISTED:
            self._dirty = {path: self._known[path][1] for path in dirty}

    def _scan_commits(self) -> None:
        """A command that edits and commits leaves nothing for `git status` to show."""
        from lsp_recorder.capture.programs import git

        root = self._worktree.root
        log = git(root, "log", "-g", "-50", "--date=unix", "--format=%H %gd %gs", "HEAD")
        entries = log.split("\n")
        for index, entry in enumerate(entries[: -1 if self._head else bool(log)]):
            commit, selector, action = f"{entry} ".split(" ", 2)
            if commit == self._head:
                break
            if action.startswith("commit"):
                when = float(selector.partition("{")[2].rstrip("}"))
                amends = action.startswith("commit (amend)")
                self._commits.insert(
                    0, (commit, when, entries[index + 1].split(" ")[0] if amends else None)
                )
        for commit, _, _ in self._commits:
            fields = git(root, "diff-tree", "-r", "-z", "--root", commit).split("\0")[1:]
            for modes_and_blobs, path in zip(fields[::2], fields[1::2], strict=False):
                self._compare(path, unless_null(modes_and_blobs.split(" ")[2]), COMMITTED)

    def _compare(
        self, path: str, first: str | None, relation: str, touched_since: float = 0
    ) -> None:
        """A file that last changed before `touched_since` is none of the agent's doing."""
        full = f"{self._worktree.root}/{path}"
        try:
            status = os.lstat(full)
        except OSError:
            status = None
        mark = status and (status.st_ctime_ns, status.st_size, status.st_ino)
        old_mark, before = self._known.get(path, ((), first))
        if mark == old_mark:
            return

        stamp = status.st_ctime if status else _removal_time(full)
        name = os.path.basename(path)
        if status is None:
            after = None
            self._removed.setdefault(name, {})[before] = stamp
        elif before is None and name in self._removed:
            # A file whose folder was moved keeps its own time. It came when the old one went.
            after = self._reader.read(full, status)
            stamp = max(stamp, self._removed[name].get(after, 0))
        elif stamp < touched_since:
            after = self._reader.read_untouched(full, status)
        else:
            after = self._reader.read(full, status)
        self._known[path] = (mark, after)
        self._changes.append((path, before, after, stamp + self._lag, relation, stamp))


def watched_texts(path: str) -> list[tuple[str, str | None]]:
    """The files in a saved watch, each with its blob."""
    try:
        known = marshal.loads(layout.read_bytes(path) or b"")[1]
    except (EOFError, ValueError, TypeError):
        return []
    return [(name, blob) for name, (_, blob) in known.items()]


def _parse_status(listing: str) -> tuple[str, dict[str, str | None]]:
    """HEAD, and each changed or untracked path with its blob in HEAD."""
    head = ""
    dirty: dict[str, str | None] = {}
    for entry in listing.split("\0"):
        if entry.startswith("# branch.oid "):
            head = entry[13:]
        elif entry.startswith("1 "):
            fields = entry.split(" ", 8)
            dirty[fields[8]] = unless_null(fields[6])
        elif entry.startswith("u "):
            fields = entry.split(" ", 10)
            dirty[fields[10]] = unless_null(fields[8])
        elif entry.startswith("? ") and not entry.endswith("/"):
            dirty.setdefault(entry[2:], None)
    return head, dirty


def unless_null(object_id: str) -> str | None:
    """Git writes zeros for a file that is not there."""
    return object_id if object_id.strip("0") else None


def _removal_time(path: str) -> float:
    """The last change to the nearest folder that is left."""
    while not os.path.isdir(path):
        path = os.path.dirname(path)
    return os.stat(path).st_ctime
