"""Fingerprints of what commits change, by which a rewritten commit can be recognised."""

import hashlib
import re
from dataclasses import dataclass, field

from lsp_recorder.git.repo import Repo

TELLING = re.compile(rb"[A-Za-z0-9\x80-\xff]")  # a line with more than blanks and punctuation


@dataclass
class Patch:
    added: set[str] = field(default_factory=set)  # short hashes of lines, without white space
    removed: set[str] = field(default_factory=set)

    @property
    def id(self) -> str:
        """Like git's patch id, but the same whatever the context lines are."""
        return _mark(" ".join([*sorted(self.added), "-", *sorted(self.removed)]).encode(), 16)


def patches(repo: Repo, commits: list[str]) -> dict[str, Patch]:
    options = ("--stdin", "--root", "--always", "-r", "-p", "-U0", "-M", "--full-index")
    asked = "".join(f"{commit}\n" for commit in commits).encode()
    output = repo.attempt("diff-tree", *options, stdin=asked).stdout if commits else b""
    found = {commit: Patch() for commit in commits}
    patch, name, index, in_hunk = Patch(), b"", b"", False
    for row in output.split(b"\n"):
        if in_hunk and row[:1] in (b"+", b"-"):
            if TELLING.search(row):
                side = patch.added if row[:1] == b"+" else patch.removed
                side.add(_mark(name + b"".join(row[1:].split()), 6))
        elif row.startswith(b"diff --git "):
            name, in_hunk = row.rpartition(b"/")[2], False
        elif row.startswith(b"@@"):
            in_hunk = True
        elif row.startswith(b"index "):
            index = row
        elif row.startswith((b"rename to ", b"Binary files ")):
            patch.added.add(_mark(row if row.startswith(b"rename") else index, 6))
        elif (commit := row.decode(errors="replace")) in found:
            patch, in_hunk = found[commit], False
    return found


def _mark(content: bytes, length: int) -> str:
    return hashlib.sha256(content).hexdigest()[:length]
