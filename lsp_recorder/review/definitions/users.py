"""Finds the users of a changed definition, and says for each how the change affects it.

What is gone can be asked about in the old tree only. All else is asked in the new one, so that
most commits need no server on their parent.
"""

import re
from dataclasses import dataclass
from typing import Literal

from lsp_recorder.code.sources import Error, Sources, Spot
from lsp_recorder.code.uses import Finder, Reference
from lsp_recorder.languages.language import Language
from lsp_recorder.languages.registry import language_of
from lsp_recorder.languages.shapes import Definition, Occurrence
from lsp_recorder.review.definitions.changes import DefinitionChange
from lsp_recorder.review.definitions.fit import Affected, Site, effect_on
from lsp_recorder.review.subject import Subject

UseKind = Literal["call", "reference", "import", "override", "implied", "possible"]
_MAX_CONFIRMED = 300  # places of one name that are asked for their definition


@dataclass
class User:
    """In the new tree's lines."""

    path: str
    line: int
    kind: UseKind
    lines: tuple[int, int]  # of the statement, in which an error is this use's
    is_changed: bool = False
    affected: Affected | None = None
    is_broken: bool = False  # it has a new error

    @property
    def is_misfit(self) -> bool:
        return self.affected is not None and self.affected.effect != "relies"


class Users:
    def __init__(self, subject: Subject, base: Sources, tip: Sources, has_checker: bool) -> None:
        self._subject, self._has_checker = subject, has_checker
        self._base, self._tip = Finder(base), Finder(tip)

    async def of(self, change: DefinitionChange, errors: list[Error]) -> list[User]:
        users = await (self._of_gone(change) if change.is_gone else self._of_kept(change))
        users += await self._overrides(change, errors)
        gravest_last = sorted(users, key=lambda user: (bool(user.affected), user.kind == "call"))
        by_line = {(user.path, user.line): user for user in gravest_last}
        return [by_line[key] for key in sorted(by_line)]

    async def _of_gone(self, change: DefinitionChange) -> list[User]:
        sure, possible = await _uses(self._base, change.path, change.old)
        if change.aspect("hidden"):
            sure = [each for each in sure if each.at.path != change.path]
        untyped = await _on_untyped_receivers(self._base, change.path, change.old, sure + possible)

        users = []
        for reference in [*sure, *untyped]:
            kind: UseKind = "import" if reference.is_import else "call"
            user = self._from_base(reference, "possible" if reference in untyped else kind)
            if user and (user.is_changed or await self._leads_nowhere(user, reference)):
                is_sure = reference in sure and not self._would_be_told(user.path)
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
        sure, possible = await _uses(self._tip, change.new_path, definition)
        users = [self._in_tip(change, each) for each in sure if not each.is_import]
        for reference in possible:
            users.append(self._in_tip(change, reference, is_possible=True))
            users[-1].affected = None  # it goes through an interface or a base class

        if not change.is_of_behaviour and change.aspects[0].kind != "type":
            path, known = change.new_path, sure + possible
            for reference in await _on_untyped_receivers(self._tip, path, definition, known):
                users.append(self._in_tip(change, reference, is_possible=True))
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
        kind: UseKind = "call" if occurrence.role == "call" else "reference"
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

    def _from_base(self, reference: Reference, kind: UseKind) -> User | None:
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
        owner = _owner(finder.tree, path, change.old)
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


def _owner(tree: Sources, path: str, member: Definition) -> Spot | None:
    module = tree.module(path)
    owner = module.definitions.get(member.owner or "") if module else None
    return Spot(path, *owner.at) if owner else None


async def _uses(
    finder: Finder, path: str, definition: Definition
) -> tuple[list[Reference], list[Reference]]:
    """Its own uses, and those that may reach it through an interface or a base class."""
    at, owner = Spot(path, *definition.at), _owner(finder.tree, path, definition)
    module = finder.tree.module(path)
    assert module
    is_constructor = definition.kind == "constructor"
    finds_calls = is_constructor and module.constructor_finds_calls and at != owner

    sure: list[Reference] = []
    if is_constructor and owner and not finds_calls:
        sure += await finder.constructions(owner, definition.name)
        sure = [each for each in sure if each.occurrence.role == "call"]
    if is_constructor and at == owner:
        return sure, []

    found = await finder.references(at)
    if not definition.owner:
        found = [*found, *await finder.through_bindings(path, definition)]
    found = [each for each in found if each.occurrence.role != "definition"]
    if not definition.owner or not definition.signatures or finds_calls:
        return sure + found, []

    own, possible = await _own_and_possible(finder, path, definition, found)
    return sure + own, [] if is_constructor else possible


async def _own_and_possible(
    finder: Finder, path: str, method: Definition, found: list[Reference]
) -> tuple[list[Reference], list[Reference]]:
    """A server gives the uses of a method's relatives too. Its own lead back to it."""
    own, possible = [], []
    header = range(method.at[0], method.last_line + 1)
    for number, reference in enumerate(found):
        if number < _MAX_CONFIRMED and await finder.leads_to(reference.at, path, header):
            own.append(reference)
        else:
            possible.append(reference)
    return own, possible


async def _on_untyped_receivers(
    finder: Finder, path: str, member: Definition, known: list[Reference]
) -> list[Reference]:
    """Where `.name` leads nowhere, and the name or the receiver's makes it likely to be ours."""
    language = language_of(path)
    if not member.owner or member.kind == "constructor" or not language.common_methods:
        return []
    tree, found = finder.tree, {each.at for each in known}
    spots = [spot for spot in tree.spots_of(member.name) if spot not in found]
    spots = [spot for spot in spots if _is_access(tree, spot)][:_MAX_CONFIRMED]

    untyped = [spot for spot in spots if not await finder.definitions(spot)]
    is_its_own = len(untyped) == len(spots) and _is_distinctive(member, language, tree, path)
    likely = [spot for spot in untyped if is_its_own or _resembles(_receiver(tree, spot), member)]
    return [Reference(spot, tree.occurrence(spot)) for spot in likely]


def _is_access(tree: Sources, spot: Spot) -> bool:
    module = tree.module(spot.path)
    if module is None or not tree.line(spot.path, spot.line)[: spot.column - 1].endswith("."):
        return False
    return "identifier" in module.node_at(spot.point).type


def _receiver(tree: Sources, spot: Spot) -> str:
    before = tree.line(spot.path, spot.line)[: spot.column - 2]
    return re.split(r"\W", before[-100:].removesuffix("()").rstrip("?!"))[-1]


def _resembles(receiver: str, member: Definition) -> bool:
    """As `cart` or `empty_cart` resembles `ShoppingCart`."""

    def words(name: str) -> list[str]:
        return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)]

    return bool(set(words(receiver)[-1:]) & set(words(member.owner or "")[-1:]))


def _is_distinctive(member: Definition, language: Language, tree: Sources, path: str) -> bool:
    """No built-in type has its name, and nothing else in the project."""
    is_of_several_words = re.search(r"[a-z][A-Z]|[a-z]_[a-z]", member.name)
    if member.name in language.common_methods.split() or not (
        member.signatures or is_of_several_words
    ):
        return False
    others = (spot for spot in tree.spots_of(member.name) if spot != Spot(path, *member.at))
    return all(tree.occurrence(spot).role != "definition" for spot in others)
