"""Finds the uses of a definition. Plain `references` finds about half of them.

It misses `Foo(…)` for a constructor, calls through subclasses and aliases, and overrides; and it
adds imports, annotations and the calls of related methods.
"""

import re
from dataclasses import dataclass
from typing import Literal

from lsp_recorder.languages.shapes import Occurrence
from lsp_recorder.review.breaks import Break
from lsp_recorder.symbols.tree import Spot, Tree

UseKind = Literal["call", "override", "import", "reference"]


@dataclass(frozen=True, order=True)
class Use:
    at: Spot
    lines: tuple[int, int]  # of the whole call
    kind: UseKind


class Finder:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._occurrences: dict[Spot, list[tuple[Spot, Occurrence]]] = {}

    async def uses(self, change: Break) -> list[Use]:
        """A `reference` takes the definition as a value. Only a checker knows if that breaks."""
        old = change.old
        at = Spot(change.path, *old.at)
        module = self._tree.module(change.path)
        assert module
        owner = module.definitions.get(old.owner or "")
        owner_at = Spot(change.path, *owner.at) if owner else None
        found: list[Use] = []
        if old.kind != "constructor" or at != owner_at:
            found += await self._direct(change, at)
        if (
            owner_at
            and old.kind == "constructor"
            and (at == owner_at or not module.constructor_finds_calls)
        ):
            found += await self._constructions(change, owner_at)
        elif owner_at and old.kind in ("method", "property"):
            found += await self._overrides(owner_at, old.name)
        return sorted(
            {
                (use.at.path, use.at.line): use
                for use in sorted(found, key=lambda u: u.kind != "reference")
            }.values()
        )

    async def _direct(self, change: Break, at: Spot) -> list[Use]:
        found = []
        is_member = change.old.kind in ("method", "property", "constructor")
        for spot, occurrence in await self._references(at):
            role = occurrence.role
            is_import = role in ("import", "alias")
            if (
                role == "definition"
                or (is_import and not change.is_gone)
                or not _may_matter(change, occurrence)
            ):
                continue
            if is_member and not await self._leads_to(spot, change):
                continue
            is_sure = role == "call" or change.is_gone or change.old.kind == "property"
            found.append(
                Use(
                    spot,
                    occurrence.lines,
                    "import" if is_import else "call" if is_sure else "reference",
                )
            )
        return found

    async def _leads_to(self, spot: Spot, change: Break) -> bool:
        """References to a method include those to its overrides and to what it overrides."""
        module = self._tree.module(change.path)
        if change.old.kind == "constructor" and module and module.constructor_finds_calls:
            return True
        lines = range(change.old.at[0], change.old.last_line + 1)
        return any(
            d.path == change.path and d.line in lines for d in await self._tree.definitions(spot)
        )

    async def _constructions(self, change: Break, owner: Spot) -> list[Use]:
        found, waiting, done = [], [owner], set()
        while waiting:
            done.add(current := waiting.pop())
            if module := self._tree.module(current.path):
                found += [
                    Use(Spot(current.path, *at), (at[0], at[0]), "call")
                    for at in module.own_class_calls(current.point)
                ]
            for spot, occurrence in await self._references(current):
                if occurrence.role in ("call", "value") and _may_matter(change, occurrence):
                    found.append(
                        Use(
                            spot,
                            occurrence.lines,
                            "call" if occurrence.role == "call" else "reference",
                        )
                    )
                elif (
                    (heir := _heir(spot, occurrence))
                    and heir not in done
                    and not self._member(heir, change.old.name)
                ):
                    waiting.append(heir)
        return found

    async def _overrides(self, owner: Spot, name: str) -> list[Use]:
        found, waiting, done = [], [owner], set()
        while waiting:
            done.add(current := waiting.pop())
            for spot, occurrence in await self._references(current):
                if (heir := _heir(spot, occurrence)) and heir not in done:
                    waiting.append(heir)
                    if member := self._member(heir, name):
                        found.append(Use(member, (member.line, member.line), "override"))
        return found

    def _member(self, owner: Spot, name: str) -> Spot | None:
        module = self._tree.module(owner.path)
        at = module.member(owner.point, name) if module else None
        return Spot(owner.path, *at) if at else None

    async def _references(self, at: Spot) -> list[tuple[Spot, Occurrence]]:
        """With those that go through an import's alias."""
        if at not in self._occurrences:
            found = self._occurrences[at] = []
            for spot in await self._tree.references(at):
                if spot != at and (module := self._tree.module(spot.path)):
                    found.append((spot, module.occurrence(spot.point)))
            for spot, occurrence in list(found):
                if (
                    occurrence.role == "alias"
                    and occurrence.follow
                    and occurrence.follow != spot.point
                ):
                    through = await self._references(Spot(spot.path, *occurrence.follow))
                    found += [entry for entry in through if entry[1].role != "alias"]
        return self._occurrences[at]


def _heir(spot: Spot, occurrence: Occurrence) -> Spot | None:
    return (
        Spot(spot.path, *occurrence.follow)
        if occurrence.role == "base" and occurrence.follow
        else None
    )


def _may_matter(change: Break, occurrence: Occurrence) -> bool:
    if not change.only_keywords or occurrence.role != "call":
        return True
    return bool(
        re.search(
            rf"\*\*|\b(?:{'|'.join(map(re.escape, change.only_keywords))})\s*=", occurrence.text
        )
    )
