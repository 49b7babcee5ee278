"""Chooses a file's language by its name."""

import re
from pathlib import PurePath

from lsp_recorder.languages import rust
from lsp_recorder.languages.python import Python
from lsp_recorder.languages.shapes import Module
from lsp_recorder.languages.typescript import TypeScript


def parse(path: str, content: bytes) -> Module | None:
    suffix = PurePath(path).suffix
    if suffix in (".py", ".pyi"):
        return Python(content)
    if re.fullmatch(r"\.[cm]?[jt]sx?", suffix):
        return TypeScript(content, jsx=not suffix.endswith("ts"))
    return None


def import_lines(path: str, content: bytes) -> set[int]:
    """For a language that `parse` does not know, and whose imports name definitions."""
    return rust.import_lines(content) if path.endswith(".rs") else set()
