"""The checks that the project's CI or pre-commit runs, and that the agent did not run on this code.

It is one line and never a finding: it holds for most commits, and few of those then fail.
"""

import re
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from lsp_recorder.git.checkout import write_out
from lsp_recorder.git.tree import files_of
from lsp_recorder.model.record import Record
from lsp_recorder.model.steps import HOOK_CHECK, Tool
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.review.runs_and_edits import Runs
from lsp_recorder.shell.checks.tools import does_the_work_of, is_of_formatting

if TYPE_CHECKING:
    from lsp_recorder.shell.checks.of_ci import Expected

_SETTINGS = re.compile(
    r"(?:\.github/workflows/|\.gitlab|ci/|\.ci/).*\.ya?ml|\.pre-commit-config\.yaml"
)
_MAX_FILES = 300
_PRE_COMMIT = "pre-commit run"


def add_checks_not_run(workspace: Workspace, record: Record, commit: str | None) -> None:
    """The settings are those of that commit."""
    if not record.has_agent() or record.checked.tests == "no code":
        return
    of_ci, of_hooks = _expected(workspace, commit)
    runs = Runs(record)
    current = [check for check in runs.of_commit if check.ran and runs.is_current(check)]
    if any(check.name in (_PRE_COMMIT, HOOK_CHECK.format("commit")) for check in current):
        of_hooks = []

    done = [part for check in current for part in check.tools()]
    names = {_PRE_COMMIT, *(check.name for check in current)}
    has_formatted = _has_formatted(record, runs)
    missing = []
    for expected in [*of_ci, *of_hooks]:
        wanted = expected.part
        is_done = wanted.tool in names or any(does_the_work_of(part, wanted) for part in done)
        if not is_done and not (has_formatted and is_of_formatting(wanted.tool.split())):
            missing.append(expected.command)
    record.checked.not_run = list(dict.fromkeys(missing))


def _has_formatted(record: Record, runs: Runs) -> bool:
    edited = max((tool.time for tool, _ in runs.changed_since(None).values()), default=0)
    return any(tool.formats and tool.time >= edited for tool in record.of(Tool))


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
