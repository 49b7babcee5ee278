"""Code that changed after the last test run, or with none."""

from collections.abc import Iterator

from lsp_recorder.model.finding_kinds import UNTESTED_EDIT
from lsp_recorder.model.findings import Cause, Finding
from lsp_recorder.model.places import Edit
from lsp_recorder.model.steps import Tool
from lsp_recorder.review.runs_and_edits import Runs

BY_OTHERS = "by no recorded edit"
_MAX_FILES = 50


def untested_edits(runs: Runs) -> Iterator[Finding]:
    tests = runs.tests()
    if not tests:
        yield from _untested(runs, runs.changed_since(None), "changed, and no test was run")
        return

    fact = f"changed after the last test run ({tests[-1].name})"
    yield from _untested(runs, runs.changed_since(tests[-1]), fact)
    yield from _untested(runs, runs.changed_by_others(tests[-1]), f"{fact}, {BY_OTHERS}")


def _untested(runs: Runs, files: dict[str, tuple[Tool, Edit]], fact: str) -> Iterator[Finding]:
    for path, (tool, edit) in list(files.items())[:_MAX_FILES]:
        if any(not step.after_commit for step, _ in runs.unread_after(tool.time)):
            continue
        lines = edit.commit_lines if tool.commit else edit.lines
        yield Finding(
            id=UNTESTED_EDIT.id_of(tool.id, edit.path),
            kind=UNTESTED_EDIT,
            level="blind-spot",
            commit=tool.commit,
            path=path,
            line=lines[0][0] if lines else None,
            message=fact,
            cause=Cause(fact),
        )
