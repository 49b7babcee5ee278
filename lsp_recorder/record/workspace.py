"""A repository with its store: what nearly every job needs at hand."""

from functools import cached_property
from pathlib import Path

from lsp_recorder.git.repo import Repo
from lsp_recorder.model.base import RecorderError
from lsp_recorder.model.settings import Settings
from lsp_recorder.record.blobs import Texts
from lsp_recorder.record.privacy.redact import Redactor
from lsp_recorder.store.store import Store


class Workspace:
    def __init__(self, repo: Repo, store: Store | None = None) -> None:
        self.repo = repo
        self.store = store or Store(repo.worktree.store)
        self.texts = Texts(repo, self.store)
        # In CI, a pull request's own lock files choose what is in `.venv` and `node_modules`.
        self.installs_are_the_branchs = False

    @classmethod
    def at(cls, path: str | Path = ".") -> "Workspace":
        return cls(Repo.at(path))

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
