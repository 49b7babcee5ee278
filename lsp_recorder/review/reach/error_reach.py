"""Follows a change from name to name.

    def rate() -> float: …              the commit changed this surface, so `rate` is shaken
    def due(cart): return rate()        its result is inferred from that, so `due` is shaken too
    def bill() -> int: return due(c)    this can have a new error, but `bill` stays as it was

It goes by spelling and not by what a name leads to, so it errs towards too much. Where it cannot
follow a change, as of settings or of `import *`, everything is in reach.
"""

from functools import cache

from lsp_recorder.languages.language import Language
from lsp_recorder.languages.parts import Import, Part, Parts, words_in
from lsp_recorder.model.dialect import Server
from lsp_recorder.review.reach.by_change import CannotFollowError, ChangeReader
from lsp_recorder.review.reach.shaken import is_a_front
from lsp_recorder.review.subject import Subject

_MOST_FOLLOWED = 0.6  # of the files. Past that, following costs more than it saves.
_ALWAYS_FOLLOWED = 20


class ErrorReach:
    def __init__(
        self, subject: Subject, server: Server, language: Language, files: list[str]
    ) -> None:
        """`files` are the tip's sources."""
        self._subject, self._files = subject, files
        self._words, self._parts = cache(self._words_of), cache(self._parts_of)
        reader = ChangeReader(subject, language, self._parts)
        self._shaken, self._edited = reader.shaken, reader.edited

        self._is_everything = not language.has_reach
        try:
            for change in subject.changes if language.has_reach else ():
                if server.may_read(change.path) or server.may_read(change.old_path):
                    reader.take(change)
            self._spread()
        except CannotFollowError:
            self._is_everything = True

    def files(self) -> list[str]:
        changed = self._subject.by_path
        return [p for p in self._files if self._is_everything or p in changed or self._count(p)]

    def has(self, path: str, line: int) -> bool:
        """Whether an error at this line of the tip can be new."""
        change = self._subject.by_path.get(path)
        part = None if self._is_everything else self._parts(path).by_line.get(line)
        if part is None or (change and (change.old_path != path or not change.before)):
            return True
        definition = part.definition
        if (definition.full_name if definition else None) in self._edited[path]:
            return True
        words = part.words | words_in((definition and definition.owner) or "")
        return not words.isdisjoint(self._shaken.names_in(path))

    def _words_of(self, path: str) -> set[str]:
        return words_in(self._subject.after.content(path).decode(errors="replace"))

    def _parts_of(self, path: str) -> Parts:
        module = self._subject.after.module(path)
        if module is None:
            raise CannotFollowError
        return Parts(module)

    def _count(self, path: str) -> int:
        """How many of a file's words are shaken. It only ever grows."""
        shaken = self._shaken
        groups = [each for each in (shaken.names, shaken.local_names[path], shaken.modules) if each]
        return sum(len(self._words(path) & group) for group in groups) + shaken.is_inside_a_module(
            path
        )

    def _spread(self) -> None:
        done: dict[str, int] = {}
        while waiting := [path for path in self._files if self._count(path) != done.get(path, 0)]:
            if len({*done, *waiting}) > max(_MOST_FOLLOWED * len(self._files), _ALWAYS_FOLLOWED):
                raise CannotFollowError
            for path in waiting:
                done[path] = self._count(path)
                for taken in self._parts(path).imports:
                    self._spread_through_import(path, taken)
                names = self._shaken.names_in(path)
                for part in self._parts(path).all:
                    if not names.isdisjoint(part.words):
                        self._spread_through_part(path, part, names)

    def _spread_through_import(self, path: str, taken: Import) -> None:
        shaken, source = self._shaken, words_in(taken.source)
        is_of_a_module = not shaken.modules.isdisjoint({*source, taken.name}) or (
            not source and shaken.is_inside_a_module(path)
        )
        is_an_alias = taken.name != taken.local and taken.name in shaken.names_in(path)
        if is_of_a_module or is_an_alias:
            shaken.local_names[path].add(taken.local)
            if taken.local in ("*", "default"):
                shaken.add_module(path)
            elif taken.is_passed_on and (is_an_alias or is_a_front(path)):
                shaken.names.add(taken.local)

    def _spread_through_part(self, path: str, part: Part, names: set[str]) -> None:
        """An interface's member may be shaken by another's of its name, which must fit it."""
        definition = part.definition
        own = {definition.name} if definition and not definition.is_required else set()
        if not names.isdisjoint(part.depends_on - own):
            self._shaken.add_part(path, part)
        for line, code in part.lines.items():
            if (fields := part.fields_set_in(line)) and not names.isdisjoint(words_in(code)):
                self._shaken.names |= fields
