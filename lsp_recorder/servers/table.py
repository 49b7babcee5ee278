"""The language servers that we know: one row of data each."""

import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from lsp_recorder.model.dialect import Dialect


@dataclass(frozen=True)
class Server:
    name: str
    command: tuple[str, ...]
    extensions: dict[str, str] = field(default_factory=dict)  # to LSP language ids
    install: str = ""
    dialect: Dialect = field(default_factory=Dialect)


_PYTHON = {".py": "python", ".pyi": "python"}
_TYPESCRIPT = {
    **dict.fromkeys((".ts", ".mts", ".cts"), "typescript"),
    **dict.fromkeys((".js", ".mjs", ".cjs"), "javascript"),
    ".tsx": "typescriptreact",
    ".jsx": "javascriptreact",
}

SERVERS = (
    Server(
        "pyright",
        ("pyright-langserver", "--stdio"),
        _PYTHON,
        "npm install -g pyright",
        Dialect(
            ready_log=r"^(Found \d+ source files?|No source files found)",
            early_answers_hold=True,
            version_log=r"language server (\S+) starting",
        ),
    ),
    Server(
        "typescript-language-server",
        ("typescript-language-server", "--stdio"),
        _TYPESCRIPT,
        "npm install -g typescript-language-server typescript@5",
        Dialect(
            u2028_ends_line=True,
            counts_bom="when-open",
            ready_on_diagnostics=True,
            version_log=r"Using Typescript version \S+ (\S+)",
            late_diagnostics_seconds=0.2,
        ),
    ),
)

_PROJECT_BINS = ("node_modules/.bin", ".venv/bin", "venv/bin")


def identify(command: list[str]) -> Server:
    """The row for a command line, also behind `npx`, `node` or another proxy."""
    words = {part for word in command for part in word.split("/")[-3:]}
    known = (server for server in SERVERS if {server.name, server.command[0]} & words)
    return next(known, Server(os.path.basename(command[0]), tuple(command)))


def find(server: Server, project: Path) -> list[str] | None:
    """The command that starts a server, preferring the project's own copy."""
    folders = [*(str(project / folder) for folder in _PROJECT_BINS), os.environ.get("PATH", "")]
    program = shutil.which(server.command[0], path=os.pathsep.join(folders))
    if program and Path(program).is_relative_to(project):
        return [program, *server.command[1:]]
    return list(server.command) if program else None
