"""Reads a path that a person or a model gave."""

import os
from pathlib import Path

from lsp_recorder.capture.spelling import real_path
from lsp_recorder.model.base import RecorderError


def path_in_repository(root: Path, given: str, base: str | Path) -> str:
    """From `base` or, if only there is such a file, from the root. The root itself is empty.

    A link at the path's end is not followed.
    """
    full = os.path.join(base, given)
    if not os.path.lexists(full) and os.path.lexists(root / given):
        full = os.path.join(root, given)
    folder, name = os.path.split(os.path.abspath(full))
    path = os.path.relpath(os.path.join(real_path(folder), name), root)
    if path.split("/")[0] == "..":
        raise RecorderError(f"{given} is outside this repository.")
    return "" if path == "." else path


def file_in_repository(root: Path, given: str, base: str | Path) -> str:
    path = os.path.relpath(real_path(os.path.join(base, given)), root)
    if path.split("/")[0] == "..":
        raise RecorderError(f"{given} is outside this repository.")
    if (root / path).is_dir():
        raise RecorderError(f"{given} is a folder. Name a file, or try `lsp-recorder recall`.")
    return path
