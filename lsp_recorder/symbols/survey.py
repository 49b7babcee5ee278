"""Turns one session's clues into symbols, with one language's server.

Say the session ran `grep total`, and then changed a line of `pricing.py`. The file's outline puts
that line in `total`, whose references are its uses. Each hit of the search is then one of those
references, or leads to another definition (a namesake), or is mere text.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby, islice
from pathlib import PurePath
from typing import Literal

from lsp_recorder.languages.prose import ProseMap
from lsp_recorder.model.places import Location
from lsp_recorder.model.ranges import holds
from lsp_recorder.model.steps import Lookup
from lsp_recorder.servers import table
from lsp_recorder.servers.launch import RefusedError
from lsp_recorder.symbols.clues import ChangedLines, Clues, Line, Sought
from lsp_recorder.symbols.outline import Declared, Definitions
from lsp_recorder.symbols.sources import Spot
from lsp_recorder.symbols.tree import Tree
from lsp_recorder.symbols.uses import Finder, Reference

MAX_CHANGED, MAX_SYMBOLS = 80, 120
_NAMESAKES = 4  # definitions of one name. Past this, the search was for none in particular.
_CONFIRMED = 200  # references of one method that are checked one by one
_SAMPLED, _ASKED = 50, 500  # places of a name that its references do not account for
_PROBED_FILES = 20  # for a name whose search showed no lines

Reach = Literal["use", "indirect"]  # the second through an interface, a base or an override
HitKind = Literal["namesake", "text", "unresolved"]


@dataclass
class Measured:
    declared: Declared
    changed: bool = False
    searches: list[str] = field(default_factory=list)
    lookups: list[str] = field(default_factory=list)
    uses: set[Line] | None = None  # None until the server has answered
    imports: set[Line] = field(default_factory=set)
    indirect: set[Line] = field(default_factory=set)
    other_hits: dict[HitKind, set[Line]] = field(default_factory=lambda: defaultdict(set))

    def owns(self, line: Line) -> bool:
        is_name = line[0] == self.declared.at.path and line[1] in self.declared.name_lines
        return is_name or line in (self.uses or ()) or line in self.imports


class Survey:
    """What it has found stands if it is cut short."""

    def __init__(self, clues: Clues, tree: Tree) -> None:
        self.found: dict[Spot, Measured] = {}
        self.left_out: set[Spot] = set()  # past the limits
        self.refused: set[str] = set()  # files about which a question got no answer
        self._clues = clues
        self._tree = tree
        self._finder = Finder(tree)
        self._files = set(tree.files)
        self._outlines: dict[str, Definitions] = {}
        self._prose = cache(lambda path: ProseMap(path, "\n".join(tree.lines(path))))
        self._spots_of = cache(tree.spots_of)

    async def run(self) -> None:
        changed = []
        for path, lines in self._clues.changed.items():
            if path in self._files:
                changed += _changed_in(await self._outline(path), lines)
        for declared in changed:
            if measured := await self._measure(declared, MAX_CHANGED):
                measured.changed = True

        for lookup, place in self._clues.looked_up:
            await self._follow_lookup(lookup, place)
        for name, sought in self._clues.sought.items():
            await self._follow_search(name, sought)

    async def _outline(self, path: str) -> Definitions:
        if path not in self._outlines:
            answer = None
            try:
                answer = await self._tree.document_symbols(path)
            except RefusedError:
                self.refused.add(path)
            self._outlines[path] = Definitions(self._tree, path, answer)
        return self._outlines[path]

    async def _measure(self, declared: Declared, limit: int = MAX_SYMBOLS) -> Measured | None:
        if declared.at in self.found:
            return self.found[declared.at]
        if len(self.found) >= limit:
            self.left_out.add(declared.at)
            return None

        measured = self.found[declared.at] = Measured(declared)
        try:
            await self._find_uses(measured)
        except RefusedError:
            self.refused.add(declared.at.path)
        return measured

    async def _find_uses(self, measured: Measured) -> None:
        declared = measured.declared
        await self._tree.load_users_of(declared.name)
        references = await self._finder.references(declared.at)

        module = self._tree.module(declared.at.path)
        is_constructor = module is not None and module.constructor_name == declared.name
        are_its_calls = is_constructor and module is not None and module.constructor_finds_calls
        needs_check = declared.is_method and not are_its_calls
        uses = await self._sort_references(measured, references, needs_check)

        if not is_constructor:
            overlooked = await self._overlooked(declared, references)
            uses |= overlooked["use"]
            measured.indirect |= overlooked["indirect"]
        elif needs_check:
            uses |= await self._constructions(declared)
        measured.uses = uses

    async def _sort_references(
        self, measured: Measured, references: list[Reference], needs_check: bool
    ) -> set[Line]:
        """Gives the uses among them, and notes the imports and the indirect ones."""
        uses = set()
        for number, reference in enumerate(references):
            line = (reference.at.path, reference.at.line)
            is_checked = needs_check and number < _CONFIRMED
            if reference.is_import:
                measured.imports.add(line)
            elif measured.owns(line) or _is_another_declaration(reference, measured.declared):
                continue
            elif is_checked and not await self._leads_to(reference.at, measured.declared):
                measured.indirect.add(line)
            else:
                uses.add(line)
        return uses

    async def _constructions(self, constructor: Declared) -> set[Line]:
        owner = constructor.parent
        if owner is None:
            return set()
        await self._tree.load_users_of(owner.name)
        found = await self._finder.constructions(owner.at, constructor.name)
        return {(at.path, at.line) for at, occurrence in found if occurrence.role == "call"}

    async def _overlooked(
        self, declared: Declared, references: list[Reference]
    ) -> dict[Reach | None, set[Line]]:
        """What `references` left out: for gopls, a type's uses; for ty, calls of a base's method.

        The name's other places are asked for their definition: a sample first, and the rest only
        if that shows the answer to be short.
        """
        known = {(reference.at.path, reference.at.line) for reference in references}
        known |= {(declared.at.path, line) for line in declared.name_lines}
        others = [s for s in self._spots_of(declared.name) if (s.path, s.line) not in known]

        found: dict[Reach | None, set[Line]] = defaultdict(set)
        for spots in (others[:: len(others) // _SAMPLED + 1], others[:_ASKED]):
            for spot in spots:
                found[await self._reach(spot, declared)].add((spot.path, spot.line))
            if not found["use"] and not found["indirect"]:
                break
        return found

    async def _reach(self, at: Spot, declared: Declared) -> Reach | None:
        if self._tree.occurrence(at).role in ("import", "alias", "definition"):
            return None

        reach: Reach
        if await self._leads_to(at, declared):
            reach = "use"
        elif declared.is_method and await self._leads_to_base(at, declared):
            reach = "indirect"
        else:
            return None

        is_declaration = (await self._outline(at.path)).named_at(at.line, declared.name)
        return None if is_declaration or self._prose(at.path).holds(at.point) else reach

    async def _leads_to_base(self, at: Spot, method: Declared) -> bool:
        if self._tree.module(at.path) is None:  # we cannot read this language's subclasses
            return False
        base = await self._declared_for(at, method.name)
        if base is None or base.parent is None:
            return False
        overrides = await self._finder.overrides(base.parent.at, method.name)
        return any(s.path == method.at.path and s.line in method.name_lines for s in overrides)

    async def _leads_to(self, at: Spot, declared: Declared) -> bool:
        with suppress(RefusedError):
            return await self._finder.leads_to(at, declared.at.path, declared.name_lines)
        return False

    async def _targets(self, at: Spot) -> list[Spot]:
        with suppress(RefusedError):  # some servers refuse a position that is in no name
            return await self._finder.definitions(at)
        return []

    async def _declared_for(self, at: Spot, name: str) -> Declared | None:
        """The project's definition that a name stands for, unless that is a local."""
        for target in await self._targets(at):
            if target.path in self._files and (
                found := (await self._outline(target.path)).named_at(target.line, name)
            ):
                return found
        # Asked at a definition, some servers lead to its declaration, or nowhere.
        return (await self._outline(at.path)).named_at(at.line, name)

    async def _follow_lookup(self, lookup: Lookup, place: Location) -> None:
        path, line = place.path_in_commit, place.commit_line or 0
        if path not in self._files or not lookup.symbol:
            return
        spots = self._tree.words(path, line, lookup.symbol)
        if not spots:
            return
        nearest = min(spots, key=lambda spot: abs(spot.column - (place.column or 0)))
        declared = await self._declared_for(nearest, lookup.symbol)
        if declared and (measured := await self._measure(declared)):
            measured.lookups = list(dict.fromkeys([*measured.lookups, lookup.id]))

    async def _follow_search(self, name: str, sought: Sought) -> None:
        for measured in await self._named(self._spelling(name, sought.hits), sought.hits):
            measured.searches += sought.calls
            if measured.uses is not None:
                await self._sort_hits(measured, sought.hits)

    async def _named(self, name: str, hits: set[Line]) -> list[Measured]:
        """The definitions that a search for this name was about."""
        # A hit that was edited since is not among the commit's lines, so a changed symbol counts.
        named = {at: m for at, m in self.found.items() if m.changed and m.declared.name == name}

        for spot in self._hit_spots(name, hits) or self._first_spots(name):
            if len(named) >= _NAMESAKES:
                break
            if not _is_accounted_for(spot, named.values()):
                declared = await self._declared_for(spot, name)
                if declared and (measured := await self._measure(declared)):
                    named[declared.at] = measured
        return list(named.values())

    def _spelling(self, name: str, hits: set[Line]) -> str:
        """The name as the code spells it, where the search ignored case."""
        pattern = re.compile(rf"(?<![\w$]){re.escape(name)}(?![\w$])", re.I)
        spellings = [
            word
            for path, line in sorted(hits)
            if path in self._files
            for word in pattern.findall(self._tree.line(path, line))
        ]
        return name if name in spellings or not spellings else str(spellings[0])

    def _hit_spots(self, name: str, hits: Iterable[Line]) -> list[Spot]:
        own = (hit for hit in sorted(hits) if hit[0] in self._files)
        return [spot for path, line in own for spot in self._tree.words(path, line, name)]

    def _first_spots(self, name: str) -> list[Spot]:
        """For a search that listed only files: the name's first few places in each."""
        by_file = groupby(self._spots_of(name), key=lambda spot: spot.path)
        return [spot for _, spots in islice(by_file, _PROBED_FILES) for spot in islice(spots, 3)]

    async def _sort_hits(self, measured: Measured, hits: set[Line]) -> None:
        for hit in sorted(hits):
            if measured.owns(hit) or hit in measured.indirect:
                continue
            if kind := await self._kind_of(hit, measured.declared):
                measured.other_hits[kind].add(hit)

    async def _kind_of(self, hit: Line, declared: Declared) -> HitKind | None:
        """None for another language's code, and for a reference that the server left out."""
        if hit[0] not in self._files:
            return None if table.why_none(PurePath(hit[0]).suffix) else "text"

        kind: HitKind = "text"
        for spot in self._tree.words(*hit, declared.name):
            if await self._leads_to(spot, declared):
                return "text" if self._prose(spot.path).holds(spot.point) else None
            if await self._targets(spot):
                return "namesake"
            if not self._prose(spot.path).holds(spot.point):
                kind = "unresolved"
        return kind


def _is_accounted_for(spot: Spot, symbols: Iterable[Measured]) -> bool:
    return any(each.owns((spot.path, spot.line)) for each in symbols)


def _is_another_declaration(reference: Reference, declared: Declared) -> bool:
    """An overload or an override. For a field, though, an object's key is a use."""
    return reference.occurrence.role == "definition" and declared.is_callable


def _changed_in(outline: Definitions, lines: ChangedLines) -> list[Declared]:
    touched = _holders(outline, lines.in_commit)
    if lines.by_session is not None:
        by_session = set(_holders(outline, lines.by_session))
        touched = [declared for declared in touched if declared in by_session]

    def is_field_of_new_type(declared: Declared) -> bool:
        parent = declared.parent
        return bool(parent and parent.at.line in lines.added and not declared.is_callable)

    return [declared for declared in touched if not is_field_of_new_type(declared)]


def _holders(outline: Definitions, lines: set[float]) -> list[Declared]:
    found = []
    for line in sorted(lines):
        number = int(line)
        if number == line:
            holder = None if outline.is_blank(number) else outline.around(number)
        else:
            holder = _holder_of_removal(outline, number)
        if holder:
            found.append(holder)
    return list(dict.fromkeys(found))


def _holder_of_removal(outline: Definitions, above: int) -> Declared | None:
    """The definition that goes on below the removed lines, or whose last lines they were."""
    holder = outline.around(above)
    if holder and not holder.is_callable and not holds(holder.extents, above + 1):
        return holder.parent
    return holder
