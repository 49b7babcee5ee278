"""The programs that run a project's tasks, and what a command line asks of one."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from lsp_recorder.model.steps import Category
from lsp_recorder.shell.checks import definitions
from lsp_recorder.shell.checks.definitions import Tasks


@dataclass(frozen=True)
class Runner:
    tasks_in: Callable[[Path], Tasks]
    verbs: str = ""  # words that may stand before the task
    folder: str = ""  # options that move to a folder
    package: str = ""  # options that choose a package of the workspace
    task: str = ""  # options that name tasks
    valued: str = ""  # its other options that take a value
    takes_several: bool = False  # each operand is a task
    launches: bool = False  # a name that is no task is an installed program
    failure: str | None = None  # what it prints last if a task fails
    may_fail_silently: bool = False
    success: str | None = None  # its last line if all went well


_PACKAGE = definitions.of_package
_PYPROJECT = definitions.of_pyproject
RUNNERS = {
    "npm": Runner(
        _PACKAGE,
        "run run-script",
        "--prefix",
        "-w --workspace",
        failure=r"^npm (?:error|ERR!) (?:Lifecycle script|code ELIFECYCLE|Test failed)",
        may_fail_silently=True,
    ),
    "pnpm": Runner(
        _PACKAGE,
        "run exec dlx",
        "-C --dir",
        "-F --filter",
        launches=True,
        failure=r"^(?:Error:)?\W{0,4}(?:ELIFECYCLE|ERR_PNPM_RECURSIVE_\w+)",
    ),
    "yarn": Runner(
        _PACKAGE, "run exec dlx", "--cwd", "workspace", launches=True, success=r"^Done in \S+\s*\Z"
    ),
    "bun": Runner(
        _PACKAGE,
        "run",
        "--cwd",
        "-F --filter",
        launches=True,
        failure=r'^error: script "(?P<task>[^"]+)" (?:exited|was terminated)'
        r"|^\S+ [\w:-]+: Exited with code [1-9]",
    ),
    "node": Runner(_PACKAGE, task="--run"),
    "deno": Runner(definitions.of_deno, "task", "--cwd"),
    "turbo": Runner(_PACKAGE, "run", "--cwd", "-F --filter", takes_several=True),
    "run-s": Runner(_PACKAGE, takes_several=True),
    "run-p": Runner(_PACKAGE, takes_several=True),
    "npm-run-all": Runner(_PACKAGE, takes_several=True),
    "make": Runner(
        definitions.of_make,
        folder="-C --directory",
        valued="-f --file",
        takes_several=True,
        failure=r"^g?make(?:\[\d+\])?: \*\*\* (?:\[(?:\S+: )?(?P<task>[^\]]+)\])?",
    ),
    "just": Runner(
        definitions.of_just,
        folder="-d --working-directory",
        valued="-f --justfile",
        failure=r"^error: [Rr]ecipe `(?P<task>[^`]+)` failed",
    ),
    "mise": Runner(
        definitions.of_mise,
        "run r",
        "-C --cd",
        valued="-E --env -j --jobs",
        failure=r"^\[(?P<task>[^\]]+)\] ERROR task failed",
        success=r"^Finished in \S+\s*\Z",
    ),
    "task": Runner(
        definitions.of_taskfile,
        folder="-d --dir",
        valued="-t --taskfile",
        takes_several=True,
        failure=r'^task: Failed to run task "(?P<task>[^"]+)"',
    ),
    "tox": Runner(
        definitions.of_tox,
        "run r run-parallel p",
        task="-e",
        valued="-c -m -f",
        failure=r"^  evaluation failed :\(",
        may_fail_silently=True,
    ),
    "nox": Runner(
        definitions.of_nox,
        task="-s -e --session --sessions",
        valued="-f -p -k -t",
        takes_several=True,
        failure=r"^nox > Session \S+ failed",
        may_fail_silently=True,
    ),
    "poe": Runner(_PYPROJECT, folder="-C --directory"),
    "pdm": Runner(_PYPROJECT, "run", launches=True),
    "rye": Runner(_PYPROJECT, "run", launches=True),
    "hatch": Runner(_PYPROJECT, "run", valued="-e --env", launches=True),
    "pixi": Runner(_PYPROJECT, "run", valued="-e --environment", launches=True),
}
_MAX_TASKS = 20
_NAMES: tuple[tuple[str, Category], ...] = (
    (r"type-?checks?|check-?types|types|typing|mypy|tsc|pyright", "typecheck"),
    (r"tests?|t|spec|e2e|pytest|coverage", "test"),
    (r"lint|eslint|ruff|clippy|(?:format|fmt)[-:]check|check[-:](?:format|fmt)", "lint"),
    (r"build|compile|all", "build"),
)
_PREPARES = {"install", "deps", "setup", "clean", "generate", "gen"}


@dataclass
class Request:
    """What a command line asks of a runner."""

    program: str
    folder: Path
    tasks: list[str] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)  # for the task's last command
    package: str | None = None  # one whose folder was not found
    flags: set[str] = field(default_factory=set)
    verb: str | None = None  # such as `run`, or the option that names a task

    @property
    def is_quiet(self) -> bool:
        return bool(self.flags & {"-s", "--silent", "-q", "--quiet"})

    @property
    def is_for_many(self) -> bool:
        """Whether it runs the task in several packages, and may go on after one has failed."""
        is_pattern = "*" in (self.package or "")
        return is_pattern or bool(self.flags & {"-r", "--recursive", "-ws", "--workspaces"})

    @property
    def runner(self) -> Runner:
        return RUNNERS[self.program]

    def typed(self, tasks: list[str]) -> str:
        """The command that runs these tasks. `bun build` is not `bun run build`."""
        return " ".join(filter(None, [self.program, self.verb, *tasks]))


def request_in(argv: list[str], cwd: str) -> Request | None:
    program = os.path.basename(argv[0])
    if program not in RUNNERS or (program == "node" and "--run" not in argv):
        return None
    request = Request(program, Path(cwd))
    words = _with_values_apart(argv[1:], request.runner)
    while words:
        _take_word(request, words)

    if request.package and (folder := definitions.package_folder(request.folder, request.package)):
        request.folder, request.package = folder, None
    del request.tasks[_MAX_TASKS:]
    return request


def _with_values_apart(words: list[str], runner: Runner) -> list[str]:
    """`--filter=shop` as two words. They are reversed, so that the next one can be popped."""
    options = f"{runner.folder} {runner.package} {runner.task} {runner.valued}".split()
    apart = []
    for word in words:
        name, equals, value = word.partition("=")
        apart += [name, value] if equals and name in options else [word]
    return apart[::-1]


def _take_word(request: Request, words: list[str]) -> None:
    runner, word = request.runner, words.pop()
    # npm reads its own options after the task too. Most others hand them on to the task.
    hands_on = request.tasks and not (runner.takes_several or runner.task)
    if word == "--" or (hands_on and request.program != "npm"):
        request.arguments += [each for each in [word, *words[::-1]] if each != "--"]
        words.clear()
    elif not _take_option(request, word, words):
        _take_operand(request, word)


def _take_option(request: Request, option: str, words: list[str]) -> bool:
    runner = request.runner
    value = words[-1] if words else ""
    if option in runner.folder.split():
        request.folder /= value
    elif option in runner.package.split():
        request.package = value
    elif option in runner.task.split():
        request.verb = option
        request.tasks += value.split(",")
    elif option not in runner.valued.split():
        request.flags.add(option)
        return option.startswith("-")
    del words[-1:]
    return True


def _take_operand(request: Request, word: str) -> None:
    runner = request.runner
    if word.isdecimal():  # the count after -j
        return
    if not request.tasks and word in runner.verbs.split():
        request.verb = word
    elif "=" in word:  # a variable, such as ARGS=tests/test_a.py
        request.arguments += word.partition("=")[2].split()
    elif request.tasks and not runner.takes_several:
        request.arguments.append(word)
    else:
        request.tasks.append(word)


def category_by_name(task: str) -> Category | None:
    words = {task, *re.split(r"[-:_ ]", task)}
    if words & _PREPARES:
        return None
    for pattern, category in _NAMES:
        if any(re.fullmatch(pattern, word) for word in words):
            return category
    return None
