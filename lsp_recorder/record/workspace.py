"""A repository with its store: what nearly every job needs at hand."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NewType

from lsp_recorder.capture import everywhere, layout
from lsp_recorder.capture.exclusions import is_excluded
from lsp_recorder.git.repo import Repo
from lsp_recorder.model.base import RecorderError
from lsp_recorder.model.settings import Settings
from lsp_recorder.privacy.redact import Redactor
from lsp_recorder.store.locks import locked
from lsp_recorder.store.store import Store
from lsp_recorder.text.blobs import Blobs


class Workspace:
    def __init__(self, repo: Repo, store: Store | None = None) -> None:
        self.repo = repo
        self.store = store or Store(repo.worktree.store)
        self.texts = Blobs(repo, self.store)
        # In CI, a pull request's own lock files choose what is in `.venv` and `node_modules`.
        self.installs_are_the_branchs = False

    @classmethod
    def at(cls, path: str | Path = ".") -> "Workspace":
        return cls(Repo.at(path))

    @contextmanager
    def locked(self) -> Iterator["LockedWorkspace"]:
        """Hold the store's lock. Most callers want `caught_up`, which also catches up."""
        with locked(self.store.path / "lock"):
            yield LockedWorkspace(self)

    def launcher(self) -> Path | None:
        """The one that agents call here: the repository's own, or else the user's."""
        own, user = self.store.path / "launcher", layout.user_state()
        if own.exists():
            return own
        if layout.is_user_folder(user) and not everywhere.refusal(self.repo.worktree, user):
            return Path(user, "launcher")
        return None

    def is_excluded(self) -> bool:
        """By the user's `exclude`. A repository that has its own `init` is wanted all the same."""
        has_own = (self.store.path / "launcher").exists()
        return not has_own and is_excluded(self.repo.worktree, layout.user_state())

    def recording_since(self) -> float | None:
        """When `init` last ran. None if it has not, or was undone."""
        launcher = self.launcher()
        return launcher.stat().st_mtime if launcher and launcher.exists() else None

    @cached_property
    def settings(self) -> Settings:
        return self.store.settings(self.repo.root)

    @cached_property
    def journal_settings(self) -> Settings:
        """Journals are written even with broken settings. Notes are not, and get redacted again."""
        try:
            return self.settings
        except RecorderError:
            return Settings()

    @cached_property
    def redactor(self) -> Redactor:
        return Redactor(self.journal_settings.redact, map(str, self.repo.checkouts))


# A function that asks for one needs the store's lock, and mypy holds its callers to that.
LockedWorkspace = NewType("LockedWorkspace", Workspace)
