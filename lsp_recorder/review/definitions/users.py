"""Finds the users of a changed definition, and says for each how the change affects it.

What is gone can be asked about in the old tree only. All else is asked in the new one, so that
most commits need no server on their parent.
"""

import re
from dataclasses import dataclass
from typing import Literal

from lsp_recorder.code.finder import Finder, Reference
from lsp_recorder.code.sources import Error, Sources, Spot
from lsp_recorder.code.uses import Target, Use, find_uses
from lsp_recorder.languages.registry import language_of
from lsp_recorder.languages.shapes import Definition, Occurrence
from lsp_recorder.review.definitions.changes import DefinitionChange
from lsp_recorder.review.definitions.fit import Affected, Site, effect_on
from lsp_recorder.review.definitions.likely_uses import likely_among
from lsp_recorder.review.subject import Subject

UserKind = Literal["call", "reference", "import", "override", "implied", "possible"]


@dataclass
class User:
    """In the new tree's lines."""

    path: str
    line: int
    kind: UserKind
    lines: tuple[int, int]  # of the statement, in which an error is this use's
    is_changed: bool = False
    affected: Affected | None = None
    is_broken: bool = False  # it has a new error
    is_likely: bool = True  # if not, it is only listed: no finding or error is put down to it

    @property
    def is_misfit(self) -> bool:
        return self.affected is not None and self.affected.effect != "relies"

    def has_one_of(self, errors: list[Error]) -> bool:
        first, last = self.lines
        return any(each.at.path == self.path and first <= each.at.line <= last for each in errors)


class Users:
    def __init__(self, subject: Subject, base: Sources, tip: Sources, has_checker: bool) -> None:
        self._subject, self._has_checker = subject, has_checker
        self._base, self._tip = Finder(base), Finder(tip)

    async def of(self, change: DefinitionChange, errors: list[Error]) -> list[User]:
        users = await (self._of_gone(change, errors) if change.is_gone else self._of_kept(change))
        users += await self._overrides(change, errors)
        gravest_last = sorted(
            users, key=lambda user: (bool(user.affected), user.is_likely, user.kind == "call")
        )
        by_line = {(user.path, user.line): user for user in gravest_last}
        return [by_line[key] for key in sorted(by_line)]

    async def _of_gone(self, change: DefinitionChange, errors: list[Error]) -> list[User]:
        """A checker reports the import of such a name, and then nothing about its calls."""
        target = Target.of(self._base.tree, change.path, change.old)
        uses = await find_uses(self._base, target, is_thorough=target.is_member)
        sure = _as_references(uses.of("direct", "import"))
        if change.aspect("hidden"):
            sure = [each for each in sure if each.at.path != change.path]
        untyped = _as_references(likely_among(uses, self._base, change.path, change.old))

        imports = filter(None, (self._from_base(each, "import") for each in sure if each.is_import))
        import_fails = any(user.has_one_of(errors) for user in imports)

        users = []
        for reference in [*sure, *untyped]:
            kind: UserKind = "import" if reference.is_import else "call"
            user = self._from_base(reference, "possible" if reference in untyped else kind)
            if user and (user.is_changed or await self._leads_nowhere(user, reference)):
                lacks_its_error = self._would_be_told(user.path) and not import_fails
                is_sure = reference in sure and not lacks_its_error
                user.affected = Affected("breaks" if is_sure else "may break", change.aspects[0])
                users.append(user)
        return users

    async def _leads_nowhere(self, user: User, reference: Reference) -> bool:
        """It may now lead to a base class, or to a new import."""
        found = await self._tip.definitions(Spot(user.path, user.line, reference.at.column))
        # With nothing behind an import, some servers lead to the import itself.
        return all(self._tip.tree.occurrence(s).role in ("import", "alias") for s in found)

    async def _of_kept(self, change: DefinitionChange) -> list[User]:
        definition = change.new or self._constructor_stand_in(change)
        if definition is None:
            return []
        target = Target.of(self._tip.tree, change.new_path, definition)
        may_break = not change.is_of_behaviour and change.aspects[0].kind != "type"
        uses = await find_uses(self._tip, target, is_thorough=may_break and target.is_member)

        users = [self._in_tip(change, each) for each in _as_references(uses.of("direct"))]
        for reference in _as_references(uses.of("indirect", "unchecked")):
            users.append(self._in_tip(change, reference, is_possible=True))
            users[-1].affected = None

        likely = likely_among(uses, self._tip, change.new_path, definition) if may_break else []
        likely_places = {use.at for use in likely}
        for reference in _as_references(uses.of("unresolved")):
            users.append(self._in_tip(change, reference, is_possible=True))
            if reference.at not in likely_places:
                users[-1].affected, users[-1].is_likely = None, False
        return users

    def _constructor_stand_in(self, change: DefinitionChange) -> Definition | None:
        """For a class that now inherits its constructor."""
        module = self._tip.tree.module(change.new_path)
        owner = module.definitions.get(change.old.owner or "") if module else None
        if owner is None:
            return None
        return Definition(change.old.name, owner.full_name, "constructor", owner.at, owner.node, 0)

    def _in_tip(
        self, change: DefinitionChange, reference: Reference, is_possible: bool = False
    ) -> User:
        at, occurrence = reference
        module = self._tip.tree.module(at.path)
        assert module
        kind: UserKind = "call" if occurrence.role == "call" else "reference"
        lines = module.statement_lines(occurrence.node) if occurrence.node else occurrence.lines
        user = User(at.path, at.line, "possible" if is_possible else kind, lines)
        user.is_changed = self._subject.has_changed(at.path, occurrence.lines)

        is_typed = language_of(at.path).is_typed(at.path) and not is_possible
        site = Site(module, occurrence, is_typed, self._has_checker and is_typed)
        user.affected = effect_on(change, site)
        if is_possible and user.affected:
            is_misfit = user.affected.effect != "relies"
            user.affected = Affected("may break", user.affected.aspect) if is_misfit else None
        return user

    def _from_base(self, reference: Reference, kind: UserKind) -> User | None:
        """None if its file is gone."""
        at, (first, last) = reference.at, reference.occurrence.lines
        path, line = self._subject.near_in_tip(at.path, at.line)
        if path not in self._tip.tree.all_files:
            return None
        moved = line - at.line
        user = User(path, line, kind, (first + moved, last + moved))
        is_edited = self._subject.in_tip(at.path, at.line)[1] is None
        user.is_changed = is_edited or self._subject.has_changed(path, user.lines)
        return user

    def _would_be_told(self, path: str) -> bool:
        """Whether a broken use here would have an error, so that one without is in doubt."""
        return self._has_checker and language_of(path).is_typed(path)

    async def _overrides(self, change: DefinitionChange, errors: list[Error]) -> list[User]:
        if change.aspect("members"):
            return await self._lacking_members(change, errors)
        if change.old.kind not in ("method", "property") or change.is_of_behaviour:
            return []

        module = self._base.tree.module(change.path)
        assert module
        asks_base = change.is_gone or module.has_implicit_interfaces
        finder, path = (self._base, change.path) if asks_base else (self._tip, change.new_path)
        owner = Target.of(finder.tree, path, change.old).owner
        if owner is None or (module.has_implicit_interfaces and change.is_gone):
            return []

        users = []
        for spot in await finder.overrides(owner, change.old.name):
            if user := self._as_override(spot, asks_base):
                if change.aspects[0].kind != "type":
                    user.affected = Affected("may break", change.aspects[0])
                users.append(user)
        return users

    def _as_override(self, spot: Spot, is_in_base: bool) -> User | None:
        module = (self._base if is_in_base else self._tip).tree.module(spot.path)
        known = module.definitions.values() if module else ()
        header = (spot.line, next((e.last_line for e in known if e.at == spot.point), spot.line))
        if is_in_base:
            return self._from_base(Reference(spot, Occurrence("definition", header)), "override")
        is_changed = self._subject.has_changed(spot.path, header)
        return User(spot.path, spot.line, "override", header, is_changed)

    async def _lacking_members(self, change: DefinitionChange, errors: list[Error]) -> list[User]:
        """The classes that do not implement a newly required method."""
        aspect, module = change.aspect("members"), self._tip.tree.module(change.new_path)
        assert aspect and module and change.new
        members = (module.definitions[f"{change.new.full_name}.{name}"] for name in aspect.names)
        methods = [each.name for each in members if each.signatures]
        if not methods:
            return []
        if module.has_implicit_interfaces:
            return await self._no_longer_implementing(change, errors)

        users = []
        for subclass in await self._tip.lacking(Spot(change.new_path, *change.new.at), methods):
            user = User(subclass.path, subclass.line, "override", (subclass.line, subclass.line))
            user.affected = Affected("breaks", aspect)
            users.append(user)
        return users

    async def _no_longer_implementing(
        self, change: DefinitionChange, errors: list[Error]
    ) -> list[User]:
        """A type may fit an interface by chance, so only one that an error names counts."""
        said = " ".join(error.message for error in errors if change.name in error.message)
        if not said:
            return []
        users = []
        for spot in await self._base.tree.implementations(Spot(change.path, *change.old.at)):
            user = self._as_override(spot, is_in_base=True)
            if user and re.search(rf"\b{re.escape(self._base.tree.word_at(spot))} does not", said):
                user.affected = Affected("breaks", change.aspects[0])
                users.append(user)
        return users


def _as_references(uses: list[Use]) -> list[Reference]:
    """A definition is no user, though it stands where a field is given a value."""
    return [
        Reference(use.at, use.occurrence) for use in uses if use.occurrence.role != "definition"
    ]
