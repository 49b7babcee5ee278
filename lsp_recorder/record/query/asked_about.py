"""Groups an agent's lookups by the symbol that they are about.

Lookups of one name are about one symbol if they lead to the same file. Definitions are placed
first, since they tell namesakes apart, and of each kind the most trustworthy is placed last.
"""

from dataclasses import dataclass, field

from lsp_recorder.model.places import Location
from lsp_recorder.model.record import Record
from lsp_recorder.model.steps import Lookup


@dataclass
class AskedAbout:
    """The lookups of one symbol: of each kind, the last that can be trusted."""

    name: str | None
    anchor: Location | None
    is_definition: bool
    lookups: dict[str, Lookup] = field(default_factory=dict)

    def paths(self) -> list[str]:
        places = [self.anchor, *(p for lookup in self.lookups.values() for p in lookup.places())]
        named = [lookup.path for lookup in self.lookups.values() if lookup.path]
        return [place.path_in_commit for place in places if place] + named

    def is_subject_of(self, lookup: Lookup) -> bool:
        if _defines(lookup):
            return self.anchor is not None and self.anchor.path == lookup.results[0].path
        paths = {place.path for place in lookup.places()}
        return not paths or not paths.isdisjoint(self.paths())

    def add(self, lookup: Lookup) -> None:
        if _defines(lookup) or (lookup.op == "references" and not self.is_definition):
            self.anchor = _anchor(lookup)
        self.lookups[lookup.op] = lookup


def asked_about(record: Record) -> list[AskedAbout]:
    asked = [lookup for lookup in record.of(Lookup) if not lookup.by_client]
    by_name: dict[object, list[AskedAbout]] = {}
    for lookup in sorted(asked, key=_order):
        name = lookup.symbol or (lookup.file, lookup.at and lookup.at.line)
        namesakes = by_name.setdefault(name, [])

        symbol = next((each for each in namesakes if each.is_subject_of(lookup)), None)
        if symbol is None:
            symbol = AskedAbout(lookup.symbol, _anchor(lookup), _defines(lookup))
            namesakes.append(symbol)
        symbol.add(lookup)
    return [symbol for namesakes in by_name.values() for symbol in namesakes]


def _defines(lookup: Lookup) -> bool:
    return lookup.op == "definition" and bool(lookup.results)


def _anchor(lookup: Lookup) -> Location | None:
    return lookup.results[0] if _defines(lookup) else lookup.at


def _order(lookup: Lookup) -> tuple[bool, bool, bool, float]:
    is_sound = not (lookup.stale or lookup.indexing)
    return not _defines(lookup), lookup.status == "answered", is_sound, lookup.time
