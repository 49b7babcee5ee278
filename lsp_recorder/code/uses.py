"""The one way of finding a definition's uses, for `report`, `review` and the MCP server.

The server's references are where the uses start, and they are corrected both ways. They miss
`Foo(…)` for a constructor, calls through aliases, and with some servers a type's uses and the calls
of a base's method. They add the calls of related methods. So each reference to a method, and each
other place that spells the name, is asked where it leads.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from lsp_recorder.code.finder import Finder, Reference
from lsp_recorder.code.sources import Sources, Spot
from lsp_recorder.languages.shapes import Definition, Occurrence

MAX_ASKED = 500  # references of one method, and other places with its name
_SAMPLED = 50

UseKind = Literal[
    "direct",
    "unchecked",  # a reference to a method, past the limit
    "import",
    "indirect",  # it leads to an interface, a base or an override
    "unresolved",  # it leads nowhere, as on a receiver with no type, or inside a macro
]


class Target(NamedTuple):
    """The definition whose uses are wanted."""

    name: str
    at: Spot
    name_lines: Collection[int]  # to which a server leads from a use
    is_callable: bool
    is_member: bool
    owner: Spot | None  # its class's name

    @classmethod
    def of(cls, tree: Sources, path: str, definition: Definition) -> "Target":
        module = tree.module(path)
        owner = module.definitions.get(definition.owner or "") if module else None
        return cls(
            definition.name,
            Spot(path, *definition.at),
            range(definition.at[0], max(definition.at[0], definition.last_line) + 1),
            is_callable=bool(definition.signatures),
            is_member=bool(definition.owner),
            owner=Spot(path, *owner.at) if owner else None,
        )

    def is_named_at(self, at: Spot) -> bool:
        return at.path == self.at.path and at.line in self.name_lines


class Use(NamedTuple):
    at: Spot
    kind: UseKind
    occurrence: Occurrence


@dataclass
class Uses:
    found: list[Use] = field(default_factory=list)
    unchecked: int = 0  # places past the limits
    has_namesakes: bool = False  # something else of that name is used too

    def of(self, *kinds: UseKind) -> list[Use]:
        return [use for use in self.found if use.kind in kinds]


async def find_uses(finder: Finder, target: Target, is_thorough: bool = False) -> Uses:
    """Unless it is thorough, it stops when a sample of the name's other places shows no use."""
    return await _Search(finder, target, is_thorough).run()


class _Search:
    def __init__(self, finder: Finder, target: Target, is_thorough: bool) -> None:
        self._finder, self._tree, self._target = finder, finder.tree, target
        self._is_thorough = is_thorough
        self._module = finder.tree.module(target.at.path)
        self._uses = Uses()

    async def run(self) -> Uses:
        target, module = self._target, self._module
        if module and target.is_member and target.name == module.constructor_name:
            await self._add_constructions(module.constructor_finds_calls)
        else:
            references = await self._references()
            await self._add(references, needs_check=target.is_member and target.is_callable)
            await self._add_overlooked(references)
        return self._uses

    async def _add_constructions(self, server_finds_them: bool) -> None:
        """Every class has a constructor of this name, so no other place is worth a question."""
        target = self._target
        is_implied = target.at == target.owner
        if not is_implied:
            await self._add(await self._references(), needs_check=not server_finds_them)
            self._uses.found = self._uses.of("direct", "unchecked", "import")

        if target.owner and (is_implied or not server_finds_them):
            for at, occurrence in await self._finder.constructions(target.owner, target.name):
                if occurrence.role == "call":
                    self._uses.found.append(Use(at, "direct", occurrence))

    async def _references(self) -> list[Reference]:
        at = self._target.at
        references = list(await self._finder.references(at))
        for definition in self._module.definitions.values() if self._module else ():
            if definition.at == at.point and not definition.owner:
                references += await self._finder.through_bindings(at.path, definition)
        return references

    async def _add(self, references: list[Reference], needs_check: bool) -> None:
        for number, reference in enumerate(references):
            # That is an overload or an override. For a field, though, an object's key is a use.
            if reference.occurrence.role == "definition" and self._target.is_callable:
                continue

            kind: UseKind = "direct"
            if reference.is_import:
                kind = "import"
            elif needs_check and number >= MAX_ASKED:
                kind = "unchecked"
                self._uses.unchecked += 1
            elif needs_check and not await self._leads_to_target(reference.at):
                kind = "indirect"
            self._uses.found.append(Use(reference.at, kind, reference.occurrence))

    async def _add_overlooked(self, references: list[Reference]) -> None:
        others = self._other_places(references)
        if not self._is_thorough:
            sample = others[:: len(others) // _SAMPLED + 1]
            if not any([await self._kind_at(spot) for spot in sample]):
                return

        self._uses.unchecked += len(others[MAX_ASKED:])
        for spot in others[:MAX_ASKED]:
            if kind := await self._kind_at(spot):
                self._uses.found.append(Use(spot, kind, self._tree.occurrence(spot)))

    def _other_places(self, references: list[Reference]) -> list[Spot]:
        """Where code spells the name, on lines that the references do not account for."""
        names = {self._target.name}
        for at, occurrence in references:  # rust-analyzer finds no use of an alias
            if occurrence.role == "alias" and occurrence.follow:
                names.add(self._tree.word_at(Spot(at.path, *occurrence.follow)))

        known = {(reference.at.path, reference.at.line) for reference in references}
        others = []
        for spot in (
            spot for name in sorted(names) if name for spot in self._finder.spots_of(name)
        ):
            is_known = (spot.path, spot.line) in known or self._target.is_named_at(spot)
            if not is_known and not self._finder.is_prose(spot):
                others.append(spot)
        return others

    async def _kind_at(self, at: Spot) -> UseKind | None:
        role = self._tree.occurrence(at).role
        if role == "definition":
            return None
        if role in ("import", "alias"):
            return "import" if await self._leads_to_target(at) else None
        if not await self._finder.targets(at):
            return "unresolved" if self._stands_like_a_use(at) else None

        kind: UseKind
        if await self._leads_to_target(at):
            kind = "direct"
        elif await self._leads_to_base(at):
            kind = "indirect"
        else:
            self._uses.has_namesakes |= self._stands_like_a_use(at)
            return None
        return None if await self._finder.is_declaration(at, self._target.name) else kind

    async def _leads_to_target(self, at: Spot) -> bool:
        return await self._finder.leads_to(at, self._target.at.path, self._target.name_lines)

    async def _leads_to_base(self, at: Spot) -> bool:
        """Whether it leads to a method that the target overrides."""
        target = self._target
        if not (target.is_member and target.is_callable):
            return False
        for method in await self._finder.targets(at):
            base = self._owner_of(method)
            if base and any(
                map(target.is_named_at, await self._finder.overrides(base, target.name))
            ):
                return True
        return False

    def _owner_of(self, method: Spot) -> Spot | None:
        module = self._tree.module(method.path) if method.path in self._tree.all_files else None
        if module is None:
            return None
        for each in module.definitions.values():
            owner = (
                module.definitions.get(each.owner or "") if each.name == self._target.name else None
            )
            if owner and owner.node.start_point[0] < method.line <= owner.node.end_point[0] + 1:
                return Spot(method.path, *owner.at)
        return None

    def _stands_like_a_use(self, at: Spot) -> bool:
        line = self._tree.line(at.path, at.line)
        before, after = line[: at.column - 1], line[at.column - 1 + len(self._tree.word_at(at)) :]
        if self._target.is_member:
            return before.endswith((".", "->", "::"))
        is_a_key = re.match(r"\s*(?::(?!:)|=(?![=>]))", after)
        is_used = self._tree.occurrence(at).role in ("call", "value")
        return is_used and not is_a_key and not before.endswith(".")


def one_for_each_line(target: Target, uses: Uses) -> list[Use]:
    """In order, and not on the definition's own line. A line counts by its surest use."""
    by_line: dict[tuple[str, int], Use] = {}
    for kinds in (("import",), ("direct", "unchecked"), ("indirect",), ("unresolved",)):
        for use in sorted(uses.of(*kinds), key=lambda use: use.at):
            if not target.is_named_at(use.at):
                by_line.setdefault((use.at.path, use.at.line), use)
    return [by_line[line] for line in sorted(by_line)]
