"""Keeps the index's list of commits level with the branches."""

import re
from collections.abc import Callable

from lsp_recorder.git.history import file_lists
from lsp_recorder.git.repo import Repo
from lsp_recorder.insights.index import Index

MAX_COMMITS = 50_000  # the latest
MAX_FILES = 30  # a commit with more is a bulk change, and says nothing of any pair
_BATCH = 500
_REVERTS = re.compile(r"^This reverts commit ([0-9a-f]{40,64})", re.M)
_LOCK_FILE = re.compile(r"(?:[.-]lock(?:b|file|\.json|\.ya?ml|\.hcl)?|go\.sum|shrinkwrap\.json)$")


class Moves:
    """Which commits have joined and left the branches since the index last looked."""

    def __init__(self, repo: Repo, index: Index) -> None:
        self._repo, self._index = repo, index
        listed = repo.run("rev-parse", "--branches", "--remotes", "--tags").split()
        self._tips = sorted({*listed, *filter(None, [repo.commit_id("HEAD")])})
        old = index.fact("tips") or []
        self.came, self.went = self._beyond(self._tips, old), self._beyond(old, self._tips)

    def apply(self, advance: Callable[[int], None]) -> set[str]:
        """Gives the commits whose standing has changed."""
        index, changed = self._index, {*self.came, *self.went}
        for commit in self.went:
            changed.update(index.column("select reverts from commits where id = ?", commit))
        for commit in (*self.went, *self.came):
            index.rows("delete from commits where id = ?", commit)
            for table in ("changes", "renames"):
                index.rows(f"delete from {table} where commit_id = ?", commit)
        for start in range(0, len(self.came), _BATCH):
            for info in file_lists(self._repo, self.came[start : start + _BATCH]):
                reverts = (found := _REVERTS.search(info.message)) and found[1]
                changed.update(filter(None, [reverts]))
                index.put("commits", [(info.id, info.time, info.subject[:200], reverts)])
                paths = [c.path for c in info.changes if not _LOCK_FILE.search(c.path)]
                if len(paths) <= MAX_FILES:
                    index.put("changes", ((info.id, path, info.time) for path in paths))
                moved = (c for c in info.changes if c.old_path != c.path)
                index.put("renames", ((info.id, c.old_path, c.path, info.time) for c in moved))
                advance(1)
        if changed or self._tips != index.fact("tips"):
            index.set_fact("tips", self._tips)
        return changed

    def _beyond(self, tips: list[str], known: list[str]) -> list[str]:
        if not set(tips) - set(known):
            return []
        asked = "\n".join([*tips, *(f"^{tip}" for tip in known), ""]).encode()
        return self._repo.run("rev-list", f"-{MAX_COMMITS}", "--stdin", stdin=asked).split()
