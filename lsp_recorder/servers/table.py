"""The language servers that we know: one row of data each."""

import os
import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from lsp_recorder.capture import layout, programs
from lsp_recorder.model.base import parse_line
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

_PYRIGHT = Dialect(
    ready_log=r"^(Found \d+ source files?|No source files found)",
    early_answers_hold=True,
    version_log=r"language server (\S+) starting",
)

SERVERS = (
    Server(
        name="pyright",
        command=["pyright-langserver", "--stdio"],
        extensions=_PYTHON,
        install="npm install -g pyright",
        markers=["pyrightconfig.json"],
        diagnostics="pull",
        reads_pyright_config=True,
        dialect=_PYRIGHT,
    ),
    Server(
        name="basedpyright",
        command=["basedpyright-langserver", "--stdio"],
        extensions=_PYTHON,
        install="pip install basedpyright",
        markers=["pyrightconfig.json", ".basedpyright"],
        diagnostics="pull",
        reads_pyright_config=True,
        dialect=_PYRIGHT,
    ),
    Server(
        name="ty",
        command=["ty", "server"],
        extensions=_PYTHON,
        install="pip install ty",
        markers=["ty.toml"],
        diagnostics="pull",
        path_variables=["PYTHONPATH"],
    ),
    Server(
        name="pyrefly",
        command=["pyrefly", "lsp"],
        extensions=_PYTHON,
        install="pip install pyrefly",
        markers=["pyrefly.toml"],
        diagnostics="pull",
        dialect=Dialect(ready_seconds=2),
    ),
    Server(
        name="jedi-language-server",
        command=["jedi-language-server"],
        extensions=_PYTHON,
        install="pip install jedi-language-server",
        checks_types=False,
        dialect=Dialect(encoding="utf-32", counts_bom="never"),
    ),
    Server(
        name="typescript-language-server",
        command=["typescript-language-server", "--stdio"],
        extensions=_TYPESCRIPT,
        install="npm install -g typescript-language-server typescript@5",
        markers=["tsconfig.json", "jsconfig.json"],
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
    Server(
        name="typescript-7",
        command=["tsc", "--lsp", "--stdio"],
        extensions=_TYPESCRIPT,
        install="npm install -g typescript@7",
        markers=["tsconfig.json", "jsconfig.json"],
        least_major=7,
        diagnostics="pull",
        lazy_projects=["tsconfig.json", "jsconfig.json"],
        dialect=Dialect(counts_bom="when-open"),
    ),
    Server(
        name="gopls",
        command=["gopls"],
        extensions={".go": "go"},
        install="go install golang.org/x/tools/gopls@latest",
        markers=["go.mod", "go.work"],
        dialect=Dialect(lone_cr_ends_line=False),
    ),
    Server(
        name="rust-analyzer",
        command=["rust-analyzer"],
        extensions={".rs": "rust"},
        install="rustup component add rust-analyzer",
        markers=["Cargo.toml"],
        diagnostics="pull",
        checks_types=False,
        # Each of these would run the checkout's own code.
        options={
            "checkOnSave": False,
            "cargo": {"buildScripts": {"enable": False}},
            "procMacro": {"enable": False},
        },
        dialect=Dialect(lone_cr_ends_line=False),
    ),
    Server(
        name="clangd",
        command=["clangd"],
        extensions={".c": "c", ".h": "c", **dict.fromkeys((".cc", ".cpp", ".cxx", ".hpp"), "cpp")},
        install="apt install clangd, or brew install llvm",
        markers=["compile_commands.json", "compile_flags.txt", ".clangd"],
        lazy_projects=["compile_commands.json"],
    ),
)
# It speaks its own protocol, so it is recorded but never chosen.
_TSSERVER = Server(
    name="tsserver",
    command=["tsserver"],
    extensions={},
    dialect=Dialect(u2028_ends_line=True, counts_bom="when-open"),
)

_PROJECT_BINS = ("node_modules/.bin", ".venv/bin", "venv/bin")
_OTHER_CODE = ".cs .dart .ex .hs .java .kt .lua .php .rb .scala .svelte .swift .vue .zig"


def identify(command: list[str], own: Iterable[Server] = ()) -> Server:
    """The row for a command line, also behind `npx`, `node` or another proxy."""
    rows = (*own, *SERVERS, _TSSERVER)
    for depth in (1, 3):  # a program's name, then the folders of a script
        words = {part.removesuffix(".js") for word in command for part in word.split("/")[-depth:]}
        if row := next((row for row in rows if {row.name, row.command[0]} & words), None):
            return row
    return Server(
        name=re.sub(r"[^\w.-]", "_", os.path.basename(command[0])) or "_",
        command=command,
        extensions={},
    )


def choose(project: Path, own: list[Server]) -> list[Choice]:
    """One server a language: the user's, then the project's own copy, then one that it names."""

    def rank(choice: Choice) -> tuple[bool, ...]:
        is_named = any((project / marker).exists() for marker in choice.server.markers)
        is_local = os.path.isabs(choice.command[0])
        # Editors install jedi beside a type checker, which can tell more.
        return (
            choice.server not in own,
            not choice.server.checks_types,
            not is_local,
            not is_named,
            not (is_local and choice.server.least_major),
        )

    found = (
        Choice(server, command) for server in (*own, *SERVERS) if (command := find(server, project))
    )
    chosen: list[Choice] = []
    for choice in sorted(found, key=rank):
        if all(
            choice.server.extensions.keys().isdisjoint(other.server.extensions) for other in chosen
        ):
            chosen.append(choice)
    return chosen


def has_row(extension: str) -> bool:
    return any(extension in server.extensions for server in SERVERS)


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
    folders = [*_installed_bins(project), os.environ.get("PATH", "")]
    program = shutil.which(server.command[0], path=os.pathsep.join(folders))
    if program and server.least_major:
        manifest = parse_line(
            layout.read_bytes(str(Path(program).resolve().parents[1] / "package.json")) or b""
        )
        manifest = manifest or parse_line(
            layout.read_bytes(str(project / "node_modules/typescript/package.json")) or b""
        )
        major = str((manifest or {}).get("version")).partition(".")[0]
        program = program if major.isdecimal() and int(major) >= server.least_major else None
    if program and Path(program).is_relative_to(project):
        return [program, *server.command[1:]]
    return list(server.command) if program else None


@cache
def _installed_bins(project: Path) -> list[str]:
    """A folder that git tracks is the work of a branch's author, whose programs we never run."""
    folders = (project / name for name in _PROJECT_BINS if (project / name).is_dir())
    return [
        str(folder) for folder in folders if not programs.git(str(folder), "ls-files", "--", ".")
    ]
