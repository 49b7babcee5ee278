"""Names a file the way that a note may: from the repository's root, or portably."""

import os
import re
from collections.abc import Iterable

from lsp_recorder.capture import layout
from lsp_recorder.model.places import is_outside

OTHER_REPOSITORY = "<another repository>"
OTHER_WORKTREE = "<another worktree>"
_LIBRARIES = (
    (re.compile(r".*/typeshed[^/]*/(?:stdlib/|stubs/)?(.+)"), "typeshed"),
    (re.compile(r".*/(?:site|dist)-packages/(.+)"), "site-packages"),
    (re.compile(r".*/node_modules/(.+)"), "node_modules"),
    (re.compile(r".*/lib/python3[\d.]*/(.+)"), "python"),
    (re.compile(r".*/(?:pkg/mod|registry/src/[^/]+|rustlib/src)/(.+)"), "library"),
    (re.compile(r"/usr/(?:local/)?include/(.+)"), "include"),
)


def portable_name(path: str) -> str:
    for pattern, place in _LIBRARIES:
        if found := pattern.match(path):
            return f"<{place}>/{found[1]}"
    return f"<outside>/{os.path.basename(path)}"


def _is_of(store: str, root: str) -> bool:
    worktree = layout.find_worktree(root)
    return os.path.exists(root) and worktree is not None and worktree.store == store


class Namer:
    """Names files for the notes of one store."""

    def __init__(self, store: str, roots: Iterable[str] = ()) -> None:
        """`roots` are where its checkouts were at the time. One may be moved or removed by now."""
        self.store = store
        self._gone = sorted((root for root in roots if not _is_of(store, root)), reverse=True)
        self._folders: dict[str, layout.Worktree | None] = {}

    def worktree(self, path: str) -> layout.Worktree | None:
        """The recorded checkout that holds a file. A nested clone counts as part of it."""
        folder = os.path.dirname(path)
        if folder not in self._folders:
            found = layout.find_worktree(folder) if path.startswith("/") else None
            if found and found.store != self.store and not found.is_recorded():
                found = self.worktree(found.root) if found.root != "/" else None
            self._folders[folder] = found
        return self._folders[folder]

    def name(self, path: str) -> str:
        if not path.startswith("/"):
            return path
        if root := next((root for root in self._gone if path.startswith(f"{root}/")), None):
            return path[len(root) + 1 :]
        worktree = self.worktree(path)
        if worktree is None:
            return portable_name(path)
        return worktree.relative(path) if worktree.store == self.store else OTHER_REPOSITORY

    def name_in_answer(self, path: str, asked_in: str) -> str:
        """A server can index two checkouts. The other's lines are not those of the question's."""
        name = self.name(path)
        holder, asked = self.worktree(path), self.worktree(asked_in)
        if is_outside(name) or not holder or not asked or asked.store != self.store:
            return name
        return name if holder.root == asked.root else f"{OTHER_WORKTREE}/{name}"
