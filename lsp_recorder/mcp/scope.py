"""What a tool's `path` stands for: a worktree, and a folder, file or line in it."""

import os
import re
from dataclasses import dataclass

from lsp_recorder.capture import layout
from lsp_recorder.capture.spelling import real_path
from lsp_recorder.git.repo import Repo
from lsp_recorder.model.base import RecorderError


@dataclass
class Scope:
    repo: Repo
    given: str = ""
    path: str = ""  # empty for the whole worktree
    line: int | None = None

    def holds(self, path: str) -> bool:
        return self.path in ("", path) or path.startswith(f"{self.path}/")


def scope_of(home: Repo, given: str) -> Scope:
    """A relative path starts at the root. An absolute one may be in another of its worktrees."""
    if not given:
        return Scope(home)
    file, line = given, None
    if found := re.fullmatch(r"(.+?):([0-9]{1,9})(?:[:-][0-9]+)?", given, re.S):
        file, line = found[1], int(found[2])

    real = real_path(home.root / file.replace("\0", ""))
    worktree = layout.find_worktree(real)
    if worktree is None or worktree.store != home.worktree.store:
        raise RecorderError(f"{given} is outside this repository, or in a submodule.")
    if not os.path.exists(real):
        raise RecorderError(f"There is no {file}. A path starts at the repository's root.")
    return Scope(Repo(worktree), given, worktree.relative(real), line)
