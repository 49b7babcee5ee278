"""Every server of the table, for scenarios that must hold with each."""

import os
from pathlib import Path

import pytest

from tests.support.world import NEWER_BIN

_LATER = pytest.mark.matrix
SERVERS = [
    pytest.param("py", "pyright-langserver --stdio"),
    pytest.param("py", "ty server"),
    pytest.param("ts", "typescript-language-server --stdio"),
    pytest.param("ts", "tsc --lsp --stdio"),
    pytest.param("py", "basedpyright-langserver --stdio", marks=_LATER),
    pytest.param("py", "pyrefly lsp", marks=_LATER),
    pytest.param("py", "jedi-language-server", marks=_LATER),
    pytest.param("go", "gopls", marks=_LATER),
    pytest.param("c", "clangd", marks=_LATER),
    pytest.param("rs", "rust-analyzer", marks=_LATER),
]
_TOOLCHAINS = {"gopls": ["go"], "rust-analyzer": ["cargo", "rustc"]}


def offer_server(world, command):
    """Put a server and its toolchain on the world's PATH. Gives its program's name."""
    program = command.split()[0]
    if program == "tsc":
        (world.bin / "tsc").symlink_to(NEWER_BIN / "tsc")
    world.offer(program, *_TOOLCHAINS.get(program, []))
    if program == "rust-analyzer":
        world.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
    return program
