"""Reads and writes notes refs. `git notes` is not used: its concurrent writers lose notes."""

import os
import shlex
import time
from collections.abc import Callable, Collection
from contextlib import suppress

from lsp_recorder.capture import layout
from lsp_recorder.git.objects import Objects
from lsp_recorder.git.repo import NOBODY, GitError, Repo
from lsp_recorder.git.tree import files_of
from lsp_recorder.model.base import RecorderError

SUMMARY = "refs/notes/lsp-recorder"
PROCESS = "refs/notes/lsp-recorder-process"
TRANSCRIPT = "refs/notes/lsp-recorder-transcript"
REFS = (SUMMARY, PROCESS, TRANSCRIPT)

_ATTEMPTS = 20
_STALE_SECONDS = 5

Writes = dict[str, dict[str, bytes]]  # by ref, then by commit; empty content removes a note


class NoteTooLargeError(GitError):
    pass


class DamagedRefError(RecorderError):
    def __init__(self, ref: str, fix: str) -> None:
        self.cause, self.fix = f"the file of {ref} is empty or damaged", fix
        super().__init__(f"No note can be read or written: {self.cause}. Run: {fix}")


class Notes:
    """The notes as they stood when this was made."""

    def __init__(self, repo: Repo, refs: Collection[str] = REFS) -> None:
        self._repo = repo
        self._objects = Objects(repo)
        listing = repo.run("for-each-ref", "--format=%(refname) %(objectname)", *refs)
        self.tips = dict(line.split(" ") for line in listing.splitlines())
        for ref in refs:
            if ref not in self.tips and (repo.common_dir / ref).is_file():
                self._refuse_if_damaged(ref)

    def _refuse_if_damaged(self, ref: str) -> None:
        """A crash can leave a ref's file empty, and git then lists no such ref."""
        if self._repo.commit_id(ref):
            return  # it has just been made
        file, reflog = self._repo.common_dir / ref, self._repo.common_dir / "logs" / ref
        entries = layout.read_text(str(reflog)).splitlines()
        last = entries[-1].split(" ")[1] if entries else ""
        if is_object_id(last) and self._repo.commit_id(last):
            restore = f"git update-ref {ref} {last}"
        else:
            restore = "lsp-recorder sync --fetch"
        raise DamagedRefError(ref, f"rm {shlex.quote(os.path.relpath(file))} && {restore}")

    def read(self, ref: str, commit: str) -> bytes:
        for path in _spellings(commit) if ref in self.tips else ():
            if blob := self._objects.blob(f"{self.tips[ref]}:{path}"):
                if blob.content is None:
                    raise NoteTooLargeError(f"The note on {commit[:7]} is over the limit of 64 MB.")
                return blob.content
        return b""

    def listing(self, ref: str) -> dict[str, str]:
        """Each annotated commit, with its note's blob id."""
        files = files_of(self._repo, self.tips.get(ref))
        named = {path.replace("/", ""): file.blob for path, file in files.items()}
        return {name: blob for name, blob in named.items() if is_object_id(name)}

    def changed_since(self, ref: str, old_tip: str | None) -> set[str]:
        """The commits whose note differs."""
        if old_tip == self.tips.get(ref):
            return set()
        empty = self._repo.run("hash-object", "-t", "tree", "--stdin").strip()
        trees = (old_tip or empty, self.tips.get(ref, empty))
        paths = self._repo.run("diff-tree", "-r", "-z", "--no-renames", "--name-only", *trees)
        return set(filter(is_object_id, paths.replace("/", "").split("\0")))

    def content(self, blob: str) -> bytes:
        found = self._objects.blob(blob)
        return (found and found.content) or b""


def is_object_id(text: str) -> bool:
    return len(text) in (40, 64) and not text.strip("0123456789abcdef")


def update(repo: Repo, plan: Callable[[Notes], Writes]) -> bool:
    """Write what `plan` asks for, planning again if another writer was first.

    Our own writers also hold the store's lock. Gives whether anything changed.
    """
    attempt = 0
    while True:
        notes = Notes(repo)
        writes = {
            ref: {commit: new for commit, new in contents.items() if new != notes.read(ref, commit)}
            for ref, contents in plan(notes).items()
        }
        try:
            commit_notes(repo, writes, notes.tips)
        except GitError:
            is_stuck = attempt > 2 and Notes(repo).tips == notes.tips
            if attempt == _ATTEMPTS - 1 or (
                is_stuck and not clear_stale_locks(repo, f"{SUMMARY}*")
            ):
                raise
            time.sleep(0.02 * attempt)
            attempt += 1
        else:
            return any(writes.values())


def clear_stale_locks(repo: Repo, refs: str) -> bool:
    """A git that was killed leaves its lock, and a live one holds it for milliseconds."""
    locks = list(repo.common_dir.glob(f"{refs}.lock"))
    for lock in locks:
        with suppress(FileNotFoundError):
            made = lock.stat().st_mtime
            time.sleep(min(max(made + _STALE_SECONDS - time.time(), 0), _STALE_SECONDS))
            if lock.stat().st_mtime == made:
                lock.unlink()
    return bool(locks)


def commit_notes(repo: Repo, writes: Writes, parents: dict[str, str]) -> None:
    """One commit a ref. fast-import moves a ref only forwards: that is the swap."""
    if not any(writes.values()):
        return
    author = os.fsencode(
        identity(repo) or repo.run("var", "GIT_COMMITTER_IDENT", env=NOBODY).strip()
    )
    stream = []
    for ref, contents in writes.items():
        if not contents:
            continue
        stream += [
            b"commit %b\ncommitter %b\n" % (ref.encode(), author),
            _data(b"Update records\n"),
        ]
        if ref in parents:
            stream.append(b"from %b\n" % parents[ref].encode())
        for commit, content in contents.items():
            paths = [path.encode() for path in _spellings(commit)]
            stream += [b"D %b\n" % path for path in paths]
            if content:
                stream += [b"M 100644 inline %b\n" % paths[0], _data(content)]
    repo.run("fast-import", "--quiet", "--done", stdin=b"".join([*stream, b"done\n"]))


def drop_history(repo: Repo) -> None:
    """Make each ref one commit, so that no earlier version of a note can be reached."""
    for ref, tip in Notes(repo).tips.items():
        if repo.run("ls-tree", tip):
            repo.run("update-ref", ref, without_history(repo, tip), tip)
            repo.attempt("reflog", "expire", "--expire=all", ref)  # it may have no reflog
        else:
            repo.run("update-ref", "-d", ref, tip)


def without_history(repo: Repo, tip: str) -> str:
    """A commit with the same notes and no parent."""
    env = {} if identity(repo) else NOBODY
    options = ("--no-gpg-sign", "-m", "Update records")
    return repo.run("commit-tree", *options, f"{tip}^{{tree}}", env=env).strip()


def identity(repo: Repo) -> str | None:
    return repo.answer_if_any("var", "GIT_COMMITTER_IDENT")


def _data(content: bytes) -> bytes:
    return b"data %d\n%b\n" % (len(content), content)


def _spellings(commit: str) -> list[str]:
    """Git reads a note at any depth of fan-out, and its own writer changes the depth."""
    return [f"{commit[:2]}/{commit[2:]}", commit, f"{commit[:2]}/{commit[2:4]}/{commit[4:]}"]
