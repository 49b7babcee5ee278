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
from pathlib import PurePath
from typing import Literal

from lsp_recorder.languages.prose import Prose
from lsp_recorder.model.places import Location
from lsp_recorder.model.ranges import holds
from lsp_recorder.model.steps import Lookup
from lsp_recorder.servers import table
from lsp_recorder.servers.client import RefusedError
from lsp_recorder.symbols.clues import ChangedLines, Clues, Line, Sought
from lsp_recorder.symbols.outline import Declared, Outline
from lsp_recorder.symbols.tree import Spot, Tree
from lsp_recorder.symbols.uses import Finder, Reference

MAX_CHANGED, MAX_SYMBOLS = 80, 120
_NAMESAKES = 4  # definitions of one name. Past this, the search was for none in particular.
_CONFIRMED = 200  # references of one method that are checked one by one
_PROBED_FILES = 20  # for a name whose search showed no lines

HitKind = Literal["namesake", "text", "unresolved"]


@dataclass
class Measured:
    declared: Declared
    changed: bool = False
    searches: list[str] = field(default_factory=list)
    lookups: list[str] = field(default_factory=list)
    uses: set[Line] | None = None  # None until the server has answered
    imports: set[Line] = field(default_factory=set)
    indirect: int = 0
    other_hits: dict[HitKind, set[Line]] = field(default_factory=lambda: defaultdict(set))

    def owns(self, line: Line) -> bool:
        is_name = line[0] == self.declared.at.path and line[1] in self.declared.name_lines
        return is_name or line in (self.uses or ()) or line in self.imports


class Survey:
    """What it has found stands if it is cut short."""

    def __init__(self, clues: Clues) -> None:
        self._clues = clues
        self.found: dict[Spot, Measured] = {}
        self.left_out: set[Spot] = set()  # past the limits
        self.refused: set[str] = set()  # files about which a question got no answer
        self._outlines: dict[str, Outline] = {}

    async def run(self, tree: Tree, mentions: list[str]) -> None:
        """`mentions` are the files in which a name that was searched for stands."""
        self._tree, self._finder = tree, Finder(tree)
        self._files = set(tree.files)
        self._prose = cache(lambda path: Prose(path, "\n".join(tree.lines(path))))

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
            await self._follow_search(name, sought, mentions)

    async def _outline(self, path: str) -> Outline:
        if path not in self._outlines:
            answer = None
            try:
                answer = await self._tree.document_symbols(path)
            except RefusedError:
                self.refused.add(path)
            self._outlines[path] = Outline(self._tree, path, answer)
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
        is_constructor = bool(module and module.constructor_name == declared.name)
        needs_check = declared.is_method and not (
            is_constructor and module and module.constructor_finds_calls
        )

        uses = set()
        for number, reference in enumerate(references):
            line = (reference.at.path, reference.at.line)
            if reference.is_import:
                measured.imports.add(line)
            elif measured.owns(line) or _is_another_declaration(reference, declared):
                continue
            elif (
                needs_check and number < _CONFIRMED and await self._is_indirect(reference, declared)
            ):
                measured.indirect += 1
            else:
                uses.add(line)

        if is_constructor and declared.parent and needs_check:
            await self._tree.load_users_of(declared.parent.name)
            for at, occurrence in await self._finder.constructions(
                declared.parent.at, declared.name
            ):
                if occurrence.role == "call":
                    uses.add((at.path, at.line))
        measured.uses = uses

    async def _is_indirect(self, reference: Reference, declared: Declared) -> bool:
        return not await self._finder.leads_to(reference.at, declared.at.path, declared.name_lines)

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

    async def _follow_search(self, name: str, sought: Sought, mentions: list[str]) -> None:
        if not sought.hits and not any(self._tree.has_word(path, name) for path in mentions):
            return
        name = self._spelling(name, sought.hits)
        # A hit that was edited since is not among the commit's lines, so a changed symbol counts.
        named = [m for m in self.found.values() if m.changed and m.declared.name == name]

        candidates = self._hit_spots(name, sought.hits) or self._first_spots(name, mentions)
        for spot in candidates:
            if len(named) == _NAMESAKES:
                break
            if any(each.owns((spot.path, spot.line)) for each in named):
                continue
            declared = await self._declared_for(spot, name)
            measured = await self._measure(declared) if declared else None
            if measured and not any(each is measured for each in named):
                named.append(measured)

        for measured in named:
            measured.searches += sought.calls
            if measured.uses is not None:
                await self._sort_hits(measured, sought.hits)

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

    def _first_spots(self, name: str, mentions: list[str]) -> list[Spot]:
        """For a search that listed only files: the name's first few places in each."""
        files = [path for path in mentions if self._tree.has_word(path, name)]
        spots: list[Spot] = []
        for path in files[:_PROBED_FILES]:
            lines = self._tree.lines(path)
            numbers = [number for number, text in enumerate(lines, 1) if name in text]
            spots += self._hit_spots(name, ((path, number) for number in numbers))[:3]
        return spots

    async def _sort_hits(self, measured: Measured, hits: set[Line]) -> None:
        for hit in sorted(hits):
            if not measured.owns(hit) and (kind := await self._kind_of(hit, measured.declared)):
                measured.other_hits[kind].add(hit)

    async def _kind_of(self, hit: Line, declared: Declared) -> HitKind | None:
        """None for another language's code, and for a reference that the server left out."""
        if hit[0] not in self._files:
            return None if table.why_none(PurePath(hit[0]).suffix) else "text"

        kind: HitKind = "text"
        for spot in self._tree.words(*hit, declared.name):
            targets = await self._targets(spot)
            if any(t.path == declared.at.path and t.line in declared.name_lines for t in targets):
                return "text" if self._prose(spot.path).holds(spot.point) else None
            if targets:
                return "namesake"
            if not self._prose(spot.path).holds(spot.point):
                kind = "unresolved"
        return kind


def _is_another_declaration(reference: Reference, declared: Declared) -> bool:
    """An overload or an override. For a field, though, an object's key is a use."""
    return reference.occurrence.role == "definition" and declared.is_callable


def _changed_in(outline: Outline, lines: ChangedLines) -> list[Declared]:
    touched = _holders(outline, lines.in_commit)
    if lines.by_session is not None:
        by_session = set(_holders(outline, lines.by_session))
        touched = [declared for declared in touched if declared in by_session]

    def is_field_of_new_type(declared: Declared) -> bool:
        parent = declared.parent
        return bool(parent and parent.at.line in lines.added and not declared.is_callable)

    return [declared for declared in touched if not is_field_of_new_type(declared)]


def _holders(outline: Outline, lines: set[float]) -> list[Declared]:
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


def _holder_of_removal(outline: Outline, above: int) -> Declared | None:
    """The definition that goes on below the removed lines, or whose last lines they were."""
    holder = outline.around(above)
    if holder and not holder.is_callable and not holds(holder.extents, above + 1):
        return holder.parent
    return holder
