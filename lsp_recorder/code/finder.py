"""The small questions about names that `uses.py` is built from."""

from collections.abc import Container
from contextlib import suppress
from functools import cache
from pathlib import PurePath
from typing import NamedTuple

from lsp_recorder.code.sources import Sources, Spot
from lsp_recorder.languages.prose import ProseMap
from lsp_recorder.languages.registry import language_of
from lsp_recorder.languages.shapes import DEFAULT_EXPORT, Binding, Definition, Occurrence
from lsp_recorder.servers.launch import RefusedError


class Reference(NamedTuple):
    at: Spot
    occurrence: Occurrence

    @property
    def is_import(self) -> bool:
        return self.occurrence.role in ("import", "alias")

    @property
    def subclass(self) -> Spot | None:
        """The class that inherits, if this reference is its base."""
        if self.occurrence.role == "base" and self.occurrence.follow:
            return Spot(self.at.path, *self.occurrence.follow)
        return None


class Finder:
    """It remembers answers, so use a new one when the tree's texts change."""

    def __init__(self, tree: Sources) -> None:
        self.tree = tree
        self._references: dict[Spot, list[Reference]] = {}
        self._definitions: dict[Spot, list[Spot]] = {}
        self.spots_of = cache(tree.spots_of)
        self._prose = cache(lambda path: ProseMap(path, "\n".join(tree.lines(path))))

    def is_prose(self, at: Spot) -> bool:
        if module := self.tree.module(at.path):
            return module.is_prose(at.point)
        return self._prose(at.path).holds(at.point)

    async def is_declaration(self, at: Spot, name: str) -> bool:
        return self.tree.occurrence(at).role == "definition"

    async def references(self, at: Spot) -> list[Reference]:
        """With those that go through an import's alias."""
        if at in self._references:
            return self._references[at]

        spots = [spot for spot in await self.tree.references(at) if spot != at]
        found = self._references[at] = [Reference(s, self.tree.occurrence(s)) for s in spots]
        for spot, occurrence in list(found):
            if occurrence.role == "alias" and occurrence.follow not in (None, spot.point):
                through = await self.references(Spot(spot.path, *occurrence.follow or spot.point))
                found += [each for each in through if each.occurrence.role != "alias"]
        return found

    async def definitions(self, at: Spot) -> list[Spot]:
        if at not in self._definitions:
            self._definitions[at] = await self.tree.definitions(at)
        return self._definitions[at]

    async def targets(self, at: Spot) -> list[Spot]:
        """The definitions of a word that may be no name. Some servers refuse to look those up."""
        with suppress(RefusedError):
            return await self.definitions(at)
        return []

    async def leads_to(self, at: Spot, path: str, lines: Container[int]) -> bool:
        return any(each.path == path and each.line in lines for each in await self.targets(at))

    async def constructions(self, owner: Spot, constructor: str) -> list[Reference]:
        """Where a class, or a subclass with no constructor of its own, is called or passed on."""
        found: list[Reference] = []
        waiting, done = [owner], set()
        while waiting:
            current = waiting.pop()
            done.add(current)

            module = self.tree.module(current.path)
            for point, call in module.own_class_calls(current.point) if module else ():
                found.append(Reference(Spot(current.path, *point), call))

            for reference in await self.references(current):
                subclass = reference.subclass
                if reference.occurrence.role in ("call", "value"):
                    found.append(reference)
                elif subclass and subclass not in done and not self._member(subclass, constructor):
                    waiting.append(subclass)
        return found

    async def overrides(self, owner: Spot, name: str) -> list[Spot]:
        module = self.tree.module(owner.path)
        if module and module.has_implicit_interfaces:
            member = self._member(owner, name)
            is_of_interface = any(
                e.is_required and e.name == name for e in module.definitions.values()
            )
            return await self.tree.implementations(member) if member and is_of_interface else []
        members = [self._member(subclass, name) for subclass in await self._subclasses(owner)]
        return [member for member in members if member]

    async def lacking(self, owner: Spot, names: list[str]) -> list[Spot]:
        """The classes that must have these members, and do not get all of them."""
        lacking = []
        waiting, done = [(owner, names)], {owner}
        while waiting:
            current, wanted = waiting.pop()
            for subclass in await self._direct_subclasses(current):
                missing = [name for name in wanted if not self._member(subclass, name)]
                module = self.tree.module(subclass.path)
                if not missing or subclass in done or module is None:
                    continue
                done.add(subclass)
                if not module.is_abstract(subclass.point):
                    lacking.append(subclass)
                elif module.subclasses_have_subclasses:
                    waiting.append((subclass, missing))
        return lacking

    async def _subclasses(self, owner: Spot) -> list[Spot]:
        module = self.tree.module(owner.path)
        found = await self._direct_subclasses(owner)
        for subclass in found if module and module.subclasses_have_subclasses else ():
            found += [each for each in await self._direct_subclasses(subclass) if each not in found]
        return found

    async def _direct_subclasses(self, owner: Spot) -> list[Spot]:
        subclasses = (reference.subclass for reference in await self.references(owner))
        return [subclass for subclass in subclasses if subclass]

    async def through_bindings(self, path: str, definition: Definition) -> list[Reference]:
        """Uses by way of `require` and default imports, which servers do not all follow."""
        if not definition.is_exported:
            return []
        language, file = language_of(path), PurePath(path)
        found: list[Reference] = []
        stem = "./" if file.stem == "index" else f"/{file.stem}"
        for importer in self.tree.files_with(stem):
            module = self.tree.module(importer)
            if module is None or (language.is_typed(importer) and not definition.is_default):
                continue
            for binding in module.bindings():
                if language.imports_file(importer, binding.source, path):
                    found += await self._through(importer, binding, definition)
        return found

    async def _through(
        self, path: str, binding: Binding, definition: Definition
    ) -> list[Reference]:
        local = Spot(path, *binding.local)
        name = DEFAULT_EXPORT if definition.is_default else definition.name
        if binding.name not in (name, "*"):
            return []

        found = []
        for spot in await self.tree.references(local):
            if spot.path != path:
                continue
            after = spot.column + len(self.tree.word_at(local)) + 1
            member = Spot(path, spot.line, after)
            has_dot = self.tree.line(path, spot.line)[after - 2 : after - 1] == "."
            if binding.name == "*" and has_dot and self.tree.word_at(member) == name:
                found.append(member)
            elif binding.name == name or (definition.is_default and not has_dot):
                found.append(spot)
        return [Reference(spot, self.tree.occurrence(spot)) for spot in found]

    def _member(self, owner: Spot, name: str) -> Spot | None:
        module = self.tree.module(owner.path)
        at = module.member(owner.point, name) if module else None
        return Spot(owner.path, *at) if at else None
