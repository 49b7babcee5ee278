"""Asks a question that our MCP server answered again, in the way that it did."""

from lsp_recorder.code.by_name import definitions_named, users_of
from lsp_recorder.code.catalogue import Catalogue
from lsp_recorder.code.sources import Spot
from lsp_recorder.code.tree import Tree
from lsp_recorder.model.steps import Lookup


async def ask_again(tree: Tree, lookup: Lookup, at: Spot | None) -> list[Spot]:
    catalogue = Catalogue(tree, is_thorough=True)
    if lookup.op == "diagnostics":
        paths = dict.fromkeys([lookup.path or "", *(place.path for place in lookup.results)])
        own = [path for path in paths if path in catalogue.files]
        return [error.at for path in own for error in await tree.errors(path)]

    named = {place.path for place in lookup.results[: 1 if lookup.op == "references" else None]}
    namesakes = await definitions_named(catalogue, lookup.symbol or "", named.__contains__)
    if lookup.op != "references" or at is None:
        return [each.at for each in namesakes]

    for declared in namesakes:
        if declared.at.path == at.path and at.line in declared.name_lines:
            return [declared.at, *(await users_of(catalogue, declared)).places]
    return []
