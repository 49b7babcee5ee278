"""Turns one session's clues into symbols, with one language's server.

Say the session ran `grep total`, and then changed a line of `pricing.py`. The file's outline puts
that line in `total`, whose references are its uses. Each hit of the search is then one of those
references, or leads to another definition (a namesake), or is mere text.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby, islice
from pathlib import PurePath
from typing import Literal

from lsp_recorder.code.catalogue import Catalogue
from lsp_recorder.code.outline import Declared, Definitions
from lsp_recorder.code.sources import Spot
from lsp_recorder.code.tree import Tree
from lsp_recorder.code.uses import MAX_ASKED, Use, UseKind, find_uses, one_for_each_line
from lsp_recorder.model.places import Location
from lsp_recorder.model.ranges import holds
from lsp_recorder.model.steps import Lookup
from lsp_recorder.servers import table
from lsp_recorder.servers.launch import RefusedError
from lsp_recorder.symbols.clues import ChangedLines, Clues, Line, Sought

MAX_CHANGED, MAX_SYMBOLS = 80, 120
_NAMESAKES = 4  # definitions of one name. Past this, the search was for none in particular.
_PROBED_FILES = 20  # for a name whose search showed no lines
_USING = ("call", "value", "base")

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
    possible: set[Line] = field(default_factory=set)  # those, and places that lead nowhere
    other_hits: dict[HitKind, set[Line]] = field(default_factory=lambda: defaultdict(set))

    def owns(self, line: Line) -> bool:
        is_name = line[0] == self.declared.at.path and line[1] in self.declared.name_lines
        return is_name or line in (self.uses or ()) or line in self.imports


class Survey:
    """What it has found stands if it is cut short."""

    def __init__(self, clues: Clues, tree: Tree) -> None:
        self.found: dict[Spot, Measured] = {}
        self.left_out: set[Spot] = set()  # past the limits
        self._clues = clues
        self._tree = tree
        self._catalogue = Catalogue(tree)
        self._files = self._catalogue.files
        self.refused = self._catalogue.refused

    async def run(self) -> None:
        changed = []
        for path, lines in self._clues.changed.items():
            if path in self._files:
                changed += _changed_in(await self._catalogue.outline(path), lines)
        for declared in changed:
            if measured := await self._measure(declared, MAX_CHANGED):
                measured.changed = True
                await self._add_uses_of_its_old_name(measured)

        for lookup, place in self._clues.looked_up:
            await self._follow_lookup(lookup, place)
        for name, sought in self._clues.sought.items():
            await self._follow_search(name, sought)

    async def _measure(self, declared: Declared, limit: int = MAX_SYMBOLS) -> Measured | None:
        if declared.at in self.found:
            return self.found[declared.at]
        if len(self.found) >= limit:
            self.left_out.add(declared.at)
            return None

        measured = self.found[declared.at] = Measured(declared)
        target = declared.as_target()
        try:
            uses = one_for_each_line(target, await find_uses(self._catalogue, target))
        except RefusedError:
            self.refused.add(declared.at.path)
            return measured

        measured.uses = _lines(uses, "direct", "unchecked")
        measured.imports = _lines(uses, "import")
        measured.indirect = _lines(uses, "indirect")
        measured.possible = _lines(uses, "indirect", "unresolved")
        return measured

    async def _add_uses_of_its_old_name(self, measured: Measured) -> None:
        """Those that a rename left behind now lead nowhere, or only to an import."""
        declared, tree = measured.declared, self._tree
        old_name = self._clues.changed[declared.at.path].old_names.get(declared.at.line)
        if not old_name or old_name == declared.name or measured.uses is None:
            return
        for at in self._catalogue.spots_of(old_name)[:MAX_ASKED]:
            if self._catalogue.is_prose(at) or tree.occurrence(at).role not in _USING:
                continue
            found = await self._catalogue.targets(at)
            if any(
                each.path not in self._files or tree.occurrence(each).role != "import"
                for each in found
            ):
                continue
            is_after_a_dot = tree.line(at.path, at.line)[: at.column - 1].endswith(".")
            if not declared.owner:
                measured.uses.add((at.path, at.line))
            elif is_after_a_dot:  # on a receiver with no type, it may be another's member
                measured.possible.add((at.path, at.line))

    async def _follow_lookup(self, lookup: Lookup, place: Location) -> None:
        path, line = place.path_in_commit, place.commit_line or 0
        if path not in self._files or not lookup.symbol:
            return
        spots = self._tree.words(path, line, lookup.symbol)
        if not spots:
            return
        nearest = min(spots, key=lambda spot: abs(spot.column - (place.column or 0)))
        declared = await self._catalogue.declared_for(nearest, lookup.symbol)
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
                declared = await self._catalogue.declared_for(spot, name)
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
        by_file = groupby(self._catalogue.spots_of(name), key=lambda spot: spot.path)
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
            if await self._catalogue.leads_to(spot, declared.at.path, declared.name_lines):
                return "text" if self._catalogue.is_prose(spot) else None
            if await self._catalogue.targets(spot):
                return "namesake"
            if not self._catalogue.is_prose(spot):
                kind = "unresolved"
        return kind


def _lines(uses: list[Use], *kinds: UseKind) -> set[Line]:
    return {(use.at.path, use.at.line) for use in uses if use.kind in kinds}


def _is_accounted_for(spot: Spot, symbols: Iterable[Measured]) -> bool:
    return any(each.owns((spot.path, spot.line)) for each in symbols)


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
