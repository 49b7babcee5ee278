"""Tells what the user has installed from what a branch has brought into the working tree.

Checking out a branch overwrites ignored files, so `.venv` and `node_modules` can hold its code.
Such a folder is trusted as a whole or not at all: one tracked file in it can be loaded by any
program there.
"""

import os
import shutil
from pathlib import Path

from lsp_recorder.capture import layout
from lsp_recorder.git.repo import Repo


class Trust:
    def __init__(self, repo: Repo | None, own_installs: bool = True) -> None:
        """`own_installs` is false where the branch's own lock files chose what was installed."""
        self.home = repo.root if repo else Path(layout.user_state())
        self._own_installs = own_installs
        self._checkouts = sorted(repo.checkouts if repo else [], reverse=True)  # nested ones first
        self._untracked: dict[Path, bool] = {}

    def allows(self, path: Path) -> bool:
        """Whether a program or a folder of libraries may be run. Both ends of a link count."""
        if not path.is_absolute():
            return False
        return self._is_installed(path) and self._is_installed(path.resolve())

    def in_repository(self, path: Path) -> Path | None:
        """The path from the root of whichever checkout holds it."""
        for root in self._checkouts:
            if path.is_relative_to(root):
                return path.relative_to(root)
        return None

    def folders(self, variable: str) -> list[str]:
        """The trusted entries of a variable such as PATH."""
        entries = os.environ.get(variable, "").split(os.pathsep)
        return [entry for entry in entries if self.allows(Path(entry))]

    def which(self, name: str, first: list[Path] | None = None) -> Path | None:
        """A trusted program, from the `first` folders or from PATH."""
        for folder in [*map(str, first or []), *self.folders("PATH")]:
            found = shutil.which(name, path=folder)
            if found and self.allows(Path(found).absolute()):
                return Path(found).absolute()
        return None

    def _is_installed(self, path: Path) -> bool:
        inside = self.in_repository(path)
        if inside is None:
            return True
        if not self._own_installs or not inside.parts:
            return False

        root = path.parents[len(inside.parts) - 1]
        folder = root / _install_folder(root, inside)
        if folder not in self._untracked:
            self._untracked[folder] = _is_untracked(folder)
        return self._untracked[folder]


def _install_folder(root: Path, inside: Path) -> Path:
    """The folder that a package manager filled. Failing that, the path's topmost folder."""
    for folder in [*reversed(inside.parents[:-1]), inside]:
        if folder.name == "node_modules" or (root / folder / "pyvenv.cfg").exists():
            return folder
    return Path(inside.parts[0])


def _is_untracked(folder: Path) -> bool:
    worktree = layout.find_worktree(str(folder.parent))  # it may be a submodule's
    if worktree is None:
        return True
    name = os.path.relpath(folder.parent.resolve() / folder.name, worktree.root)
    listed = Repo(worktree).attempt("ls-files", "--", f":(icase,literal){name}")
    return listed.returncode == 0 and not listed.stdout
