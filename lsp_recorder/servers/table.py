"""The language servers that we know: one row of data each."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import ty

from lsp_recorder.capture import layout
from lsp_recorder.model.base import parse_line
from lsp_recorder.model.dialect import Dialect, Server
from lsp_recorder.servers.trust import Trust


@dataclass(frozen=True)
class Choice:
    server: Server
    program: Path
    is_on_path: bool  # else it is the project's own copy, or the one that comes with us

    @property
    def command(self) -> list[str]:
        """For an agent's configuration, where a bare name outlasts an upgrade of the server."""
        if self.is_on_path:
            return list(self.server.command)
        return [str(self.program), *self.server.command[1:]]


_PYTHON = {".py": "python", ".pyi": "python"}
_PYTHON_PROJECT = ["pyproject.toml", "py.typed"]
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
        reads=[*_PYTHON_PROJECT, "*.json"],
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
        reads=[*_PYTHON_PROJECT, "*.json"],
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
        reads=[*_PYTHON_PROJECT, "ty.toml"],
        options={"untrustedWorkspace": True},  # keeps it from running uv
    ),
    Server(
        name="pyrefly",
        command=["pyrefly", "lsp"],
        extensions=_PYTHON,
        install="pip install pyrefly",
        markers=["pyrefly.toml"],
        diagnostics="pull",
        reads=[*_PYTHON_PROJECT, "pyrefly.toml"],
        harmless_keys=[
            *("project-excludes", "search-path", "python-platform", "python-version", "preset"),
            *("errors", "replace-imports-with-any", "ignore-missing-imports", "enabled-ignores"),
            *("infer-with-first-use", "check-unannotated-defs", "infer-return-types"),
            *("untyped-def-behavior", "permissive-ignores", "ignore-errors-in-generated-code"),
        ],
        dialect=Dialect(ready_seconds=2),
    ),
    Server(
        name="jedi-language-server",
        command=["jedi-language-server"],
        extensions=_PYTHON,
        install="pip install jedi-language-server",
        checks_types=False,
        reads=[],
        dialect=Dialect(encoding="utf-32", counts_bom="never"),
    ),
    Server(
        name="typescript-language-server",
        command=["typescript-language-server", "--stdio"],
        extensions=_TYPESCRIPT,
        install="npm install -g typescript-language-server typescript@5",
        markers=["tsconfig.json", "jsconfig.json"],
        diagnostics="tsserver",
        runs_tsserver=True,
        reads=["*.json"],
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
        reads=["*.json"],
        options={"runExternalCode": False},  # a tsconfig's content mappers are programs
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
        reads=["go.mod", "go.sum", "go.work", "go.work.sum", "modules.txt"],
        diagnostics="pull",
        options={"pullDiagnostics": True},
        dialect=Dialect(lone_cr_ends_line=False),
    ),
    Server(
        name="rust-analyzer",
        command=["rust-analyzer"],
        extensions={".rs": "rust"},
        install="rustup component add rust-analyzer",
        markers=["Cargo.toml"],
        builds_project=True,
        diagnostics="pull",
        checks_types=False,
        reads=["Cargo.toml", "Cargo.lock"],
        # Each of these would run the checkout's own code.
        options={
            "checkOnSave": False,
            "cargo": {"buildScripts": {"enable": False}},
            "procMacro": {"enable": False},
            "cachePriming": {"enable": False},  # it would index every dependency first
        },
        dialect=Dialect(lone_cr_ends_line=False, ready_on_status=True),
    ),
    Server(
        name="clangd",
        command=["clangd"],
        extensions={".c": "c", ".h": "c", **dict.fromkeys((".cc", ".cpp", ".cxx", ".hpp"), "cpp")},
        install="apt install clangd, or brew install llvm",
        markers=["compile_commands.json", "compile_flags.txt", ".clangd"],
        lazy_projects=["compile_commands.json"],
        reads=[
            *("compile_commands.json", "compile_flags.txt", ".clangd"),
            *("*.hh", "*.hxx", "*.inc", "*.inl", "*.ipp", "*.tcc", "*.def"),
        ],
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


def choose(trust: Trust, own: list[Server], confined_only: bool = False) -> list[Choice]:
    """One server a language: the user's, then one that the project names, then its own copy."""
    project = trust.home
    tables = re.findall(r"(?m)^\[tool\.(\w+)", layout.read_text(str(project / "pyproject.toml")))

    def rank(choice: Choice) -> tuple[bool, ...]:
        has_marker = any((project / marker).exists() for marker in choice.server.markers)
        is_named = has_marker or choice.server.name in tables
        is_local = choice.program.is_relative_to(project)
        return (
            choice.server not in rows,
            choice.program == _bundled_program() and not is_named,
            not choice.server.checks_types,  # editors install jedi beside a type checker
            not is_named,
            not is_local,
            not (is_local and choice.server.least_major),
        )

    rows = [_with_precautions(server) for server in own]
    if confined_only:
        rows = [server for server in rows if server.is_confined]
    found = [choice for server in (*rows, *SERVERS) if (choice := find(server, trust))]

    chosen: list[Choice] = []
    served: set[str] = set()
    for choice in sorted(found, key=rank):
        if served.isdisjoint(choice.server.extensions):
            chosen.append(choice)
            served.update(choice.server.extensions)
    return chosen


def _with_precautions(own: Server) -> Server:
    """The user's row for a server that we know is confined as ours is."""
    known = identify(own.command)
    if own.is_confined or not known.is_confined:
        return own
    precautions = known.model_dump(include={"reads", "harmless_keys", "runs_tsserver"})
    return own.model_copy(update={**precautions, "options": known.options | own.options})


def has_row(extension: str) -> bool:
    return any(extension in server.extensions for server in SERVERS)


def is_code(path: str) -> bool:
    return why_none(os.path.splitext(path)[1]) is not None


def why_none(extension: str) -> str | None:
    """Why such a file has no server. None if it is not code."""
    if row := next((server for server in SERVERS if extension in server.extensions), None):
        return f"{row.name} is not installed ({row.install})"
    return (
        "no language server is known for this language"
        if extension in _OTHER_CODE.split()
        else None
    )


def find(server: Server, trust: Trust) -> Choice | None:
    """The project's own copy of a server, or else the one on PATH, or else ours."""
    project = trust.home
    program = trust.which(server.command[0], [project / name for name in _PROJECT_BINS])
    if program is None:
        ours = _bundled_program()
        is_ours = ours and server.command[0] == ours.name
        return Choice(server, ours, is_on_path=False) if ours and is_ours else None
    if server.least_major and _major_version(program, project) < server.least_major:
        return None
    return Choice(server, program, is_on_path=not program.is_relative_to(project))


def _major_version(program: Path, project: Path) -> int:
    """Of the npm package that has the program. pnpm's programs are scripts beside the packages."""
    for package in (program.resolve().parents[1], project / "node_modules/typescript"):
        if manifest := parse_line(layout.read_bytes(str(package / "package.json")) or b""):
            major = str(manifest.get("version")).partition(".")[0]
            return int(major) if major.isdecimal() else 0
    return 0


@cache
def _bundled_program() -> Path | None:
    """The Python server that is installed with us, for a user who has none."""
    try:
        return Path(ty.find_ty_bin())
    except FileNotFoundError:
        return None
