"""Code that changed after the last test run, or with none."""

from collections.abc import Callable, Iterator
from pathlib import PurePath

from lsp_recorder.languages.file_kinds import MARKUP, is_testable
from lsp_recorder.languages.registry import family_of, language_of
from lsp_recorder.model.finding_kinds import UNTESTED_EDIT
from lsp_recorder.model.findings import Cause, Finding
from lsp_recorder.model.places import Edit
from lsp_recorder.model.steps import Tool
from lsp_recorder.review.runs_and_edits import Runs

BY_OTHERS = "by no recorded edit"
_MAX_FILES = 50
_SCRIPTS = ("", ".sh", ".bash", ".bats", ".zsh")


def untested_edits(runs: Runs, list_files: Callable[[], list[str]]) -> Iterator[Finding]:
    """Code counts unless the project has tests, and all of them are in other languages."""
    found = list(_after_the_last_run(runs))
    tests = [path for path in list_files() if language_of(path).is_test_file(path)] if found else []
    tested = set(map(_language_of, tests)) if any(map(is_testable, tests)) else set()
    for finding in found:
        language = _language_of(finding.path or "")
        if language is None or language in tested or not tested:
            yield finding


def _language_of(path: str) -> str | None:
    """None where a test can be anywhere: in the file itself, or in another language."""
    if PurePath(path).suffix in _SCRIPTS:
        return "shell"
    language = language_of(path)
    return family_of(path) if language.has_syntax and not language.has_tests_inside else None


def _after_the_last_run(runs: Runs) -> Iterator[Finding]:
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
            weak=bool(MARKUP.search(path)) and not language_of(path).is_test_file(path),
        )
