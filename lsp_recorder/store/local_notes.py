"""The lines of notes that must not leave: one file in the store for each ref and commit.

They are no git objects, and no ref leads to them. So no push can send them, and an older
lsp-recorder does not find them.
"""

import os

from lsp_recorder.capture import layout


class LocalNotes:
    def __init__(self, store: str) -> None:
        self._store = store

    def read(self, ref: str, commit: str) -> bytes:
        return layout.read_bytes(f"{self._folder(ref)}/{commit}") or b""

    def write(self, ref: str, commit: str, content: bytes) -> bool:
        """Empty content removes the file. Gives whether anything changed."""
        if content == self.read(ref, commit):
            return False
        path = f"{self._folder(ref)}/{commit}"
        if content:
            layout.write_whole(path, content)
        else:
            layout.remove(path)
        return True

    def commits(self, ref: str) -> list[str]:
        return layout.names_in(self._folder(ref))

    def stamps(self, ref: str) -> dict[str, str]:
        """By commit, a text that differs after each write."""
        stamps = {}
        for commit in self.commits(ref):
            status = os.stat(f"{self._folder(ref)}/{commit}")
            stamps[commit] = f"{status.st_mtime_ns}:{status.st_ino}"
        return stamps

    def _folder(self, ref: str) -> str:
        return f"{self._store}/{layout.LOCAL_NOTES}/{ref.rpartition('/')[2]}"
