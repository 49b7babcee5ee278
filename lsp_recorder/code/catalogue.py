"""A tree's definitions, each with its uses. Symbols, the MCP server and `replay` all ask here.

The server's references are where the uses start. They are corrected both ways: a reference to a
method may lead to another class's, and a place that spells the name may have been left out.
"""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from lsp_recorder.code.outline import Declared, Definitions
from lsp_recorder.code.sources import Spot
from lsp_recorder.code.tree import Tree
from lsp_recorder.code.uses import Finder, Reference
from lsp_recorder.languages.prose import ProseMap
from lsp_recorder.servers.launch import RefusedError

_CONFIRMED = 200  # references of one method that are checked one by one
_SAMPLED, MAX_ASKED = 50, 500  # places of a name that its references do not account for

Reach = Literal["use", "import", "indirect"]  # the last through an interface, a base or an override


@dataclass
class Usage:
    uses: set[Spot] = field(default_factory=set)
    imports: set[Spot] = field(default_factory=set)
    indirect: set[Spot] = field(default_factory=set)
    unchecked: int = 0  # places past the limits


class Catalogue:
    """It remembers answers, so use a new one when the tree's texts change."""

    def __init__(
        self, tree: Tree, is_thorough: bool = False, outlines: dict[str, Definitions] | None = None
    ) -> None:
        """`is_thorough` is for one question that someone waits for, and not for a whole commit.

        `outlines` can outlive it, since each of them knows the text that it is of.
        """
        self.tree = tree
        self._is_thorough = is_thorough
        self.finder = Finder(tree)
        self.files = set(tree.files)
        self.refused: set[str] = set()  # files about which a question got no answer
        self.spots_of = cache(tree.spots_of)
        self._outlines = {} if outlines is None else outlines
        self._prose = cache(lambda path: ProseMap(path, "\n".join(tree.lines(path))))

    async def outline(self, path: str) -> Definitions:
        content = self.tree.content(path)
        if path in self._outlines and self._outlines[path].content == content:
            return self._outlines[path]

        if path not in self.refused:
            try:
                answer = await self.tree.document_symbols(path)
            except RefusedError:
                self.refused.add(path)
            else:
                self._outlines[path] = Definitions(self.tree, path, answer, self._is_thorough)
                return self._outlines[path]
        return Definitions(self.tree, path, None)

    def is_prose(self, at: Spot) -> bool:
        if module := self.tree.module(at.path):
            return module.is_prose(at.point)
        return self._prose(at.path).holds(at.point)

    async def targets(self, at: Spot) -> list[Spot]:
        with suppress(RefusedError):  # some servers refuse a position that is in no name
            return await self.finder.definitions(at)
        return []

    async def leads_to(self, at: Spot, declared: Declared) -> bool:
        with suppress(RefusedError):
            return await self.finder.leads_to(at, declared.at.path, declared.name_lines)
        return False

    async def declared_for(self, at: Spot, name: str) -> Declared | None:
        """The project's definition that a name stands for, unless that is a local."""
        for target in await self.targets(at):
            if target.path in self.files and (
                found := (await self.outline(target.path)).named_at(target.line, name)
            ):
                return found
        # Asked at a definition, some servers lead to its declaration, or nowhere.
        return (await self.outline(at.path)).named_at(at.line, name)

    async def usage(self, declared: Declared) -> Usage:
        await self.tree.load_users_of(declared.name)
        references = await self.finder.references(declared.at)

        module = self.tree.module(declared.at.path)
        for definition in module.definitions.values() if module else ():
            if definition.at == declared.at.point:
                bound = await self.finder.through_bindings(declared.at.path, definition)
                references = [*references, *bound]

        is_constructor = module is not None and module.constructor_name == declared.name
        are_its_calls = is_constructor and module is not None and module.constructor_finds_calls
        needs_check = declared.is_method and not are_its_calls
        usage = await self._sorted(declared, references, needs_check)

        if not is_constructor:
            await self._add_overlooked(usage, declared, references)
        elif needs_check:
            usage.uses |= await self._constructions(declared)
        return usage

    async def _sorted(
        self, declared: Declared, references: list[Reference], needs_check: bool
    ) -> Usage:
        usage = Usage()
        named = {(declared.at.path, line) for line in declared.name_lines}
        for number, reference in enumerate(references):
            at = reference.at
            is_checked = needs_check and number < (MAX_ASKED if self._is_thorough else _CONFIRMED)
            usage.unchecked += needs_check and not is_checked
            if reference.is_import:
                usage.imports.add(at)
                named.add((at.path, at.line))
            elif (at.path, at.line) in named or _is_another_declaration(reference, declared):
                continue
            elif is_checked and not await self.leads_to(at, declared):
                usage.indirect.add(at)
            else:
                usage.uses.add(at)
        return usage

    async def _constructions(self, constructor: Declared) -> set[Spot]:
        owner = constructor.parent
        if owner is None:
            return set()
        await self.tree.load_users_of(owner.name)
        found = await self.finder.constructions(owner.at, constructor.name)
        return {at for at, occurrence in found if occurrence.role == "call"}

    async def _add_overlooked(
        self, usage: Usage, declared: Declared, references: list[Reference]
    ) -> None:
        """What `references` left out: for gopls, a type's uses; for ty, calls of a base's method.

        The name's other places are asked for their definition. To be quick, a sample comes first,
        and the rest only if that shows the answer to be short.
        """
        known = {(reference.at.path, reference.at.line) for reference in references}
        known |= {(declared.at.path, line) for line in declared.name_lines}
        others = [s for s in self.spots_of(declared.name) if (s.path, s.line) not in known]
        for at, occurrence in references:  # rust-analyzer finds no use of an alias
            if occurrence.role == "alias" and occurrence.follow and self._is_thorough:
                alias = self.tree.word_at(Spot(at.path, *occurrence.follow))
                others += [s for s in self.spots_of(alias) if (s.path, s.line) not in known]
        usage.unchecked += len(others[MAX_ASKED:])

        if not self._is_thorough:
            sample = others[:: len(others) // _SAMPLED + 1]
            reaches = {await self._reach(spot, declared) for spot in sample}
            if reaches.isdisjoint(("use", "indirect")):
                return

        by_reach = {"use": usage.uses, "import": usage.imports, "indirect": usage.indirect}
        for spot in others[:MAX_ASKED]:
            if reach := await self._reach(spot, declared):
                by_reach[reach].add(spot)

    async def _reach(self, at: Spot, declared: Declared) -> Reach | None:
        role = self.tree.occurrence(at).role
        if role == "definition" or self.is_prose(at):
            return None
        if role in ("import", "alias"):
            return "import" if self._is_thorough and await self.leads_to(at, declared) else None

        reach: Reach
        if await self.leads_to(at, declared):
            reach = "use"
        elif declared.is_method and await self._leads_to_base(at, declared):
            reach = "indirect"
        else:
            return None

        is_declaration = (await self.outline(at.path)).named_at(at.line, declared.name)
        return None if is_declaration else reach

    async def _leads_to_base(self, at: Spot, method: Declared) -> bool:
        if self.tree.module(at.path) is None:  # we cannot read this language's subclasses
            return False
        base = await self.declared_for(at, method.name)
        if base is None or base.parent is None:
            return False
        overrides = await self.finder.overrides(base.parent.at, method.name)
        return any(s.path == method.at.path and s.line in method.name_lines for s in overrides)


def _is_another_declaration(reference: Reference, declared: Declared) -> bool:
    """An overload or an override. For a field, though, an object's key is a use."""
    return reference.occurrence.role == "definition" and declared.is_callable
