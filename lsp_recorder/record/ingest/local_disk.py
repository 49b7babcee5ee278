"""The real file system, as the decoder sees it."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from lsp_recorder.capture import snapshots
from lsp_recorder.capture.spelling import real_path
from lsp_recorder.privacy.path_names import Namer
from lsp_recorder.record.ignored_texts import drop_ignored_on_disk
from lsp_recorder.wire.documents import OnDisk


def read_file(path: str) -> OnDisk | None:
    """A regular file within the size limit. Its date is read last, so it is never too early."""
    try:
        if os.path.isfile(path) and os.path.getsize(path) <= snapshots.MAX_SNAPSHOT_BYTES:
            return OnDisk(Path(path).read_bytes(), os.stat(path).st_ctime)
    except OSError:
        pass
    return None


@dataclass
class LocalDisk:
    home: str
    _kept: dict[tuple[str, bytes], str] = field(default_factory=dict)

    def resolve(self, path: str) -> str:
        return real_path(path)

    def read(self, path: str) -> OnDisk | None:
        return read_file(path) if path.startswith("/") else None

    def keep(self, path: str, content: bytes) -> str:
        if (path, content) not in self._kept:
            found = Namer(self.home).worktree(path)
            blob = snapshots.keep(found.store, content) if found else snapshots.blob_id(content)
            self._kept[path, content] = blob
        return self._kept[path, content]

    def forget(self) -> None:
        """Once the steps are written, the copies of ignored files have served."""
        drop_ignored_on_disk((path, blob) for (path, _), blob in self._kept.items())
        self._kept.clear()
