"""Fingerprints of what commits change, by which a rewritten commit can be recognised."""

import hashlib
import os
import re
from collections.abc import Mapping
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


def patches(repo: Repo, commits: list[str], called: Mapping[str, str] = {}) -> dict[str, Patch]:
    """A line's hash takes in its file's name. `called` has, by path, another path to go by."""
    if not commits:
        return {}
    options = ("--stdin", "--root", "--always", "-r", "-p", "-U0", "-M", "--full-index")
    asked = "".join(f"{commit}\n" for commit in commits).encode()
    output = repo.attempt("diff-tree", *options, stdin=asked).stdout

    rows: dict[bytes, list[bytes]] = {commit.encode(): [] for commit in commits}
    current: list[bytes] = []
    for row in output.split(b"\n"):
        current = rows.get(row, current)
        current.append(row)
    names = {_name_in(os.fsencode(new)): _name_in(os.fsencode(old)) for new, old in called.items()}
    return {commit.decode(): _patch_of(own, names) for commit, own in rows.items()}


def _name_in(path: bytes) -> bytes:
    return path.rpartition(b"/")[2]


def _patch_of(rows: list[bytes], names: dict[bytes, bytes]) -> Patch:
    patch, name, index, in_hunk = Patch(), b"", b"", False
    sides = {b"+": patch.added, b"-": patch.removed}
    for row in rows:
        if in_hunk and row[:1] in sides:
            if TELLING.search(row):
                sides[row[:1]].add(_mark(name + b"".join(row[1:].split()), 6))
        elif row.startswith(b"diff --git "):
            name, in_hunk = names.get(_name_in(row), _name_in(row)), False
        elif row.startswith(b"@@"):
            in_hunk = True
        elif row.startswith(b"index "):
            index = row
        elif row.startswith(b"rename to "):
            patch.added.add(_mark(row, 6))
        elif row.startswith(b"Binary files "):
            patch.added.add(_mark(index, 6))
    return patch


def _mark(content: bytes, length: int) -> str:
    return hashlib.sha256(content).hexdigest()[:length]
