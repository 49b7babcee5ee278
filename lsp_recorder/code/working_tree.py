"""The working tree's files as they are now. A second look reads only those that changed."""

import os
import stat
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

from lsp_recorder.capture import layout
from lsp_recorder.capture.snapshots import MAX_SNAPSHOT_BYTES
from lsp_recorder.git.repo import Repo

_CLOCK_STEP_NS = 2 * 10**9  # within which a second write can leave a file's times as they were


@dataclass
class DiskFiles:
    paths: list[str] = field(default_factory=list)  # all that git does not ignore
    texts: dict[str, bytes] = field(default_factory=dict)  # of those that were wanted
    links: dict[str, str] = field(default_factory=dict)
    unread: set[str] = field(default_factory=set)  # too large, or not ours to read


class WorkingTree:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._known: dict[str, tuple[object, bytes]] = {}

    def listing(self) -> str:
        return self._repo.run("ls-files", "-z", "--cached", "--others", "--exclude-standard")

    def read(self, listing: str, is_wanted: Callable[[str], bool]) -> DiskFiles:
        disk = DiskFiles()
        root = self._repo.worktree.root
        is_real = cache(lambda folder: os.path.realpath(folder) == folder)
        for path in dict.fromkeys(listing.split("\0")[:-1]):
            file = f"{root}/{path}"
            try:
                status = os.lstat(file)
                if not is_real(file.rpartition("/")[0]):
                    continue  # a link has taken its folder's place
                if stat.S_ISLNK(status.st_mode):
                    disk.links[path] = os.readlink(file)
            except OSError:
                continue
            if stat.S_ISREG(status.st_mode):
                disk.paths.append(path)
                if is_wanted(path):
                    self._add_text(disk, path, file, status)
        return disk

    def _add_text(self, disk: DiskFiles, path: str, file: str, status: os.stat_result) -> None:
        stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        known_stamp, known_text = self._known.get(path, (None, b""))
        if stamp == known_stamp:
            disk.texts[path] = known_text
            return

        is_settled = time.time_ns() - status.st_ctime_ns > _CLOCK_STEP_NS
        text = layout.read_bytes(file) if status.st_size <= MAX_SNAPSHOT_BYTES else None
        if text is None:
            disk.unread.add(path)
        else:
            disk.texts[path] = text
            self._known[path] = (stamp if is_settled else None, text)
