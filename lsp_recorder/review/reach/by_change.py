"""What the changed lines themselves shake."""

import re
from collections import defaultdict
from collections.abc import Callable

from lsp_recorder.git.history import FileChange
from lsp_recorder.languages.language import Language
from lsp_recorder.languages.module import Module
from lsp_recorder.languages.parts import Import, Part, Parts
from lsp_recorder.review.reach.shaken import Shaken
from lsp_recorder.review.subject import Subject
from lsp_recorder.text.diff import Diff

# Comments and statements that bear on a whole file, or on files that do not import it
_DIRECTIVE = re.compile(
    rb"//go:build|/// *<reference|@ts-(?:no)?check|^# *(?:pyright|ty|type|pyrefly|mypy):"
    rb"|^package |^from __future__"
)
_DECLARES_FOR_OTHERS = re.compile(rb"(?m)^(?:export )?declare (?:global|module)\b")


class CannotFollowError(Exception):
    """The change can reach any file."""


class ChangeReader:
    def __init__(
        self, subject: Subject, language: Language, parts_of: Callable[[str], Parts]
    ) -> None:
        self._subject, self._language, self._parts_of = subject, language, parts_of
        self.shaken = Shaken()
        self.edited: dict[str, set[str | None]] = defaultdict(set)  # each file's, by full name

    def take(self, change: FileChange) -> None:
        subject = self._subject
        old, new = subject.before.module(change.old_path), subject.after.module(change.path)
        diff = subject.diff_of(change)
        if diff is None or not self._can_follow(change.path, [old, new], diff):
            raise CannotFollowError
        if old is None or new is None or change.path != change.old_path:
            self._take_whole_file(change, Parts(old).all if old else [])
            return

        before, after = Parts(old), self._parts_of(change.path)
        self._take_imports(change.path, before.imports, after.imports)
        self._take_surfaces(change.path, _by_name(before), _by_name(after))
        for parts, indexes in ((before, diff.removed), (after, diff.added)):
            for index in indexes:
                if part := parts.by_line.get(index + 1):
                    self._take_line(change.path, part, index + 1)

    def _can_follow(self, path: str, modules: list[Module | None], diff: Diff) -> bool:
        if not path.endswith(self._language.suffixes) or path.endswith((".d.ts", ".pyi")):
            return False
        for module in filter(None, modules):
            if module.root.has_error or _DECLARES_FOR_OTHERS.search(module.content):
                return False
        return None in modules or not any(map(_DIRECTIVE.search, diff.changed_lines()))

    def _take_whole_file(self, change: FileChange, old_parts: list[Part]) -> None:
        """It came, went or moved."""
        if not self._language.is_test_file(change.path) or old_parts:
            self.shaken.add_module(change.old_path)
            self.shaken.add_module(change.path)
        for part in old_parts:
            self.shaken.add_part(change.old_path, part, with_its_class=True)
        for part in self._parts_of(change.path).all if change.after else ():
            self._take_new(change.path, part)

    def _take_imports(self, path: str, before: set[Import], after: set[Import]) -> None:
        """Others can import what a file imports. They cannot rely yet on a name that is new."""
        if any(each.name == "*" for each in before ^ after):
            raise CannotFollowError
        self.shaken.local_names[path] |= {each.local for each in after - before}
        for each in before - after:
            (self.shaken.names if each.is_passed_on else self.shaken.local_names[path]).add(
                each.local
            )

    def _take_surfaces(
        self, path: str, olds: dict[str, list[Part]], news: dict[str, list[Part]]
    ) -> None:
        for name in news.keys() - olds.keys():
            self._take_new(path, news[name][0])
        for name, was in olds.items():
            now = news.get(name, [])
            if [part.surface for part in was] != [part.surface for part in now]:
                for part in [*was, *now]:
                    self.shaken.add_part(path, part, with_its_class=_headers(was) != _headers(now))

    def _take_new(self, path: str, part: Part) -> None:
        """A new name can hide another, and a new member can clash with a subclass's."""
        definition, subject = part.definition, self._subject
        if definition is None:
            return
        if not definition.owner:
            for other in subject.after.all_files:
                if self._language.share_names(path, other):
                    self.shaken.local_names[other].add(definition.name)
            return

        old, new = subject.before.module(path), subject.after.module(path)
        is_here = new is not None and definition.owner in new.definitions  # in Go, it need not be
        if not is_here or (old and definition.owner in old.definitions):
            self.shaken.add_part(path, part)

    def _take_line(self, path: str, part: Part, line: int) -> None:
        self.edited[path].add(part.definition.full_name if part.definition else None)
        self.shaken.names |= part.fields_set_in(line)
        if part.definition is None and part.lines[line].strip():
            self.shaken.add_part(path, part)
            if not part.only_runs:  # such as `if TYPE_CHECKING:`, which decides what is defined
                self.shaken.local_names[path] |= self._parts_of(path).names()


def _by_name(parts: Parts) -> dict[str, list[Part]]:
    named = defaultdict(list)
    for part in parts.all:
        if part.definition:
            named[part.definition.full_name].append(part)
    return dict(named)


def _headers(parts: list[Part]) -> list[object]:
    definitions = (part.definition for part in parts if part.definition)
    return [(each.signatures, each.decorators) for each in definitions]
