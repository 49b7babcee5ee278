"""Divides a call's output among its commands.

A tool's result goes to the command that is known to run that tool. If there is none, the tool is
known by its output alone, and goes to the command that could have run it: a script, a task that
we cannot see into, or git with its hooks.
"""

import re
from dataclasses import dataclass, field

from lsp_recorder.model.steps import HOOK_CHECK, Category
from lsp_recorder.shell.checks.output_of_others import VERDICTS
from lsp_recorder.shell.checks.output_of_tests import TEST_READERS
from lsp_recorder.shell.checks.recognise import Command, Use
from lsp_recorder.shell.checks.runners import category_by_name
from lsp_recorder.shell.checks.tally import Reader, Tally, added, without_prefixes
from lsp_recorder.shell.checks.tools import BY_NAME, CheckTool, tool_of, without_launchers

READERS: dict[str, Reader] = TEST_READERS | {name: each.read for name, each in VERDICTS.items()}
# How runners announce a command, and their other lines that say nothing of its result
BANNER = re.compile(
    r"(?:\[[\w:.-]+\] )?[$>] (?P<command>.*)|task: \[|yarn run v|Done in |(?:\[\S+\] )?Finished in "
    r"|npm (?:warn|notice) "
)
_PRE_COMMIT = re.compile(r"^(\w[\w :-]{0,60})\.{3,80}(Passed|Failed)$", re.M)
_HOOK_FAILED = re.compile(r"^husky - pre-commit (?:script failed|hook exited)", re.M)
_FAILED_PACKAGE = re.compile(r"^(\S+/\S+) [\w:-]+: Failed$|^npm error location (\S+)", re.M)
_MAX_LINES = 50  # of banners, and of pre-commit's


@dataclass
class Printed:
    """One command's part of the output."""

    tallies: dict[str, Tally] = field(default_factory=dict)  # by the name of their reader
    task_failed: bool = False  # its runner said so
    some_task_failed: bool = False  # perhaps another command's
    failed_in: list[str] = field(default_factory=list)  # the packages that its runner names

    @property
    def is_bad(self) -> bool:
        return self.task_failed or any(tally.is_bad for tally in self.tallies.values())

    def failed_places(self) -> list[str]:
        """Empty unless each tool that failed said where."""
        bad = [tally for tally in self.tallies.values() if tally.is_bad]
        if self.failed_in or not all(tally.failed_in for tally in bad):
            return self.failed_in
        return list(dict.fromkeys(name for tally in bad for name in tally.failed_in))

    def says_all_passed(self, command: Command) -> bool:
        tallies = [self.tallies.get(use.tool.reader, Tally()) for use in command.uses]
        return bool(tallies) and all(tally.is_good for tally in tallies) and not self.is_bad

    def of_category(self, command: Command, category: Category) -> Tally | None:
        readers = {use.tool.reader for use in command.uses if use.tool.category == category}
        tallies = [tally for name, tally in self.tallies.items() if name in readers]
        return added(tallies) if tallies else None


def read_output(commands: list[Command], output: str) -> list[Printed]:
    """Each command's part. A command gains a `Use` for each tool that only the output shows."""
    parts = [Printed() for _ in commands]
    text = without_prefixes(output)
    _add_announced(commands, output)
    for name, read in READERS.items():
        owners = [n for n, command in enumerate(commands) if _runs(command, name)]
        if not owners and name in VERDICTS and not VERDICTS[name].is_in(text):
            continue
        if tallies := list(read(text)):
            owners = owners or _adopt(commands, BY_NAME[name])
            _share_out(name, tallies, [(commands[n], parts[n]) for n in owners])

    _add_pre_commit_hooks(commands, parts, text)
    for command, part in zip(commands, parts, strict=True):
        _read_runner(command, part, commands, output)
    return parts


def _runs(command: Command, reader: str) -> bool:
    return any(use.tool.reader == reader for use in command.uses)


def _is_open(command: Command) -> bool:
    """Whether it may run a tool that we do not know it to."""
    is_unread = [use.tool.reader not in READERS and not use.tool.is_silent for use in command.uses]
    return bool(command.unknown) or not command.uses or any(is_unread)


def _likeliest(commands: list[Command], category: Category) -> int | None:
    def rank(index: int) -> tuple[bool, bool, bool]:
        command = commands[index]
        return category not in command.categories(), not command.unknown, bool(command.request)

    able = [index for index, command in enumerate(commands) if _is_open(command)]
    ranked = sorted(able, key=rank)
    is_tied = len(ranked) > 1 and rank(ranked[0]) == rank(ranked[1]) and commands[ranked[0]].uses
    return ranked[0] if ranked and not is_tied else None


def _adopt(commands: list[Command], tool: CheckTool) -> list[int]:
    index = _likeliest(commands, tool.category)
    if index is None:
        return []
    command = commands[index]
    for use in command.uses:
        if use.tool.category == tool.category and use.tool.reader not in READERS:
            use.tool = tool  # what a task's name only promised
            return [index]
    wrapped = command.wrapped.uses if command.wrapped else []
    alike = [use for use in wrapped if use.tool.reader == tool.reader]
    command.uses.append(alike[0] if alike else Use(tool, command.cwd))
    return [index]


def _add_announced(commands: list[Command], output: str) -> None:
    """A line such as `$ tsc --noEmit` tells of a tool that may print nothing itself."""
    banners = filter(None, map(BANNER.match, output.split("\n")))
    announced = dict.fromkeys(banner["command"] for banner in banners if banner["command"])
    for line in list(announced)[:_MAX_LINES]:
        argv, _ = without_launchers(line.split())
        known = tool_of(argv) if argv else None
        if known and not any(_runs(command, known[0].reader) for command in commands):
            _adopt(commands, known[0])


def _share_out(name: str, tallies: list[Tally], owners: list[tuple[Command, Printed]]) -> None:
    """Runs of one tool can be told apart if each printed one summary. A failure is never lost."""
    whole = added(tallies)
    if len(owners) == len(tallies):
        for (_, part), tally in zip(owners, tallies, strict=True):
            part.tallies[name] = tally
    elif len(owners) == 1 or (owners and whole.is_bad):
        failed = " ".join(whole.failing + whole.failed_in)
        naming = [part for command, part in owners if _names_any(command, failed)]
        (naming or [owners[-1][1]])[0].tallies[name] = whole


def _names_any(command: Command, failed: str) -> bool:
    words = [word.strip("./") for use in command.uses for word in use.arguments]
    return any(len(word) > 2 and word in failed for word in words)


def _add_pre_commit_hooks(commands: list[Command], parts: list[Printed], text: str) -> None:
    for hook, result in _PRE_COMMIT.findall(text)[:_MAX_LINES]:
        category = category_by_name(hook.lower())
        if category is None or (index := _likeliest(commands, "lint")) is None:
            continue
        command, tool = commands[index], CheckTool(hook.strip(), category)
        if not parts[index].of_category(command, category):
            command.uses.append(Use(tool, command.cwd))
            parts[index].tallies[tool.reader] = Tally(
                broken=result == "Failed", fine=result == "Passed"
            )


def _read_runner(command: Command, part: Printed, commands: list[Command], output: str) -> None:
    request = command.request
    if command.name == HOOK_CHECK.format("commit"):
        part.task_failed = bool(_HOOK_FAILED.search(output))
    if request is None or request.runner.failure is None:
        return
    alike = [each for each in commands if each.request and each.request.program == request.program]
    own_tasks = command.tasks | set(request.tasks)
    for found in re.finditer(request.runner.failure, output, re.M):
        part.some_task_failed = True
        part.task_failed |= len(alike) == 1 or found.groupdict().get("task") in own_tasks
    if part.task_failed:
        part.failed_in = [a or b for a, b in _FAILED_PACKAGE.findall(output)]
