"""Reads any number of objects through one `git cat-file` process."""

import os
import subprocess
import weakref
from typing import NamedTuple

from lsp_recorder.git.repo import GitError, Repo

MAX_OBJECT_BYTES = 64 << 20


class Blob(NamedTuple):
    id: str
    content: bytes | None  # None if it is over the limit


class Objects:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._process: subprocess.Popen[bytes] | None = None

    def blob(self, name: str) -> Blob | None:
        """`name` is an object id or `COMMIT:PATH`."""
        if "\n" in name or "\0" in name:
            return None
        process = self._process = self._process or self._start()
        assert process.stdin and process.stdout
        process.stdin.write(os.fsencode(name) + b"\n")
        process.stdin.flush()
        header = process.stdout.readline().split()
        if not header:
            self._process = None
            raise GitError(f"git could not read {name}. Check the repository with `git fsck`.")
        if not header[-1].isdigit():
            return None
        size = int(header[2])
        content = None
        if size <= MAX_OBJECT_BYTES:
            content, size = process.stdout.read(size), 0
        while size:
            size -= len(process.stdout.read(min(size, MAX_OBJECT_BYTES))) or size
        process.stdout.read(1)
        return Blob(header[0].decode(), content) if header[1] == b"blob" else None

    def _start(self) -> subprocess.Popen[bytes]:
        process = subprocess.Popen(
            self._repo.command("cat-file", "--batch"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=self._repo.environment(),
        )
        weakref.finalize(self, process.__exit__, None, None, None)
        return process
