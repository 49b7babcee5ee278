"""Keeps the index's list of commits level with the branches."""

import re
from collections.abc import Callable

from lsp_recorder.git.history import CommitInfo, describe, file_lists
from lsp_recorder.git.repo import Repo
from lsp_recorder.insights.index import Index

MAX_COMMITS = 50_000  # the latest
MAX_FILES = 30  # a commit with more is a bulk change, and says nothing of any pair
_BATCH = 500
_REVERTS = re.compile(r"^This reverts commit ([0-9a-f]{40,64})", re.M)
_LOCK_FILE = re.compile(r"(?:[.-]lock(?:b|file|\.json|\.ya?ml|\.hcl)?|go\.sum|shrinkwrap\.json)$")


class _Reach:
    """Which commits some tips have gained and lost since the index last looked."""

    def __init__(self, repo: Repo, index: Index, name: str, tips: list[str]) -> None:
        self.name, self.tips, old = name, sorted(set(tips)), index.fact(name) or []
        self.has_moved = self.tips != old
        self.came, self.went = _beyond(repo, self.tips, old), _beyond(repo, old, self.tips)


class Moves:
    """A commit stands if any branch has it. Files are taken from the history of HEAD alone, since
    another branch may hold the same change from before a rebase, or a rename that is not here.
    """

    def __init__(self, repo: Repo, index: Index) -> None:
        self._repo, self._index = repo, index
        head = [commit] if (commit := repo.commit_id("HEAD")) else []
        tips = repo.run("rev-parse", "--branches", "--remotes", "--tags").split()
        self._all = _Reach(repo, index, "tips", [*tips, *head])
        self._here = _Reach(repo, index, "head", head)

    def __len__(self) -> int:
        return len(self._here.came)

    def apply(self, advance: Callable[[int], None]) -> set[str]:
        """Gives the commits whose standing has changed."""
        changed = self._with_reverted(self._all.went)
        self._update_commits()
        self._update_files(advance)
        for reach in (self._all, self._here):
            if reach.has_moved:
                self._index.set_fact(reach.name, reach.tips)
        return changed | self._with_reverted(self._all.came)

    def _update_commits(self) -> None:
        for commit in self._all.went:
            self._index.rows("delete from commits where id = ?", commit)
        for info in describe(self._repo, self._all.came, with_changes=False).values():
            reverts = _REVERTS.search(info.message)
            self._index.put(
                "commits", [(info.id, info.time, info.subject[:200], reverts and reverts[1])]
            )

    def _update_files(self, advance: Callable[[int], None]) -> None:
        came, edge = self._here.came, self._repo.shallow_edge()
        for commit in (*self._here.went, *came):
            for table in ("changes", "renames"):
                self._index.rows(f"delete from {table} where commit_id = ?", commit)
        for start in range(0, len(came), _BATCH):
            for info in file_lists(self._repo, came[start : start + _BATCH]):
                self._put_files(info, has_parent=info.id not in edge)
                advance(1)

    def _put_files(self, info: CommitInfo, has_parent: bool) -> None:
        paths = [change.path for change in info.changes if not _LOCK_FILE.search(change.path)]
        if len(paths) <= MAX_FILES and has_parent:
            self._index.put("changes", ((info.id, path, info.time) for path in paths))
        moved = [change for change in info.changes if change.old_path != change.path]
        self._index.put("renames", ((info.id, c.old_path, c.path, info.time) for c in moved))

    def _with_reverted(self, commits: list[str]) -> set[str]:
        found: set[str] = set()
        for commit in commits:
            while commit and commit not in found:
                found.add(commit)
                commit = self._index.one("select reverts from commits where id = ?", commit)
        return found


def _beyond(repo: Repo, tips: list[str], known: list[str]) -> list[str]:
    if not set(tips) - set(known):
        return []
    asked = "\n".join([*tips, *(f"^{tip}" for tip in known), ""]).encode()
    return repo.run("rev-list", f"-{MAX_COMMITS}", "--stdin", stdin=asked).split()
