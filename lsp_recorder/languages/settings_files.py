"""The forms that checkers' settings share."""

import posixpath
import re
from functools import lru_cache

from pathspec import GitIgnoreSpec

from lsp_recorder.model.base import Json, parse_line

# Strings stay; comments and trailing commas go.
_COMMENTS = re.compile(rb'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/|,(?=(?:\s|//[^\n]*)*+[}\]])', re.S)


def json_with_comments(content: bytes) -> Json:
    return parse_line(_COMMENTS.sub(rb"\1", content)) or {}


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
