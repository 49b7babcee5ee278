"""Writes out a commit's files, leaving the user's tree, index, hooks and filters alone."""

import os
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path

from lsp_recorder.git.objects import Objects
from lsp_recorder.git.partial_clone import fetch_files_of
from lsp_recorder.git.repo import NOBODY, GitError, Repo, nul_list
from lsp_recorder.git.tree import files_of
from lsp_recorder.model.places import is_safe_path


def check_out(
    repo: Repo, commit: str | None, folder: Path, is_read: Callable[[str], bool]
) -> list[str]:
    """Gives the regular files. Those for which `is_read` is false are there, but empty."""
    files = files_of(repo, commit)
    if commit:
        fetch_files_of(repo, commit)
    objects = Objects(repo)

    blobs = {}
    links = {}
    for path, file in files.items():
        if file.is_link:
            links[path] = os.fsdecode(_content(objects, file.blob))
        else:
            blobs[path] = file.blob
    return write_out(folder, blobs, lambda path: _content(objects, blobs[path]), links, is_read)


def write_out(
    folder: Path,
    paths: Iterable[str],
    content_of: Callable[[str], bytes],
    links: dict[str, str],
    is_read: Callable[[str], bool],
) -> list[str]:
    """We write the files ourselves, so that no hook or filter runs, no file is executable, and no
    link leads out of the folder."""
    folder.mkdir()
    files = []
    for path in filter(is_safe_path, paths):
        if _write(folder / path, content_of(path) if is_read(path) else b""):
            files.append(path)

    for path in filter(is_safe_path, links):
        _link(folder, path, links[path], is_read)
    return files


def _content(objects: Objects, blob: str) -> bytes:
    found = objects.blob(blob)
    if found is None:
        raise GitError(
            f"This clone lacks the file with the id {blob[:12]}. "
            "If it is a partial clone, check that its remote can be reached."
        )
    return found.content or b""


def _write(file: Path, content: bytes) -> bool:
    """False if another file has taken the name, as on a disk that ignores case."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("xb") as opened:
            opened.write(content)
    except (FileExistsError, NotADirectoryError):
        return False
    return True


def _link(folder: Path, path: str, target: str, is_read: Callable[[str], bool]) -> None:
    """A link must not give a file's text a name under which the server would obey it."""
    link = folder / path
    end = Path(os.path.normpath(link.parent / target))
    with suppress(OSError, ValueError):
        is_source = is_read(path) and end.is_file() and end.suffix == link.suffix
        if end.is_relative_to(folder) and (end.is_dir() or is_source):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(end)


def uncommitted_paths(repo: Repo) -> list[str]:
    listed = repo.run("status", "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules")
    return [entry[3:] for entry in listed.split("\0") if entry and not entry.endswith("/")]


def untracked_paths(repo: Repo) -> set[str]:
    return set(repo.run("ls-files", "-z", "--others", "--exclude-standard").split("\0")[:-1])


def commit_of_worktree(
    repo: Repo, paths: list[str], scratch: Path, emptied: Collection[str] = ()
) -> str:
    """A commit that no ref names: HEAD, with these paths as they are on disk.

    The text of those that are `emptied` is not read, so git gets no copy of it.
    """
    env = {"GIT_INDEX_FILE": str(scratch / "worktree.index"), **NOBODY}
    parent = ["-p", "HEAD"] if repo.commit_id("HEAD") else []
    repo.run("read-tree", "HEAD" if parent else "--empty", env=env)
    listed = nul_list(set(paths).difference(emptied))
    repo.run("update-index", "--add", "--remove", "-z", "--stdin", stdin=listed, env=env)
    if emptied:
        empty = repo.run("hash-object", "-w", "--stdin").strip()
        entries = nul_list({f"100644 {empty}\t{path}" for path in emptied})
        repo.run("update-index", "-z", "--index-info", stdin=entries, env=env)
    tree = repo.run("write-tree", env=env).strip()
    return repo.run("commit-tree", "--no-gpg-sign", *parent, "-m", "Work", tree, env=env).strip()


def files_with_word(repo: Repo, commit: str, words: set[str]) -> list[str]:
    patterns = [part for word in sorted(words) for part in ("-e", word)]
    found = repo.ask("grep", "-z", "-l", "-I", "-w", "-F", *patterns, commit, "--") if words else ""
    return [entry.partition(":")[2] for entry in found.split("\0") if entry]
