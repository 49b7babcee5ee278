"""Decides how much of the working tree one hook reads, and what of it is copied to the store."""

import os
import stat

from lsp_recorder.capture import layout, programs, snapshots

UNKNOWN = "?"  # in place of a blob id; None means that the file did not exist

MAX_FILE_BYTES = 64 << 20
MAX_FILES = 50_000
MAX_BYTES = 256 << 20
_MAX_UNTOUCHED_FILE = 256 << 10
_MAX_UNTOUCHED_BYTES = 2 << 20
_DISK_BLOCK = 4096  # the least that a file costs

_GROWTH_UNIT = 256 << 10
_UNITS_BETWEEN_PRUNES = 40


class FileReader:
    def __init__(self, store: str) -> None:
        self.in_git: set[str | None] = set()  # blobs that need no copy
        self.has_overflowed = False
        self._store = store
        self._files = self._bytes = self._untouched_bytes = self._copied_bytes = 0

    def read(self, path: str, status: os.stat_result) -> str:
        """The blob id of a file that a call names or may have written."""
        if stat.S_ISLNK(status.st_mode):
            return self._keep(os.fsencode(os.readlink(path)))
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_FILE_BYTES:
            return UNKNOWN

        self._files += 1
        self._bytes += status.st_size
        if self._files > MAX_FILES or self._bytes > MAX_BYTES:
            self.has_overflowed = True
            return UNKNOWN
        content = layout.read_bytes(path)
        return UNKNOWN if content is None else self._keep(content)

    def read_untouched(self, path: str, status: os.stat_result) -> str:
        """A person's uncommitted file, if it is small.

        Should a script change it later, only its text tells the person's lines from the agent's.
        """
        if status.st_size > _MAX_UNTOUCHED_FILE or self._untouched_bytes > _MAX_UNTOUCHED_BYTES:
            return UNKNOWN
        self._untouched_bytes += max(status.st_size, _DISK_BLOCK)
        return self.read(path, status)

    def count_growth(self) -> None:
        """A long turn can fill the store, so every 10 MB bring the daily pruning forward."""
        if self._copied_bytes < _GROWTH_UNIT:
            return
        counter = f"{self._store}/growth"
        layout.append(counter, b"." * (self._copied_bytes // _GROWTH_UNIT))
        if len(layout.read_text(counter)) >= _UNITS_BETWEEN_PRUNES:
            layout.remove(counter)
            layout.remove(f"{self._store}/pruned")
            programs.start_work("rest", self._store)

    def _keep(self, content: bytes) -> str:
        blob = snapshots.blob_id(content)
        if blob not in self.in_git and snapshots.save(self._store, blob, content):
            self._copied_bytes += max(len(content), _DISK_BLOCK)
        return blob
