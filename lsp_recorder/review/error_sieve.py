"""Which errors are news: not old, not of missing packages, and in a file that is checked."""

import re
from collections.abc import Callable
from functools import cached_property

from lsp_recorder.code.sources import Error
from lsp_recorder.languages.language import Language
from lsp_recorder.review.subject import Subject


class ErrorSieve:
    def __init__(self, subject: Subject, language: Language) -> None:
        self._subject, self._language = subject, language
        self.missing: set[str] = set()  # packages that are not installed
        self.missing_in_the_way: set[str] = set()  # those of them that changed lines use

    def without_missing_packages(self, errors: list[Error]) -> list[Error]:
        """Of one file's errors."""
        missing = {error: name for error in errors if (name := self.missing_package(error))}
        for error, name in missing.items():
            self.missing.add(name)
            if self._is_in_the_way(error):
                self.missing_in_the_way.add(name)

        rest = []
        for error in errors:
            if error not in missing and not self._language.names_one_of(
                missing.values(), error.message
            ):
                rest.append(error)
        if not missing and not self.lacks_packages:
            return rest
        follows = self._language.follows_from_missing_packages
        return [error for error in rest if not follows(error.code, error.message)]

    def without_silenced(self, errors: list[Error]) -> list[Error]:
        line_text, is_silenced = self._subject.line_text, self._language.is_silenced
        return [each for each in errors if not is_silenced(line_text(each.at.path, each.at.line))]

    def missing_package(self, error: Error) -> str | None:
        """A module that the commit deleted is the project's own too."""
        name = self._language.unresolved_in(error.message)
        trees = (self._subject.after, self._subject.before)
        if name and any(self._language.is_own_import(name, error.at.path, each) for each in trees):
            return None
        return name

    def checks_file(self, path: str) -> bool:
        return self._checks(path, 0)

    def is_checked(self, error: Error) -> bool:
        """Whether the project checks this place, with the settings that we had."""
        subject, at = self._subject, error.at
        if not self._checks(at.path, at.line):
            return False
        package = self._language.missing_settings(
            at.path, subject.after, subject.workspace.repo.root
        )
        if package:
            self.missing.add(package)
            self.missing_in_the_way.add(package)
        return package is None

    @cached_property
    def _checks(self) -> Callable[[str, int], bool]:
        return self._language.checked_lines(self._subject.after)

    @cached_property
    def lacks_packages(self) -> bool:
        return self._language.lacks_packages(self._subject.after, self._subject.workspace.repo.root)

    def _is_in_the_way(self, error: Error) -> bool:
        """Whether the change adds this import, or a line that uses what it brings."""
        subject, at = self._subject, error.at
        added = subject.added_text(at.path)
        module = subject.after.module(at.path) if added else None
        if module is None:
            return bool(added)
        first, last = module.statement_lines(module.node_at(at.point))
        statement = b" ".join(subject.line_text(at.path, line) for line in range(first, last + 1))
        names = set(re.findall(rb"\w+", statement)) - {b"import", b"from", b"as", b"type", b"const"}
        return not names.isdisjoint(re.findall(rb"(?<![\w.])\w+", added))


def new_among(subject: Subject, now: list[Error], before: list[Error]) -> list[Error]:
    """One file's errors that the base did not have. An old error stays old when it moves."""
    olds = [(subject.in_tip(error.at.path, error.at.line)[1], error) for error in before]
    fresh = list(now)
    for key in (
        lambda line, error: (line, error.code, error.message),
        lambda line, error: (line, error.code, error.at.column),
        lambda line, error: (error.code, error.message),
    ):
        unmatched: dict[object, list[tuple[int | None, Error]]] = {}
        for entry in olds:
            unmatched.setdefault(key(*entry), []).append(entry)

        left = []
        for error in fresh:
            if twins := unmatched.get(key(error.at.line, error)):
                twins.pop()
            else:
                left.append(error)
        fresh, olds = left, [entry for twins in unmatched.values() for entry in twins]
    return fresh


def headline(subject: Subject, message: str) -> str:
    return subject.workspace.redactor.trimmed(message.partition("\n")[0], 300)
