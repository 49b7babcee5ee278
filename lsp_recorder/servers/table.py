"""The language servers that we know: one row of data each."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from lsp_recorder.model.dialect import Dialect, Server


@dataclass(frozen=True)
class Choice:
    server: Server
    command: list[str]


_PYTHON = {".py": "python", ".pyi": "python"}
_TYPESCRIPT = {
    **dict.fromkeys((".ts", ".mts", ".cts"), "typescript"),
    **dict.fromkeys((".js", ".mjs", ".cjs"), "javascript"),
    ".tsx": "typescriptreact",
    ".jsx": "javascriptreact",
}

SERVERS = (
    Server(
        name="pyright",
        command=["pyright-langserver", "--stdio"],
        extensions=_PYTHON,
        install="npm install -g pyright",
        diagnostics="pull",
        reads_pyright_config=True,
        dialect=Dialect(
            ready_log=r"^(Found \d+ source files?|No source files found)",
            early_answers_hold=True,
            version_log=r"language server (\S+) starting",
        ),
    ),
    Server(
        name="typescript-language-server",
        command=["typescript-language-server", "--stdio"],
        extensions=_TYPESCRIPT,
        install="npm install -g typescript-language-server typescript@5",
        diagnostics="tsserver",
        lazy_projects=["tsconfig.json", "jsconfig.json"],
        options={
            "disableAutomaticTypingAcquisition": True,
            "tsserver": {"useSyntaxServer": "never"},
        },
        dialect=Dialect(
            u2028_ends_line=True,
            counts_bom="when-open",
            ready_on_diagnostics=True,
            version_log=r"Using Typescript version \S+ (\S+)",
            late_diagnostics_seconds=0.2,
        ),
    ),
)

_PROJECT_BINS = ("node_modules/.bin", ".venv/bin", "venv/bin")
_OTHER_CODE = (
    ".c .cc .cpp .cs .dart .ex .go .h .hs .java .kt .lua .php .rb "
    ".rs .scala .svelte .swift .vue .zig"
)


def identify(command: list[str]) -> Server:
    """The row for a command line, also behind `npx`, `node` or another proxy."""
    words = {part for word in command for part in word.split("/")[-3:]}
    known = (server for server in SERVERS if {server.name, server.command[0]} & words)
    return next(known, Server(name=os.path.basename(command[0]), command=command, extensions={}))


def choose(project: Path, own: list[Server]) -> list[Choice]:
    """One installed server for each language."""
    chosen: list[Choice] = []
    for server in (*own, *SERVERS):
        taken = {extension for choice in chosen for extension in choice.server.extensions}
        if taken.isdisjoint(server.extensions) and (command := find(server, project)):
            chosen.append(Choice(server, command))
    return chosen


def why_none(extension: str) -> str | None:
    """Why such a file has no server. None if it is not code."""
    if row := next((server for server in SERVERS if extension in server.extensions), None):
        return f"{row.name} is not installed ({row.install})"
    return (
        "no language server is known for this language"
        if extension in _OTHER_CODE.split()
        else None
    )


def find(server: Server, project: Path) -> list[str] | None:
    """The command that starts a server, preferring the project's own copy."""
    folders = [*(str(project / folder) for folder in _PROJECT_BINS), os.environ.get("PATH", "")]
    program = shutil.which(server.command[0], path=os.pathsep.join(folders))
    if program and Path(program).is_relative_to(project):
        return [program, *server.command[1:]]
    return list(server.command) if program else None
