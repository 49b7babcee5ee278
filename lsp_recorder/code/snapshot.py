"""A commit's files, read from git when they are asked for."""

import hashlib
import os
from functools import cache

from lsp_recorder.git.partial_clone import fetch_files_of
from lsp_recorder.git.tree import files_of
from lsp_recorder.languages.module import Module
from lsp_recorder.languages.registry import language_of
from lsp_recorder.model.places import is_safe_path
from lsp_recorder.record.workspace import Workspace


class Snapshot:
    def __init__(self, workspace: Workspace, commit: str | None) -> None:
        """With no commit, it is the empty tree before the first one."""
        self.commit = commit
        self._texts = workspace.texts
        if commit:
            fetch_files_of(workspace.repo, commit)
        files = files_of(workspace.repo, commit)
        self.id = hashlib.sha256(os.fsencode(repr(files))).hexdigest()[:32]

        self.all_files: dict[str, str] = {}  # to their blobs
        for path, file in files.items():
            if not file.is_link and is_safe_path(path):
                self.all_files[path] = file.blob
        self._content = cache(self._texts.content)
        self._module = cache(self._parse)

    def content(self, path: str) -> bytes:
        blob = self.all_files.get(path)
        return (self._content(blob) or b"") if blob else b""

    def module(self, path: str) -> Module | None:
        return self._module(path) if path in self.all_files else None

    def _parse(self, path: str) -> Module | None:
        return language_of(path).parse(path, self.content(path))
