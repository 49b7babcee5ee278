"""The programs that are checks, and the launchers that projects put in front of them."""

import os
import re
from dataclasses import dataclass

from lsp_recorder.model.steps import Category, CheckPart


@dataclass(frozen=True)
class CheckTool:
    name: str  # its program, with the verbs and options that make it a check
    category: Category
    prints_as: str | None = None  # the reader of its output, if that has another name
    is_silent: bool = False  # it prints nothing when all is well
    takes_names: bool = False  # an operand that is no path selects tests by name

    @property
    def reader(self) -> str:
        return self.prints_as or self.name


def _plain(category: Category, names: str) -> list[CheckTool]:
    return [CheckTool(name, category) for name in names.split(", ")]


TOOLS = [
    CheckTool("go test -c", "build", prints_as="go build", is_silent=True),
    *_plain("test", "pytest, unittest, mocha, node --test, go test, deno test, rspec, phpunit"),
    *_plain("test", "ctest, mvn test, gradle test, gradlew test, dotnet test, swift test"),
    *_plain("test", "mix test, bazel test, hatch test, gotestsum, cypress run, ava, bats"),
    CheckTool("tap", "test", prints_as="bats"),
    CheckTool("tape", "test", prints_as="bats"),
    CheckTool("py.test", "test", prints_as="pytest"),
    CheckTool("manage.py test", "test", prints_as="unittest"),
    CheckTool("tsx --test", "test", prints_as="node --test"),
    CheckTool("jest", "test", takes_names=True),
    CheckTool("vitest", "test", takes_names=True),
    CheckTool("bun test", "test", takes_names=True),
    CheckTool("playwright test", "test", takes_names=True),
    CheckTool("cargo test", "test", takes_names=True),
    CheckTool("cargo nextest", "test", takes_names=True),
    *_plain("lint", "ruff check, ruff format --check, pylint, black --check, prettier --check"),
    *_plain("lint", "golangci-lint, biome check, pre-commit run, oxlint, deno lint, rubocop"),
    *_plain(
        "lint", "knip, stylelint, oxfmt --check, isort --check, dprint check, deno fmt --check"
    ),
    CheckTool("biome lint", "lint", prints_as="biome check"),
    CheckTool("biome ci", "lint", prints_as="biome check"),
    CheckTool("cargo clippy", "lint", prints_as="cargo build"),
    CheckTool("cargo fmt --check", "lint", is_silent=True),
    CheckTool("go vet", "lint", prints_as="go build", is_silent=True),
    CheckTool("eslint", "lint", is_silent=True),
    CheckTool("flake8", "lint", is_silent=True),
    CheckTool("shellcheck", "lint", is_silent=True),
    CheckTool("staticcheck", "lint", is_silent=True),
    *_plain("typecheck", "mypy, pyright, ty check, pyrefly check, deno check, svelte-check"),
    CheckTool("basedpyright", "typecheck", prints_as="pyright"),
    CheckTool("cargo check", "typecheck", prints_as="cargo build"),
    CheckTool("tsc", "typecheck", is_silent=True),
    CheckTool("tsgo", "typecheck", prints_as="tsc", is_silent=True),
    CheckTool("vue-tsc", "typecheck", prints_as="tsc", is_silent=True),
    CheckTool("go build", "build", is_silent=True),
    *_plain("build", "cargo build, vite build, next build, webpack, mvn package, gradle build"),
    *_plain("build", "gradlew build, dotnet build, cmake --build, uv build, bun build"),
]
BY_NAME = {tool.name: tool for tool in TOOLS}

_LAUNCHERS = [
    launcher.split()
    for launcher in (
        *("uv run", "uv tool run", "uvx", "poetry run", "pipenv run", "pipx run", "coverage run"),
        *("npx", "bunx", "bun x", "pnpx", "npm exec", "bundle exec", "corepack", "cross-env"),
    )
]
_LAUNCHER_VALUED = (
    *("--with", "--python", "--group", "--extra", "--package", "--from", "--directory"),
    *("--project", "--env-file", "--source", "-p", "-W", "-X"),
)
# Version managers and the like. The command follows their options, often after `--`.
_SETS_ENVIRONMENT = re.compile(
    r"(?:mise|fnm|nvm|asdf|rbenv|pyenv) (?:exec|x) |(?:volta|conda|doppler|op|dotenvx|devbox) run "
    r"|dotenv -"
)
_MAX_LAUNCHERS, _MAX_OPTIONS = 4, 6
_ONLY_ASKS = {"--help", "-h", "--version", "--init", "--showConfig", "--dry-run"}
_ONLY_LISTS = {"--collect-only", "--co", "--listTests", "--no-run", "--list", "-list"}
_FORMATTERS = re.compile(r"\w*fmt|format|black|isort|prettier|dprint")
_SAME_PROGRAM = {
    **dict.fromkeys(("golangci-lint", "gotestsum"), "go"),
    **dict.fromkeys(("tsgo", "vue-tsc"), "tsc"),
    "basedpyright": "pyright",
    "py.test": "pytest",
}
_OTHER_VERBS = {"version", "help", "config", "cache", "linters", "list", "init", "fmt", "clean"}


def without_launchers(argv: list[str]) -> tuple[list[str], str]:
    """The command that is launched, and the folder that a launcher's option moves it to."""
    folder = "."
    for _ in range(_MAX_LAUNCHERS):
        length = _launcher_length(argv)
        if not length:
            break
        argv = argv[length:]
        while argv and argv[0] != "-c" and re.match(r"-|\w+=", argv[0]):
            if argv[0] == "--directory" and len(argv) > 1:
                folder = argv[1]
            argv = argv[2 if argv[0] in _LAUNCHER_VALUED else 1 :]
    return argv, folder


def _launcher_length(argv: list[str]) -> int:
    if not argv:
        return 0
    words = [os.path.basename(argv[0]), *argv[1:3]]
    if re.fullmatch(r"python[\d.]*", words[0]):
        return 1
    if _SETS_ENVIRONMENT.match(" ".join(words)):
        return argv.index("--") + 1 if "--" in argv[:_MAX_OPTIONS] else 2
    return next((len(each) for each in _LAUNCHERS if words[: len(each)] == each), 0)


def runs_nothing(argv: list[str]) -> bool:
    return bool((_ONLY_ASKS | _ONLY_LISTS) & set(argv))


def tool_of(argv: list[str]) -> tuple[CheckTool, list[str]] | None:
    """The check that a command is, with its arguments."""
    program = os.path.basename(argv[0]).partition("@")[0]
    rest = [word for word in argv[1:] if not word.startswith("+")]  # as in `cargo +nightly test`
    for tool in TOOLS:
        first, *words = tool.name.split()
        if first != program:
            continue
        verbs = [word for word in words if not word.startswith("-")]
        if rest[: len(verbs)] == verbs and set(words) <= set(rest):
            arguments = rest[len(verbs) :]
            return None if is_other_verb(tool, arguments) else (tool, arguments)
    return None


def is_other_verb(tool: CheckTool, arguments: list[str]) -> bool:
    """As in `golangci-lint version`."""
    return " " not in tool.name and bool(_OTHER_VERBS.intersection(arguments[:1]))


def is_of_formatting(words: list[str]) -> bool:
    """Whether a command's or a task's first words name a formatter."""
    names = re.split(r"[\s:_/-]", " ".join(word for word in words[:3] if " " not in word))
    return any(map(_FORMATTERS.fullmatch, names))


def does_the_work_of(run: CheckPart, other: CheckPart) -> bool:
    """Whether one tool can have checked all that another does."""
    if run.tool not in BY_NAME:  # a task that we could not see into
        return run.tool == other.tool or (other.tool in BY_NAME and run.category == other.category)
    program, others = (
        _SAME_PROGRAM.get(name, name) for name in (run.tool.split()[0], other.tool.split()[0])
    )
    if program != others:
        return False
    if other.tool == "golangci-lint":
        return run.tool == other.tool
    formats = [is_of_formatting(each.tool.split()) for each in (run, other)]
    only_compiles = other.category in ("build", "typecheck") and program in ("go", "cargo")
    return formats[0] == formats[1] and (only_compiles or run.category == other.category)
