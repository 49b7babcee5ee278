"""The one way of finding a definition's uses. Plain `references` finds about half of them.

It misses `Foo(…)` for a constructor, calls through subclasses and aliases, and overrides; and it
adds imports and the calls of related methods.
"""

from collections.abc import Container
from typing import NamedTuple

from lsp_recorder.languages.shapes import Occurrence
from lsp_recorder.symbols.tree import Spot, Tree


class Reference(NamedTuple):
    at: Spot
    occurrence: Occurrence

    @property
    def is_import(self) -> bool:
        return self.occurrence.role in ("import", "alias")

    @property
    def heir(self) -> Spot | None:
        """The class that inherits, if this reference is its base."""
        if self.occurrence.role == "base" and self.occurrence.follow:
            return Spot(self.at.path, *self.occurrence.follow)
        return None


class Finder:
    """It remembers answers, so use a new one when the tree's texts change."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._references: dict[Spot, list[Reference]] = {}
        self._definitions: dict[Spot, list[Spot]] = {}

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

    async def leads_to(self, at: Spot, path: str, lines: Container[int]) -> bool:
        """References to a method include those to its overrides and to what it overrides."""
        return any(each.path == path and each.line in lines for each in await self.definitions(at))

    async def constructions(self, owner: Spot, constructor: str) -> list[Reference]:
        """Where a class, or a subclass with no constructor of its own, is called or passed on."""
        found: list[Reference] = []
        waiting, done = [owner], set()
        while waiting:
            current = waiting.pop()
            done.add(current)

            module = self.tree.module(current.path)
            for line, column in module.own_class_calls(current.point) if module else ():
                call = Occurrence("call", (line, line))
                found.append(Reference(Spot(current.path, line, column), call))

            for reference in await self.references(current):
                heir = reference.heir
                if reference.occurrence.role in ("call", "value"):
                    found.append(reference)
                elif heir and heir not in done and not self._member(heir, constructor):
                    waiting.append(heir)
        return found

    async def overrides(self, owner: Spot, name: str) -> list[Spot]:
        found = []
        waiting, done = [owner], set()
        while waiting:
            current = waiting.pop()
            done.add(current)
            for reference in await self.references(current):
                heir = reference.heir
                if heir and heir not in done:
                    waiting.append(heir)
                    if member := self._member(heir, name):
                        found.append(member)
        return found

    def _member(self, owner: Spot, name: str) -> Spot | None:
        module = self.tree.module(owner.path)
        at = module.member(owner.point, name) if module else None
        return Spot(owner.path, *at) if at else None
