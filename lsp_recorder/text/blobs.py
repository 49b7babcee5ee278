"""Texts by blob id, from the snapshots or from git, and the differences between them."""

from collections import Counter
from functools import lru_cache
from pathlib import Path

from lsp_recorder.capture.file_reader import MAX_FILE_BYTES
from lsp_recorder.capture.snapshots import blob_id, is_binary
from lsp_recorder.git.objects import Objects
from lsp_recorder.git.repo import Repo
from lsp_recorder.git.tree import files_of
from lsp_recorder.model.places import Edit
from lsp_recorder.model.ranges import Ranges, each_line, from_lines
from lsp_recorder.store.store import Store
from lsp_recorder.text.diff import Diff, split_lines

# Git reads a whole folder for each path that it is asked about. Past this many, we list the commit.
_ASKED_SINGLY = 300


class Blobs:
    def __init__(self, repo: Repo, store: Store) -> None:
        self._repo = repo
        self._store = store
        self._objects = Objects(repo)
        self._ids: dict[tuple[str, str], str | None] = {}
        self._differing: dict[tuple[Path, str], set[str]] = {}
        self._asked: Counter[str] = Counter()
        self._files_of = lru_cache(maxsize=4)(self._list_files)
        self.lines = lru_cache(maxsize=256)(self._lines)
        self.diff = lru_cache(maxsize=256)(self._diff)
        self.followed = lru_cache(maxsize=20_000)(self._followed)

    def content(self, blob: str) -> bytes | None:
        kept = self._store.snapshot(blob)
        if kept is not None:
            return kept
        found = self._objects.blob(blob)
        return found.content if found else None

    def blob_at(self, commit: str, path: str) -> str | None:
        if (commit, path) not in self._ids:
            self._asked[commit] += 1
            if self._asked[commit] <= _ASKED_SINGLY:
                found = self._objects.blob(f"{commit}:{path}")
                self._ids[commit, path] = found.id if found else None
            else:
                self._ids[commit, path] = self._files_of(commit).get(path)
        return self._ids[commit, path]

    def _list_files(self, commit: str) -> dict[str, str]:
        files = files_of(self._repo, self._repo.commit_id(commit))
        return {path: file.blob for path, file in files.items()}

    def is_checked_out_as(self, commit: str, path: str, blob: str) -> bool:
        """Whether a checkout has the commit's file with these bytes.

        Git may know it by another id: by SHA-256, or after a filter such as LFS.
        """
        for root in self._repo.checkouts:
            file = root / path
            if not file.is_file() or file.stat().st_size > MAX_FILE_BYTES:
                continue
            if blob_id(file.read_bytes()) == blob and path not in self._changed_since(root, commit):
                return True
        return False

    def _changed_since(self, root: Path, commit: str) -> set[str]:
        if (root, commit) not in self._differing:
            options = ("--name-only", "-z", "--no-renames", "--no-ext-diff")
            listing = Repo.at(root).run("diff", *options, commit, "--")
            self._differing[root, commit] = set(listing.split("\0"))
        return self._differing[root, commit]

    def assume(self, commit: str, blobs: dict[str, str]) -> None:
        """Take a note's word for the files of a commit that this clone lacks."""
        self._ids.update({(commit, path): blob for path, blob in blobs.items()})

    def _lines(self, blob: str | None) -> list[bytes] | None:
        """No blob has no lines. None means binary, too large or lost."""
        content = b"" if blob is None else self.content(blob)
        if content is None or is_binary(content):
            return None
        return split_lines(content)

    def _diff(self, old: str | None, new: str | None) -> Diff | None:
        before, after = self.lines(old), self.lines(new)
        return None if before is None or after is None else Diff(before, after)

    def _followed(
        self, old: str | None, new: str | None, lines: tuple[tuple[int, int], ...]
    ) -> Ranges | None:
        """Where those of the old text's lines are that the new one still has."""
        diff = self.diff(old, new)
        if diff is None:
            return None
        return from_lines(diff.follow_all(each_line(list(lines), len(diff.old))))


def measure(edit: Edit, texts: Blobs) -> None:
    if diff := texts.diff(edit.before, edit.blob):
        edit.lines = from_lines(index + 1 for index in diff.added)
        edit.added, edit.removed = len(diff.added), len(diff.old) - len(diff.kept)
