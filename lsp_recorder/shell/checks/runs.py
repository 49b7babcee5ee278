"""Works out how each check in a shell call ended, from the call's output and its exit status.

A printed failure comes first, then the command's own exit status, then a printed success. Last
comes silence: of a tool that prints nothing when all is well, or of a runner that ends every
failure with a line of its own.
"""

import os
import re
from dataclasses import dataclass, field

from lsp_recorder.model.events import CallEnded
from lsp_recorder.model.steps import Outcome, Reason
from lsp_recorder.shell.checks.exit_status import Kept, Status, Statuses, kept_of
from lsp_recorder.shell.checks.git_hooks import hook_of
from lsp_recorder.shell.checks.places import files_named, lacks_a_package
from lsp_recorder.shell.checks.printed import BANNER, Printed, read_output
from lsp_recorder.shell.checks.recognise import Command, OwnChecks, Use, recognise
from lsp_recorder.shell.checks.tally import Tally, clean, without_prefixes
from lsp_recorder.shell.syntax import Script, parse

MAX_COMMANDS = 100  # of one call
_NOWHERE = os.devnull  # a folder with no files, so that no task has a definition
_IGNORED = re.compile(r"^make.*Error \d+ \(ignored\)$", re.M)
_NO_TESTS = re.compile(r"(?i)\bno tests?\b")
_DID_NOT_START = re.compile(
    r"command not found|: not found$|No module named \w+$|[Mm]issing script|Script not found"
    r"|No rule to make target|no task \S+ found|does not contain recipe|unrecognized (?:argu|subc)"
    r"|flag provided but not defined|[Uu]nknown (?:flag|option)|unexpected argument '"
    r"|are not trusted|no tasks defined|parallel golangci-lint is running|cd:.*[Nn]o such file"
    r"|ERR_PNPM_(?!RECURSIVE)|\bEPERM\b",
    re.M,
)


@dataclass
class Run:
    index: int  # of its pipeline
    command: Command
    printed: Printed = field(default_factory=Printed)
    outcome: Outcome = "unknown"
    reason: Reason | None = None
    is_hook: bool = False
    status: Status | None = None
    points_to: list[str] = field(default_factory=list)  # files, as its output names them

    def outcome_of(self, use: Use) -> Outcome:
        """How one of the command's tools did."""
        is_alone = all(other.tool == use.tool for other in self.command.uses)
        if is_alone or (self.outcome == "ok" and self.status == "passed"):
            return self.outcome
        tally = self.printed.tallies.get(use.tool.reader, Tally())
        if tally.is_bad:
            return "failed"
        return "ok" if tally.is_good and self.outcome != "unknown" else "unknown"


def runs_in(script: Script, ended: CallEnded, own: OwnChecks) -> tuple[list[Run], str | None]:
    """The checks that ran, and the label of an unknown command that could have been the tests."""
    runs = _candidates(script, own)
    if not runs:
        return [], None
    output = clean(ended.printed or ended.output)
    commands = [run.command for run in runs]
    for run, printed in zip(runs, read_output(commands, output), strict=True):
        run.printed = printed

    statuses = _statuses(script, runs, ended.exit_code, output)
    runs = [run for run in runs if statuses.of(run.index) != "not run"]
    checks = [run for run in runs if run.command.uses]
    for run in checks:
        kept = kept_of(script.pipelines[run.index], output.count("\n") + 1)
        run.status = _own_status(run, statuses, kept, ended, output)
        run.outcome, run.reason = _judged(run, kept, ended, output)
    for run in checks:
        run.points_to = _files_at_fault(run, without_prefixes(output))

    unread = (run.command for run in runs if "test" not in run.command.categories())
    return checks, next((command.unknown for command in unread if command.unknown), None)


def _files_at_fault(run: Run, output: str) -> list[str]:
    """Where a package is missing, a traceback's files are not at fault."""
    if run.outcome != "failed":
        return []
    if "test" in run.command.categories() and lacks_a_package(output):
        return []
    return files_named(output)


def _candidates(script: Script, own: OwnChecks) -> list[Run]:
    runs = []
    for index, (simple, *_) in enumerate(script.pipelines[:MAX_COMMANDS]):
        if hook := hook_of(simple):
            runs.append(Run(index, hook, is_hook=True))
            continue
        command = recognise(simple, own)
        if command.uses or command.unknown or command.runs_others:
            runs.append(Run(index, command))
    return runs


def _own_status(
    run: Run, statuses: Statuses, kept: Kept, ended: CallEnded, output: str
) -> Status | None:
    """How the check itself ended, which the command around it may hide."""
    status = statuses.of(run.index)
    if run.is_hook and status == "failed":
        status = None  # git can fail for reasons of its own
    if status is None and statuses.was_reached(run.index) and ended.exit_code == 0:
        status = _by_silence(run, kept, output)
    if status == "passed" and (run.command.hides_status or _IGNORED.search(output)):
        return None
    return status


def _statuses(script: Script, runs: list[Run], exit_code: int | None, output: str) -> Statuses:
    statuses = Statuses(script)
    statuses.note_echoed(output)
    ran = {run.index for run in runs if run.printed.tallies or run.printed.task_failed}
    for index in ran:
        statuses.note_ran(index)
    if exit_code:
        for run in runs:
            if run.printed.is_bad:
                statuses.note_failed(run.index, ran)

    passing = {run.index for run in runs if run.printed.says_all_passed(run.command)}
    if exit_code is None and _closes_with_success(runs[-1], script, output):
        exit_code = 0
    statuses.note_exit(exit_code, passing)
    return statuses


def _closes_with_success(run: Run, script: Script, output: str) -> bool:
    """Some agents do not tell the exit status. The last command's runner may."""
    success = run.command.request and run.command.request.runner.success
    is_last = run.index == len(script.pipelines) - 1
    has_failed = run.printed.some_task_failed
    return bool(success and is_last and not has_failed and re.search(success, output[-200:], re.M))


def _by_silence(run: Run, kept: Kept, output: str) -> Status | None:
    command = run.command
    if kept not in ("all", "start", "end"):
        return None
    said = [line for line in output.split("\n") if line and not BANNER.match(line)]
    is_cut = kept == "start" and output.strip()
    if not said and not is_cut and all(use.tool.is_silent for use in command.uses):
        return "passed"

    request = command.request
    if not request or request.is_quiet or request.runner.may_fail_silently or command.is_for_many:
        return None
    if request.runner.failure and command.tasks and kept != "start" and output.strip():
        return None if run.printed.some_task_failed or _DID_NOT_START.search(output) else "passed"
    return None


def _judged(run: Run, kept: Kept, ended: CallEnded, output: str) -> tuple[Outcome, Reason | None]:
    tallies, status = run.printed.tallies, run.status
    lead = run.printed.of_category(run.command, run.command.categories()[0])
    if any(tally.is_bad for tally in tallies.values()):
        return "failed", None
    if ended.failure in ("timeout", "interrupted"):
        return "unknown", "timeout"
    if ended.background:
        return "unknown", "background"
    if not tallies and status != "passed" and _could_not_start(ended, output):
        return "unknown", "not-found"
    if (lead and lead.passed == 0) or (not lead and _says_no_tests(run, output)):
        return "unknown", "no-tests"

    if run.printed.task_failed or status == "failed":
        return "failed", None
    if status == "passed" or (lead and lead.is_good and _is_whole(run, lead, kept)):
        return "ok", None
    return "unknown", "hidden"


def _could_not_start(ended: CallEnded, output: str) -> bool:
    return ended.exit_code in (126, 127) or bool(_DID_NOT_START.search(output[:2000]))


def _says_no_tests(run: Run, output: str) -> bool:
    """As a placeholder for a task does."""
    is_short = output.count("\n") < 10
    return run.command.categories() == ["test"] and is_short and bool(_NO_TESTS.search(output))


def _is_whole(run: Run, tally: Tally, kept: Kept) -> bool:
    """Where each package has its own result, a pipe may have dropped the one that failed."""
    if run.command.is_for_many:
        return kept == "all"
    return not tally.in_pieces or kept in ("all", "end", "failures")


def possible_tests(command_line: str) -> str | None:
    """By its text alone, a command in it that is or could be the tests."""
    for run in _candidates(parse(command_line, _NOWHERE), {}):
        if "test" in run.command.categories():
            return run.command.name
        if run.command.unknown:
            return run.command.unknown
    return None
