"""The forms that checkers' settings share."""

import posixpath
from functools import lru_cache

from pathspec import GitIgnoreSpec


def covers(pattern: str, path: str) -> bool:
    """Whether a file, folder or glob, given from the repository's root, takes in a path."""
    pattern = posixpath.normpath(pattern)
    return pattern == "." or _spec(pattern).match_file(path)


@lru_cache(maxsize=500)
def _spec(pattern: str) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines([f"/{pattern}"])
    except ValueError:
        return GitIgnoreSpec.from_lines([])
