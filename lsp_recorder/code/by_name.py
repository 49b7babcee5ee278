"""Finds definitions by name, and all the places that a change to one could concern.

`total` is every definition of that name. `Cart.total` and `pricing.total` are those whose class,
file or folders have the names before it.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Literal

from lsp_recorder.code.catalogue import MAX_ASKED, Catalogue, Usage
from lsp_recorder.code.outline import Declared
from lsp_recorder.code.sources import Sources, Spot
from lsp_recorder.languages.shapes import Definition
from lsp_recorder.model.mcp_tools import parts_of

_NO_OWNERS = ("crate", "self", "super", "this")

Relation = Literal["use", "import", "override", "possible use"]


@dataclass
class Users:
    places: dict[Spot, Relation] = field(default_factory=dict)  # one for each line
    unchecked: int = 0  # other places with the name, past the limit


async def definitions_named(
    catalogue: Catalogue, name: str, is_pointed_at: Callable[[str], bool] = lambda _: False
) -> list[Declared]:
    """The grammar tells which files are worth a question to the server, and so may the asker."""
    tree = catalogue.tree
    found: list[Declared] = []
    others = []
    for path in dict.fromkeys(spot.path for spot in catalogue.spots_of(name)):
        module = tree.module(path)
        read = list(module.definitions.values()) if module else []
        own = [each for each in read if each.name == name and not each.is_implied]
        if own or module is None or is_pointed_at(path):
            found += await _in_file(catalogue, path, name, own)
        else:
            others.append(path)

    if not found:
        for path in others[:MAX_ASKED]:
            found += await _in_file(catalogue, path, name, [])
    return found


async def _in_file(
    catalogue: Catalogue, path: str, name: str, read: list[Definition]
) -> list[Declared]:
    """Some servers' outlines lack what the grammar has, such as an instance's attributes."""
    found = [each for each in await catalogue.outline(path) if each.name == name]
    owners = {each.owner for each in found}
    for definition in read:
        line = definition.at[0]
        owner = definition.owner and definition.owner.rpartition(".")[2]
        if owner not in owners and not any(line in each.name_lines for each in found):
            at, extent = Spot(path, *definition.at), (line, definition.node.end_point[0] + 1)
            is_callable = definition.kind in ("function", "method", "constructor")
            found.append(Declared(name, owner, at, is_callable, [extent], {line}))
    return found


def meant_by(query: str, namesakes: list[Declared]) -> list[Declared]:
    """Those that the names before the last one fit. A direct owner beats a farther one."""
    owners = [part for part in parts_of(query)[:-1] if part not in _NO_OWNERS]
    if not owners:
        return namesakes
    direct = [each for each in namesakes if _owners(each)[-len(owners) :] == owners]
    return direct or [each for each in namesakes if _are_among(owners, _owners(each))]


def _owners(declared: Declared) -> list[str]:
    """From the outermost folder to the innermost class."""
    names = []
    outermost = declared
    while outermost.parent:
        outermost = outermost.parent
        names.append(outermost.name)
    if outermost.owner:  # as of a Go method, which stands outside its type
        names.append(outermost.owner)
    return [*PurePath(declared.at.path).with_suffix("").parts, *reversed(names)]


def _are_among(wanted: list[str], names: list[str]) -> bool:
    rest = iter(names)
    return all(name in rest for name in wanted)


async def users_of(catalogue: Catalogue, declared: Declared) -> Users:
    usage = await catalogue.usage(declared)
    overrides = []
    if declared.is_method and declared.parent and _may_be_overridden(catalogue, declared, usage):
        overrides = await catalogue.finder.overrides(declared.parent.at, declared.name)

    by_relation: dict[Relation, list[Spot]] = {
        "use": sorted(usage.uses),
        "import": sorted(usage.imports),
        "override": overrides,
        "possible use": sorted(usage.indirect),
    }
    users = Users(unchecked=usage.unchecked)
    lines = {(declared.at.path, line) for line in declared.name_lines}
    for relation, spots in by_relation.items():
        for spot in spots:
            if (spot.path, spot.line) not in lines:
                lines.add((spot.path, spot.line))
                users.places[spot] = relation

    module = catalogue.tree.module(declared.at.path)
    if not (module and declared.name == module.constructor_name):  # every class has that name
        await _add_unresolved(catalogue, declared, lines, users)
    return users


def _may_be_overridden(catalogue: Catalogue, method: Declared, usage: Usage) -> bool:
    """Subclasses are costly to find, and an override would spell the name where no use does."""
    for spot in catalogue.spots_of(method.name):
        is_its_own = spot.path == method.at.path and spot.line in method.name_lines
        if not is_its_own and spot not in usage.uses and not catalogue.is_prose(spot):
            return True
    return False


async def _add_unresolved(
    catalogue: Catalogue, declared: Declared, known: set[tuple[str, int]], users: Users
) -> None:
    """A name that leads nowhere can be a use: on an untyped receiver, or inside a macro."""
    others = [s for s in catalogue.spots_of(declared.name) if (s.path, s.line) not in known]
    for spot in others[:MAX_ASKED]:
        if (spot.path, spot.line) in known or not _stands_like_a_use(
            catalogue.tree, spot, declared
        ):
            continue
        if not catalogue.is_prose(spot) and not await catalogue.targets(spot):
            known.add((spot.path, spot.line))
            users.places[spot] = "possible use"


def _stands_like_a_use(tree: Sources, at: Spot, declared: Declared) -> bool:
    line = tree.line(at.path, at.line)
    before, after = line[: at.column - 1], line[at.column - 1 + len(declared.name) :]
    if declared.owner:
        return before.endswith((".", "->", "::"))
    is_a_key = re.match(r"\s*(?::(?!:)|=(?![=>]))", after)
    return (
        not is_a_key and not before.endswith(".") and tree.occurrence(at).role in ("call", "value")
    )
