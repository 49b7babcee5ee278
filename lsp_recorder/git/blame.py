"""Which commit last changed each line of a file."""

import codecs
import os
import re
from dataclasses import dataclass

from lsp_recorder.git.repo import GitError, Repo
from lsp_recorder.model.ranges import Ranges

_HEADER = re.compile(r"([0-9a-f]{40,64}) (\d+) (\d+) (\d+)")


@dataclass(frozen=True)
class Blamed:
    commit: str | None  # None if the line is not committed
    path: str  # and line, as in that commit
    line: int
    parent: tuple[str, str] | None  # the commit and path of the version before


def blame(repo: Repo, path: str, lines: Ranges, commit: str | None) -> dict[int, Blamed]:
    """With no lines, the whole file. With no commit, the one in the working tree."""
    ranges = [f"-L{first},{last}" for first, last in lines]
    version = [commit] if commit else []
    done = repo.attempt("blame", "--incremental", "--no-textconv", *ranges, *version, "--", path)
    if done.returncode:
        raise GitError(os.fsdecode(done.stderr).strip().removeprefix("fatal: "))

    found = {}
    header, parent = None, None
    for row in os.fsdecode(done.stdout).split("\n"):
        key, _, value = row.partition(" ")
        if matched := _HEADER.fullmatch(row):
            header, parent = matched, None
        elif key == "previous":
            earlier, _, name = value.partition(" ")
            parent = (earlier, _unquoted(name))
        elif key == "filename" and header:
            author = header[1] if header[1].strip("0") else None
            then, now, count = map(int, header.groups()[1:])
            for offset in range(count):
                found[now + offset] = Blamed(author, _unquoted(value), then + offset, parent)
    return dict(sorted(found.items()))


def _unquoted(name: str) -> str:
    """Git writes an odd name as a string of C."""
    if not name.startswith('"'):
        return name
    return os.fsdecode(codecs.decode(os.fsencode(name[1:-1]), "unicode_escape").encode("latin-1"))
