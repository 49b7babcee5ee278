"""The changes to definitions in all the files of a review."""

import re
from collections.abc import Iterator

from lsp_recorder.git.history import FileChange
from lsp_recorder.languages.module import Module
from lsp_recorder.languages.registry import language_of
from lsp_recorder.review.definitions.changes import DefinitionChange, FilePair
from lsp_recorder.review.subject import Subject


def changes_in(subject: Subject) -> list[DefinitionChange]:
    found: list[DefinitionChange] = []
    for file in subject.changes:
        old = subject.before.module(file.old_path)
        if old is None or (file.before == file.after and file.path == file.old_path):
            continue
        stays = file.path == file.old_path
        pair = FilePair(file.old_path, old, subject.after.module(file.path) if stays else None)
        pair.elsewhere = dict(_moved_out(subject, file, pair))
        found += filter(_has_users, pair.changes())
    return found


def _moved_out(
    subject: Subject, file: FileChange, pair: FilePair
) -> Iterator[tuple[str, tuple[str, Module]]]:
    gone = pair.old.definitions.keys() - (pair.new.definitions if pair.new else {})
    language = language_of(file.old_path)
    for other in subject.changes if gone else ():
        if other.path == file.old_path or not language.share_names(file.old_path, other.path):
            continue
        if module := subject.after.module(other.path):
            yield from ((name, (other.path, module)) for name in gone & module.definitions.keys())


def _has_users(change: DefinitionChange) -> bool:
    """A test has none, and a special method none that a server can find."""
    if language_of(change.path).is_test_file(change.path):
        return not change.is_of_behaviour and not re.match(r"(?i)test|bench", change.old.name)
    is_special = change.old.name.startswith("__") and change.old.kind != "constructor"
    return not (is_special and change.is_of_behaviour)
