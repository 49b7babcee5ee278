"""Tests that were skipped, removed or lost an assertion, along with a change to their code."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import PurePath

from lsp_recorder.code.snapshot import Snapshot
from lsp_recorder.languages.registry import language_of
from lsp_recorder.languages.shapes import TestCase
from lsp_recorder.model.finding_kinds import WEAKENED_TEST
from lsp_recorder.model.findings import Finding
from lsp_recorder.review.definitions.callers import cause_of
from lsp_recorder.review.definitions.changes import DefinitionChange
from lsp_recorder.review.subject import Subject

_ALIKE = 0.8  # of a test and the one that it may have become
_SHARED_WORDS = 2  # of their names
_MAX_COMPARED = 200


def weakened_tests(subject: Subject, changes: list[DefinitionChange]) -> Iterator[Finding]:
    of_code = [each for each in changes if not language_of(each.path).is_test_file(each.path)]
    kept = [each for each in of_code if not each.is_gone and each.is_searched]
    gone = {each.name for each in of_code if each.is_gone}
    if not kept:
        return

    before = {file.path: _tests(subject.before, file.old_path) for file in subject.changes}
    after = {file.path: _tests(subject.after, file.path) for file in subject.changes}
    added: list[TestCase] = []
    for path, tests in after.items():
        added += [test for name, test in tests.items() if name not in before[path]]

    for file in subject.changes:
        successors = _successors(before[file.path], after[file.path])
        for name, old in before[file.path].items():
            new = successors.get(name)
            what = _weakening(old, new, added, gone)
            if what and (change := _covered(file.old_path, old, kept)):
                line = new.line if new else subject.near_in_tip(file.old_path, old.line)[1]
                yield Finding(
                    id=WEAKENED_TEST.id_of(file.path, name),
                    kind=WEAKENED_TEST,
                    level="blind-spot",
                    commit=subject.tip,
                    path=file.path,
                    line=line,
                    message=subject.workspace.redactor.trimmed(f"{_quoted(name)} {what}", 200),
                    cause=cause_of(subject, change),
                )


def _quoted(name: str) -> str:
    return f"the test “{name}”" if " " in name else name


def _tests(snapshot: Snapshot, path: str) -> dict[str, TestCase]:
    module = snapshot.module(path)
    return {test.name: test for test in module.tests()} if module else {}


def _successors(before: dict[str, TestCase], after: dict[str, TestCase]) -> dict[str, TestCase]:
    """What each test became: its namesake, or a new test in its place that has a like name."""
    olds, news = list(before), list(after)
    found = dict(after)
    matcher = SequenceMatcher(None, olds, news, autojunk=False)
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        gone = [name for name in olds[old_start:old_end] if name not in after]
        come = [name for name in news[new_start:new_end] if name not in before]
        for old, new in zip(gone, come, strict=False):
            if len(_words_of(old) & _words_of(new)) >= _SHARED_WORDS:
                found[old] = after[new]
    return found


def _words_of(name: str) -> set[str]:
    own = name if " " in name else name.rpartition(".")[2]
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]{3,}", own)} - {"test", "the"}


def _weakening(
    old: TestCase, new: TestCase | None, added: list[TestCase], gone: set[str]
) -> str | None:
    """What goes with the code that it tested, or moves to another test, is no weakening."""
    if old.is_skipped:
        return None
    if new and new.is_skipped:
        return "is now skipped"

    lost_words = set(old.text.split()) - set(new.text.split() if new else ())
    if lost_words & gone or (new and new.assertions >= old.assertions):
        return None
    if any(_is_alike(old, each) for each in added[:_MAX_COMPARED]):
        return None
    if new is None:
        return "was removed"
    return f"lost {old.assertions - new.assertions} of its {old.assertions} assertions"


def _is_alike(old: TestCase, other: TestCase) -> bool:
    matcher = SequenceMatcher(None, old.text.split(), other.text.split(), autojunk=False)
    is_moved = old.name.rpartition(".")[2] == other.name.rpartition(".")[2]
    return not other.is_skipped and (is_moved or matcher.quick_ratio() >= _ALIKE)


def _covered(path: str, test: TestCase, changes: list[DefinitionChange]) -> DefinitionChange | None:
    """A changed definition that the test names, or else one of the file that it is named after."""
    words = set(test.text.split())
    if named := [change for change in changes if change.name in words]:
        return named[0]
    stem = re.sub(r"^test_|[._-](?:test|spec)$", "", PurePath(path).stem)
    return next((change for change in changes if PurePath(change.path).stem == stem), None)
