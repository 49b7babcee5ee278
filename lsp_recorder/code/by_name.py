"""Finds definitions by name, and all the places that a change to one could concern.

`total` is every definition of that name. `Cart.total` and `pricing.total` are those whose class,
file or folders have the names before it.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Literal, get_args

from lsp_recorder.code.catalogue import Catalogue
from lsp_recorder.code.outline import Declared
from lsp_recorder.code.sources import Spot
from lsp_recorder.code.uses import MAX_ASKED, UseKind, Uses, find_uses, one_for_each_line
from lsp_recorder.languages.shapes import Definition
from lsp_recorder.model.mcp_tools import parts_of

_NO_OWNERS = ("crate", "self", "super", "this")

Relation = Literal["use", "import", "override", "possible use"]
_RELATIONS: dict[UseKind, Relation] = {
    "direct": "use",
    "unchecked": "use",
    "import": "import",
    "indirect": "possible use",
    "unresolved": "possible use",
}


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
    target = declared.as_target()
    uses = await find_uses(catalogue, target, is_thorough=True)
    places = {use.at: _RELATIONS[use.kind] for use in one_for_each_line(target, uses)}

    if declared.is_method and target.owner and _may_be_overridden(catalogue, declared, uses):
        lines = {(at.path, at.line) for at in places}
        for at in await catalogue.overrides(target.owner, target.name):
            if (at.path, at.line) not in lines and not target.is_named_at(at):
                places[at] = "override"
    return Users(dict(sorted(places.items(), key=_by_relation)), uses.unchecked)


def _by_relation(entry: tuple[Spot, Relation]) -> int:
    return get_args(Relation).index(entry[1])


def _may_be_overridden(catalogue: Catalogue, method: Declared, uses: Uses) -> bool:
    """Subclasses are costly to find, and an override would spell the name where no use does."""
    used = {use.at for use in uses.found}
    for spot in catalogue.spots_of(method.name):
        is_its_own = method.as_target().is_named_at(spot)
        if not is_its_own and spot not in used and not catalogue.is_prose(spot):
            return True
    return False
