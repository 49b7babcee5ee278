"""The files of a task's worktree that git cannot bring back, and does not list as changed."""

import filecmp
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lsp_recorder.capture import layout
from lsp_recorder.git.repo import Repo
from lsp_recorder.model.base import parse_line

_MADE_BY_SETUP = "lsp-recorder-setup"  # a file in the worktree's git dir
# A tool makes these again by itself. Most caches and environments also say so in a file.
_CACHES = {"__pycache__", "node_modules", ".DS_Store", ".eslintcache", ".turbo", ".parcel-cache"}
# People keep files of their own beside these, in a folder that they made an environment.
_OF_AN_ENVIRONMENT = {
    *("bin", "etc", "include", "lib", "lib64", "man", "share"),
    *("pyvenv.cfg", "CACHEDIR.TAG", ".gitignore", ".lock"),
}

Stamps = dict[str, list[int]]  # by path, a file's size and time


@contextmanager
def noting_what_setup_makes(repo: Repo) -> Iterator[None]:
    """A file that was there before stays the user's, also if `setup` changes it."""
    users = _not_made_by_setup(repo)
    try:
        yield
    finally:
        made = {path: stamp for path, stamp in _ignored(repo).items() if path not in users}
        layout.write_whole(_list_file(repo), json.dumps(made).encode())


def irreplaceable(repo: Repo, main: Repo) -> list[str]:
    """Not a cache, not as `setup` left it, and not a copy of the main checkout's file."""
    paths = sorted({*_not_made_by_setup(repo), *_changed_in_secret(repo)})
    return [path for path in paths if not _is_copy(repo.root / path, main.root / path)]


def _not_made_by_setup(repo: Repo) -> set[str]:
    made = parse_line(layout.read_bytes(_list_file(repo)) or b"") or {}
    return {path for path, stamp in _ignored(repo).items() if made.get(path) != stamp}


def _list_file(repo: Repo) -> str:
    return f"{repo.worktree.git_dir}/{_MADE_BY_SETUP}"


def _ignored(repo: Repo) -> Stamps:
    options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
    stamps = {}
    for entry in repo.run("ls-files", *options).split("\0")[:-1]:
        path = Path(entry)
        if not any(_is_cache(repo.root / folder) for folder in path.parents[:-1]):
            for file in _files_in(repo.root / path):
                status = file.stat()
                stamps[str(file.relative_to(repo.root))] = [status.st_size, status.st_mtime_ns]
    return stamps


def _files_in(path: Path) -> Iterator[Path]:
    """Nothing is lost with a link, a socket or an empty folder."""
    if path.is_symlink() or _is_cache(path):
        return
    if path.is_dir():
        for child in path.iterdir():
            yield from _files_in(child)
    elif path.is_file():
        yield path


def _is_cache(path: Path) -> bool:
    if path.name in _CACHES or path.suffix in (".pyc", ".tsbuildinfo", ".egg-info"):
        return True
    if path.name in _OF_AN_ENVIRONMENT and _is_an_environment(path.parent):
        return True
    return os.path.isfile(path / "CACHEDIR.TAG") and not _is_an_environment(path)


def _is_an_environment(folder: Path) -> bool:
    return os.path.isfile(folder / "pyvenv.cfg")


def _changed_in_secret(repo: Repo) -> Iterator[str]:
    """The edited files that git was told not to look at, as by `--skip-worktree`."""
    for entry in repo.run("ls-files", "-z", "-v", "--stage").split("\0")[:-1]:
        described, path = entry.split("\t", 1)
        tag, _, blob, _ = described.split(" ")
        is_hidden = tag == "S" or tag.islower()
        if (
            is_hidden
            and (repo.root / path).is_file()
            and repo.ask("hash-object", "--", path) != blob
        ):
            yield path


def _is_copy(file: Path, original: Path) -> bool:
    is_another_file = original.is_file() and original.resolve() != file.resolve()
    return is_another_file and filecmp.cmp(file, original, shallow=False)
