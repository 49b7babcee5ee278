"""Follows files through renames, to the names that they have in this checkout."""

import os
from functools import cache
from pathlib import Path

from lsp_recorder.insights.index import Index, below

_MAX_RENAMES = 20  # of one file


class Names:
    def __init__(self, index: Index, root: Path) -> None:
        self._index = index
        self.exists = cache(lambda path: os.path.lexists(f"{root}/{path}"))
        query = "select time, new from renames where old = ? order by time"
        self._renames = cache(lambda path: list(index.rows(query, path)))

    def today(self, path: str, time: float = 0) -> str:
        """The name of the file that had this path then. A path can be used again by another."""
        chain = [path]
        while renames := self._renames(chain[-1]) if len(chain) < _MAX_RENAMES else None:
            later = [rename for rename in renames if rename[0] + 1 > time]  # git has whole seconds
            if not later and self.exists(chain[-1]):
                break
            time, name = later[0] if later else renames[-1]
            chain.append(name)
        return chain[-1]

    def meant(self, path: str) -> str:
        """The user may give an old name."""
        return path if self.exists(path) else self.today(path)

    def rows(
        self, table: str, key: str, path: str, limit: int, where: str = "1", *values: object
    ) -> list[str]:
        """The keys of a table's latest rows about a file or a folder, under any of its names."""
        target = self.meant(path)
        found: list[tuple[str, str, float]] = []
        select = f"select {key}, path, time from {table} where ({where}) and "
        latest = " order by time desc limit ?"
        for name in self._all_names(target):
            found += self._index.rows(select + "path = ?" + latest, *values, name, limit)
        found += self._index.rows(
            select + "path > ? and path < ?" + latest, *values, *below(target), limit * 5
        )
        found.sort(key=lambda row: -row[2])
        inside, is_gone = below(target)[0], not self.exists(target)
        keys = (
            name
            for name, then, time in found
            # A folder that was moved away is still asked for by its old name.
            if f"{self.today(then, time)}/".startswith(inside)
            or (is_gone and then.startswith(inside))
        )
        return list(dict.fromkeys(keys))[:limit]

    def _all_names(self, path: str) -> set[str]:
        names, fresh = {path}, {path}
        fresh |= set(
            self._index.column("select old from renames where new > ? and new < ?", *below(path))
        )
        for _ in range(_MAX_RENAMES):
            names |= fresh
            query = "select old from renames where new = ?"
            fresh = {old for name in fresh for old in self._index.column(query, name)} - names
        return names
