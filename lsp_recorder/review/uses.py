"""Which uses of a definition a change to it can break."""

import re
from dataclasses import dataclass
from typing import Literal

from lsp_recorder.languages.shapes import Occurrence
from lsp_recorder.review.breaks import Break
from lsp_recorder.symbols.tree import Spot
from lsp_recorder.symbols.uses import Finder

UseKind = Literal["call", "override", "import", "reference"]


@dataclass(frozen=True, order=True)
class AffectedUse:
    at: Spot
    lines: tuple[int, int]  # of the whole call
    kind: UseKind


async def affected_uses(finder: Finder, change: Break) -> list[AffectedUse]:
    """A `reference` takes the definition as a value. Only a checker knows if that breaks."""
    old = change.old
    at = Spot(change.path, *old.at)
    module = finder.tree.module(change.path)
    assert module
    owner = module.definitions.get(old.owner or "")
    owner_at = Spot(change.path, *owner.at) if owner else None
    is_constructor = old.kind == "constructor"

    found: list[AffectedUse] = []
    if not is_constructor or at != owner_at:
        is_exact = is_constructor and module.constructor_finds_calls
        found += await _direct(finder, change, at, is_exact)
    if owner_at and is_constructor and (at == owner_at or not module.constructor_finds_calls):
        found += await _constructions(finder, change, owner_at)
    elif owner_at and old.kind in ("method", "property"):
        overrides = await finder.overrides(owner_at, old.name)
        found += [AffectedUse(spot, (spot.line, spot.line), "override") for spot in overrides]

    weakest_first = sorted(found, key=lambda use: use.kind != "reference")
    return sorted({(use.at.path, use.at.line): use for use in weakest_first}.values())


async def _direct(finder: Finder, change: Break, at: Spot, is_exact: bool) -> list[AffectedUse]:
    """`is_exact` if the references of this member are its own, and no related one's."""
    old = change.old
    needs_check = old.kind in ("method", "property", "constructor") and not is_exact
    header = range(old.at[0], old.last_line + 1)

    found = []
    for reference in await finder.references(at):
        spot, occurrence = reference
        if occurrence.role == "definition" or not _may_matter(change, occurrence):
            continue
        if reference.is_import and not change.is_gone:
            continue
        if needs_check and not await finder.leads_to(spot, change.path, header):
            continue

        kind: UseKind = "reference"
        if reference.is_import:
            kind = "import"
        elif occurrence.role == "call" or change.is_gone or old.kind == "property":
            kind = "call"
        found.append(AffectedUse(spot, occurrence.lines, kind))
    return found


async def _constructions(finder: Finder, change: Break, owner: Spot) -> list[AffectedUse]:
    return [
        AffectedUse(spot, occurrence.lines, "call" if occurrence.role == "call" else "reference")
        for spot, occurrence in await finder.constructions(owner, change.old.name)
        if _may_matter(change, occurrence)
    ]


def _may_matter(change: Break, occurrence: Occurrence) -> bool:
    if not change.only_keywords or occurrence.role != "call" or not occurrence.text:
        return True
    keywords = "|".join(map(re.escape, change.only_keywords))
    return bool(re.search(rf"\*\*|\b(?:{keywords})\s*=", occurrence.text))
