"""Every server of the table, for scenarios that must hold with each."""

import os
from pathlib import Path

import pytest

from tests.support.world import NEWER_BIN

_OF_MAKE_TEST = ("pyright-langserver", "ty", "typescript-language-server")
_OF_MAKE_MATRIX = ("tsc", "gopls", "rust-analyzer")


def marks_for(command):
    program = command.split()[0]
    if program in _OF_MAKE_TEST:
        return []
    return [pytest.mark.matrix if program in _OF_MAKE_MATRIX else pytest.mark.rare]


SERVERS = [
    pytest.param(language, command, marks=marks_for(command))
    for language, command in [
        ("py", "ty server"),
        ("py", "pyright-langserver --stdio"),
        ("ts", "typescript-language-server --stdio"),
        ("ts", "tsc --lsp --stdio"),
        ("py", "basedpyright-langserver --stdio"),
        ("py", "pyrefly lsp"),
        ("py", "jedi-language-server"),
        ("go", "gopls"),
        ("c", "clangd"),
        ("rs", "rust-analyzer"),
    ]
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
