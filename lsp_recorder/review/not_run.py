"""The checks that the project's CI or pre-commit runs, and that the agent did not run on this code.

It is one line and never a finding: it holds for most commits, and few of those then fail.
"""

import re
import tempfile
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

from lsp_recorder.git.checkout import write_out
from lsp_recorder.git.tree import files_of
from lsp_recorder.model.record import Record
from lsp_recorder.model.steps import HOOK_CHECK, Check, CheckPart, Tool
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.review.runs_and_edits import Runs
from lsp_recorder.shell.checks.tools import BY_NAME, does_the_work_of, is_of_formatting

if TYPE_CHECKING:
    from lsp_recorder.shell.checks.of_ci import Expected

_SETTINGS = re.compile(
    r"(?:\.github/(?:workflows|actions)/|\.gitlab|ci/|\.ci/).*\.ya?ml|\.pre-commit-config\.yaml"
)
_MAX_FILES = 300
_PRE_COMMIT = "pre-commit run"
_FORMATTERS = {name.split()[0] for name in BY_NAME if is_of_formatting(name.split())}


def add_checks_not_run(workspace: Workspace, record: Record, commit: str | None) -> None:
    """The settings are those of that commit."""
    if not record.has_agent() or record.checked.tests == "no code":
        return
    of_ci, of_hooks = _expected(workspace, commit)
    runs = Runs(record)
    current = _runs_on_this_code(record, runs)
    if any(check.name in (_PRE_COMMIT, HOOK_CHECK.format("commit")) for check in current):
        of_hooks = []

    done = [part for check in current for part in check.tools()]
    names = {_PRE_COMMIT, *(check.name for check in current)}
    formatting = _formatting_commands(record, runs)
    missing = []
    for expected in [*of_ci, *of_hooks]:
        wanted = expected.part
        is_done = wanted.tool in names or any(does_the_work_of(part, wanted) for part in done)
        if not is_done and not any(_formats_for(command, wanted) for command in formatting):
            missing.append(expected.command)
    record.checked.not_run = list(dict.fromkeys(missing))


def _runs_on_this_code(record: Record, runs: Runs) -> list[Check]:
    current = (check for check in runs.of_commit if check.ran and runs.is_current(check))
    return [check for check in current if _may_reach_the_work(check, record)]


def _may_reach_the_work(check: Check, record: Record) -> bool:
    """Not a linter or a checker that was given only single files, and none that changed."""
    are_files = all(PurePath(path).suffix for path in check.scope)
    if check.category == "test" or not are_files:
        return True
    return not set(check.scope).isdisjoint(record.files_written())


def _formatting_commands(record: Record, runs: Runs) -> list[str]:
    edited = max((tool.time for tool, _ in runs.changed_since(None).values()), default=0)
    return [tool.command or "" for tool in record.of(Tool) if tool.formats and tool.time >= edited]


def _formats_for(command: str, check: CheckPart) -> bool:
    """One that names no formatter, such as `make fmt`, may run any."""
    words = check.tool.split()
    named = _FORMATTERS.intersection(re.findall(r"\w+", command))
    return is_of_formatting(words) and (not named or words[0] in named or check.tool not in BY_NAME)


def _expected(
    workspace: Workspace, commit: str | None
) -> tuple[list["Expected"], list["Expected"]]:
    """By CI, and by pre-commit. Tasks are looked up on disk, so the few files are written out."""
    files = files_of(workspace.repo, commit)
    settings = list(filter(_SETTINGS.fullmatch, files))
    if not settings:
        return [], []

    from lsp_recorder.shell.checks import definitions, of_ci  # they load the shell's grammar

    tasks = sorted(
        filter(definitions.DEFINES_TASKS.search, files), key=lambda path: path.count("/")
    )
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve() / "project"

        def content_of(path: str) -> bytes:
            return workspace.texts.content(files[path].blob) or b""

        write_out(root, [*settings, *tasks][:_MAX_FILES], content_of, {}, bool)
        (root / ".git").mkdir()  # where a runner stops looking upwards
        own = workspace.settings.checks
        return of_ci.checks_of_ci(root, own), of_ci.checks_of_pre_commit(root, own)
