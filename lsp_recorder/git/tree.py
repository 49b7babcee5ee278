"""The files of a commit."""

from typing import NamedTuple

from lsp_recorder.git.repo import Repo


class TreeFile(NamedTuple):
    blob: str
    is_link: bool


def files_of(repo: Repo, commit: str | None) -> dict[str, TreeFile]:
    """By path, without submodules. No commit has no files."""
    listing = repo.run("ls-tree", "-r", "-z", "--full-tree", commit) if commit else ""
    files = {}
    for entry in listing.split("\0")[:-1]:
        described, path = entry.split("\t", 1)
        mode, kind, blob = described.split(" ")
        if kind == "blob":
            files[path] = TreeFile(blob, is_link=mode == "120000")
    return files
