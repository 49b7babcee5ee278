"""Tells which checks a command runs, behind the launchers and tasks that projects use.

    pnpm --filter shop verify -- cart          the command
      packages/shop/package.json               "verify": "tsc && pnpm unit", "unit": "vitest run"
        tsc                                    a type check in packages/shop
        vitest run cart                        tests in packages/shop, those named "cart"

Each line at the bottom is one `Use`. A task that we cannot see into counts as what its name says.
"""

import os
import shlex
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path

from lsp_recorder.capture.spelling import real_path
from lsp_recorder.model.steps import CATEGORIES, Category
from lsp_recorder.shell.checks.definitions import Task, Tasks
from lsp_recorder.shell.checks.runners import Request, category_by_name, request_in
from lsp_recorder.shell.checks.tools import CheckTool, runs_nothing, tool_of, without_launchers
from lsp_recorder.shell.checks.unknown import is_unfamiliar, may_test, unknown_label
from lsp_recorder.shell.syntax import Simple, parse

OwnChecks = dict[Category, list[str]]  # the `checks` setting
_MAX_TASKS = 50  # that are opened for one command
_MAX_COMMANDS = 200  # of one task
_MAX_WRAPPER_WORDS = 12


@dataclass
class Use:
    """One run of a tool."""

    tool: CheckTool
    cwd: str
    arguments: list[str] = field(default_factory=list)


@dataclass
class Command:
    name: str
    cwd: str
    uses: list[Use] = field(default_factory=list)
    unknown: str | None = None  # its label, if it runs something unread that could be tests
    named_as: Category | None = None  # what its task's name says
    request: Request | None = None
    tasks: set[str] = field(default_factory=set)  # all that it ran and that the project defines
    is_for_many: bool = False  # it runs in several packages, each with a result of its own
    hides_status: bool = False  # a task goes on after a tool in it has failed
    is_a_script: bool = False
    wrapped: "Command | None" = None  # as pytest in `docker compose run app pytest`

    @property
    def runs_others(self) -> bool:
        """Whether its output may be that of a check, though it is not known to be one."""
        return bool(self.request) or self.is_a_script or bool(self.wrapped)

    def categories(self) -> list[Category]:
        """The one that the command is known by comes first."""
        found = [each for each in CATEGORIES if any(use.tool.category == each for use in self.uses)]
        is_named_by_a_part = self.named_as in found and "test" not in found
        return sorted(found, key=lambda each: is_named_by_a_part and each != self.named_as)


def recognise(simple: Simple, own: OwnChecks) -> Command:
    return _Resolver(own).command(simple)


class _Resolver:
    def __init__(self, own: OwnChecks) -> None:
        self._own = own
        self._opened: set[tuple[str, Path, str]] = set()

    def command(self, simple: Simple) -> Command:
        argv, folder = without_launchers(simple.argv)
        cwd = simple.path(folder)
        if use := self._own_check(simple.argv, cwd) or self._own_check(argv, cwd):
            return Command(use.tool.name, cwd, [use])
        if not argv or runs_nothing(argv):
            return Command(simple.program, cwd)
        if known := tool_of(argv):
            tool, arguments = known
            return Command(tool.name, cwd, [Use(tool, cwd, arguments)])
        if request := request_in(argv, cwd):
            return self._requested(request, simple)

        label = unknown_label(Simple(_with_interpreter(simple.argv, argv), cwd))
        command = Command(os.path.basename(argv[0]), cwd, unknown=label)
        if is_unfamiliar(simple):
            command.is_a_script = "/" in argv[0]
            command.wrapped = self._wrapped(argv, cwd)
        return command

    def _wrapped(self, argv: list[str], cwd: str) -> Command | None:
        for start in range(1, min(len(argv), _MAX_WRAPPER_WORDS)):
            rest = argv[start:]
            if tool_of(rest) or request_in(rest, cwd):
                return self.command(Simple(rest, cwd))
        return None

    def _own_check(self, argv: list[str], cwd: str) -> Use | None:
        given = [word.removeprefix("./") for word in argv]
        for category, commands in self._own.items():
            for command in commands:
                words = [word.removeprefix("./") for word in shlex.split(command)]
                if given[: len(words)] == words:
                    return Use(CheckTool(command, category), cwd, argv[len(words) :])
        return None

    def _requested(self, request: Request, simple: Simple) -> Command:
        folder, defined = _definitions(request)
        if request.program == "make" and "-n" in simple.argv:
            return Command("make", simple.cwd)
        if launched := self._launched(request, defined, simple):
            return launched

        _take_more_tasks(request, defined)
        if "--if-present" in request.flags and not request.is_for_many:
            request.tasks = [name for name in request.tasks if name in defined]
        tasks = request.tasks or _default_tasks(request.program, defined)
        command = Command(request.program, str(folder), request=request)
        command.is_for_many = request.is_for_many
        for name in tasks:
            self._add_task(command, name, defined)
        for use in command.uses[-1:]:
            use.arguments += request.arguments

        by_name = {category_by_name(name): name for name in reversed(tasks)}
        command.named_as = next((each for each in CATEGORIES if each in by_name), None)
        if request.tasks or request.program == "make":
            lead = by_name.get(command.named_as, "") if request.tasks else "all"
            command.name = f"{request.program} {lead}"
        if command.unknown:
            command.unknown = request.typed([os.path.basename(name) for name in request.tasks[:1]])
        return command

    def _launched(self, request: Request, defined: Tasks, simple: Simple) -> Command | None:
        """`pnpm tsc` and `pdm run pytest` run a program, unless the project has such a task."""
        if not request.runner.launches or not request.tasks or request.tasks[0] in defined:
            return None
        inner = Simple([*request.tasks[:1], *request.arguments], str(request.folder))
        command = self.command(inner)
        if not command.uses:
            return None
        command.request = command.request or Request(request.program, request.folder, flags={"-s"})
        command.request.package = request.package
        command.is_for_many |= request.is_for_many
        return command

    def _add_task(self, command: Command, name: str, defined: Tasks) -> None:
        assert command.request
        program = command.request.program
        inner = Command(name, command.cwd, request=command.request)
        tasks = _matching(name, defined, program)
        for found, task in tasks.items():
            key = (program, Path(command.cwd), found)
            if key not in self._opened and len(self._opened) < _MAX_TASKS:
                self._opened.add(key)
                inner.tasks.add(found)
                self._add_body(inner, task, defined)

        if "" in tasks and name:  # one of several environments that share their commands
            for use in inner.uses:
                use.arguments += ["-e", name]

        category = category_by_name(name) or _category_of_unnamed(program, tasks)
        is_seen_through = inner.uses and not inner.unknown
        if category and not is_seen_through and category not in inner.categories():
            tool = CheckTool(f"{program} {name}".strip(), category, prints_as="anything")
            inner.uses.append(Use(tool, command.cwd))
        if not tasks and not _is_built_in(program, name):
            inner.unknown = name
        if category or not may_test(name):
            inner.unknown = None
        _merge(command, inner)

    def _add_body(self, command: Command, task: Task, defined: Tasks) -> None:
        lines = []
        for need in task.needs[:_MAX_COMMANDS]:
            name = need.partition(" ")[0]
            if _matching(name, defined):
                self._add_task(command, name, defined)
            else:
                lines.append(need)

        cwd = real_path(os.path.join(command.cwd, task.folder.replace("\0", "")))
        script = parse("\n".join(lines + task.commands), cwd)
        if not script.understood:
            command.unknown = command.name
        for pipeline in script.pipelines[:_MAX_COMMANDS]:
            if not pipeline[0].captured:
                inner = self.command(pipeline[0])
                inner.hides_status |= bool(inner.uses) and pipeline[-1].then == "||"
                _merge(command, inner)


def _with_interpreter(whole: list[str], launched: list[str]) -> list[str]:
    """Python launches a tool that we know, but is itself the program of any other script."""
    for index, word in enumerate(whole[: len(whole) - len(launched)]):
        if os.path.basename(word).startswith("python"):
            return whole[index:]
    return launched


def _merge(command: Command, inner: Command) -> None:
    command.uses += inner.uses
    command.tasks |= inner.tasks
    command.is_for_many |= inner.is_for_many
    command.hides_status |= inner.hides_status
    command.unknown = command.unknown or inner.unknown


def _take_more_tasks(request: Request, defined: Tasks) -> None:
    """In `just lint test` and `mise run lint ::: test`, the second is no argument of the first."""
    if request.program not in ("just", "mise"):
        return
    words = [word for word in request.arguments if word != ":::"]
    may_be_tasks = request.program == "just" or len(words) < len(request.arguments)
    if may_be_tasks:
        request.tasks += [word for word in words if word in defined]
        request.arguments = [word for word in words if word not in defined]


def _definitions(request: Request) -> tuple[Path, Tasks]:
    """Runners look for their file in the folders above too. We stop at the repository's root."""
    start = Path(real_path(request.folder))
    for folder in (start, *start.parents):
        if tasks := request.runner.tasks_in(folder):
            return folder, tasks
        if request.program == "make" or os.path.exists(folder / ".git"):
            break
    return start, {}


def _matching(name: str, defined: Tasks, program: str = "") -> Tasks:
    if name in defined:
        return {name: defined[name]}
    if program == "tox" and "" in defined:
        return {"": defined[""]}
    if name.count("*") == 1:
        return {each: task for each, task in defined.items() if fnmatch(each, name)}
    return {}


def _default_tasks(program: str, defined: Tasks) -> list[str]:
    match program:
        case "make" | "just":
            return list(defined)[:1] or ["all"]
        case "task" | "mise":
            return ["default"] if "default" in defined else []
        case "tox" | "nox":
            return list(defined) or [""]
    return []


def _category_of_unnamed(program: str, tasks: Tasks) -> Category | None:
    return "test" if program in ("tox", "nox") and not tasks else None


def _is_built_in(program: str, name: str) -> bool:
    """A package manager's own verb, such as `npm ls`, where the project has no such task."""
    verbs = "i ci ls list why view info show outdated audit pack link config tasks trust use env"
    return program not in ("make", "just", "task") and name in verbs.split()
