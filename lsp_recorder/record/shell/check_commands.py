"""Tells which check a command is, behind the launchers and scripts that projects use."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from lsp_recorder.capture import layout
from lsp_recorder.model.base import parse_line
from lsp_recorder.model.steps import Category
from lsp_recorder.record.shell.syntax import Simple, parse, split_options

_TOOLS: dict[Category, str] = {
    "test": "pytest, py.test, unittest, jest, vitest, mocha, node --test, tsx --test, go test, "
    "cargo test, cargo nextest, bun test, deno test, tox, nox, rspec, phpunit, ctest, mvn test, "
    "gradle test, gradlew test, dotnet test, playwright test, manage.py test, swift test",
    "lint": "ruff check, ruff format --check, flake8, pylint, black --check, eslint, biome check, "
    "biome lint, prettier --check, golangci-lint, go vet, cargo clippy, shellcheck, pre-commit run",
    "typecheck": "mypy, pyright, basedpyright, ty check, pyrefly check, tsc, vue-tsc, cargo check",
    "build": "go build, cargo build, vite build, next build, webpack, mvn package, gradle build, "
    "gradlew build, dotnet build, cmake --build, uv build",
}
_LAUNCHERS = (
    *("uv run", "uvx", "poetry run", "pdm run", "pipenv run", "hatch run", "pipx run"),
    *("coverage run", "npx", "bunx", "npm exec", "pnpm exec", "pnpm dlx", "bundle exec"),
)
_LAUNCHER_VALUED = (
    *("--with", "--python", "--group", "--extra", "--package", "--from", "--directory"),
    *("--project", "--env-file", "-p", "-W", "-X"),
)
# Each runner of scripts, with its options that take a value
_SCRIPT_RUNNERS = {
    "make": "-C -f",
    "just": "-f -d",
    "task": "-t -d --dir",
    "npm": "-w --workspace --prefix",
    "pnpm": "-C -F --dir --filter",
    "yarn": "--cwd",
    "bun": "--cwd --filter",
}
_SCRIPT_NAMES: tuple[tuple[str, Category], ...] = (
    (r"type-?checks?|check-?types|types|mypy|tsc", "typecheck"),
    (r"tests?|t|spec|e2e|pytest|coverage", "test"),
    (r"lint|eslint|ruff|clippy", "lint"),
    (r"build|compile|all", "build"),
)
_NO_RUN = {
    "--help",
    "-h",
    "--version",
    "--collect-only",
    "--co",
    "--listTests",
    "--no-run",
    "--init",
}
_FILTERS = ("-k", "-m", "-t", "-run", "--testNamePattern", "--test-name-pattern")


@dataclass
class Recognised:
    name: str
    category: Category | None  # None: a script, which is a check only if its output says so
    arguments: list[str]

    def filters(self) -> list[str]:
        pairs = zip(self.arguments, self.arguments[1:], strict=False)
        return [f"{option} {value}" for option, value in pairs if option in _FILTERS]


def recognise(simple: Simple, own: dict[Category, list[str]], depth: int = 0) -> Recognised | None:
    argv = _without_launchers(simple.argv)
    for category, commands in own.items():
        for command in commands:
            words = shlex.split(command)
            for given in (simple.argv, argv):
                if [w.removeprefix("./") for w in given[: len(words)]] == [
                    w.removeprefix("./") for w in words
                ]:
                    return Recognised(command, category, given[len(words) :])
    if not argv or _NO_RUN & set(argv):
        return None
    program, *rest = Path(argv[0]).name, *argv[1:]
    for category, names in _TOOLS.items():
        for name in names.split(", "):
            first, *words = name.split()
            verbs = [word for word in words if not word.startswith("-")]
            if first == program and rest[: len(verbs)] == verbs and set(words) <= set(rest):
                return Recognised(name, category, rest[len(verbs) :])
    if program in _SCRIPT_RUNNERS:
        return _script(program, rest, simple, own, depth)
    is_own_script = "/" in argv[0] or program in ("sh", "bash")
    return Recognised(program, None, []) if is_own_script else None


def _without_launchers(argv: list[str]) -> list[str]:
    for _ in range(4):
        program = Path(argv[0]).name if argv else ""
        launcher = next(
            (w for w in map(str.split, _LAUNCHERS) if [program, *argv[1 : len(w)]] == w), None
        )
        if launcher is None and not re.fullmatch(r"python[\d.]*", program):
            break
        argv = argv[len(launcher or [program]) :]
        while argv and argv[0].startswith("-") and argv[0] != "-c":
            argv = argv[2 if argv[0] in _LAUNCHER_VALUED else 1 :]
    return argv


def _script(
    program: str, rest: list[str], simple: Simple, own: dict[Category, list[str]], depth: int
) -> Recognised | None:
    options, operands = split_options(rest, _SCRIPT_RUNNERS[program])
    operands = [word for word in operands if word not in ("run", "run-script") and "=" not in word]
    folder = next(
        (options[key][0] for key in ("-C", "--prefix", "--cwd", "--dir") if key in options), "."
    )
    if program == "make":  # its operands are all targets, but for the count after -j
        targets = [word for word in operands if not word.isdecimal()][:20] or ["all"]
        arguments = []
    else:
        targets, arguments = operands[:1], operands[1:]
    if not targets or (program == "make" and "-n" in options):
        return None
    categories = {target: _by_name(target) for target in targets}
    for target in (t for t in targets if categories[t] is None and depth < 2):
        body = _body(program, target, Path(simple.path(folder)))
        if not body and program in ("pnpm", "yarn", "bun"):  # these also run installed programs
            return recognise(Simple(rest, simple.cwd), own, depth + 1)
        inner = [s for pipeline in parse(body, simple.path(folder)).pipelines for s in pipeline]
        found = {each.category for s in inner if (each := recognise(s, own, depth + 1))}
        categories[target] = next((category for category in _TOOLS if category in found), None)
    target = min(targets, key=lambda name: [*_TOOLS, None].index(categories[name]))
    scope = [folder] if folder != "." else arguments
    return Recognised(f"{program} {target}", categories[target], scope)


def _by_name(target: str) -> Category | None:
    words = {target, *re.split(r"[-:_]", target)}
    if words & {"install", "deps", "setup", "clean"}:
        return None
    return next(
        (c for pattern, c in _SCRIPT_NAMES if any(re.fullmatch(pattern, w) for w in words)), None
    )


def _body(program: str, target: str, folder: Path) -> str:
    if program != "make":
        scripts = (parse_line(layout.read_bytes(str(folder / "package.json")) or b"") or {}).get(
            "scripts"
        )
        return str(scripts.get(target, "")) if isinstance(scripts, dict) else ""
    rule = re.search(
        rf"^{re.escape(target)}:(.*)\n((?:\t.*\n?)*)",
        layout.read_text(str(folder / "Makefile")),
        re.M,
    )
    if rule is None:
        return ""
    needed = "".join(f"make {word}\n" for word in rule[1].split()[:20])
    return needed + re.sub(r"^\t[@-]*", "", rule[2], flags=re.M)
