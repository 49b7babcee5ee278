"""Turns each shape of answer into the same list of targets."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from lsprotocol import types

from lsp_recorder.wire.positions import Position

MAX_SIGNATURE = 300
_FENCED = re.compile(r"^```[^\n]*\n(.*?)(?:```|\Z)", re.S | re.M)

LOOKUPS = {
    types.TEXT_DOCUMENT_DEFINITION: "definition",
    types.TEXT_DOCUMENT_DECLARATION: "declaration",
    types.TEXT_DOCUMENT_TYPE_DEFINITION: "typeDefinition",
    types.TEXT_DOCUMENT_IMPLEMENTATION: "implementation",
    types.TEXT_DOCUMENT_REFERENCES: "references",
    types.TEXT_DOCUMENT_HOVER: "hover",
    types.TEXT_DOCUMENT_DOCUMENT_SYMBOL: "documentSymbol",
    types.WORKSPACE_SYMBOL: "symbol",
    types.TEXT_DOCUMENT_PREPARE_CALL_HIERARCHY: "prepareCallHierarchy",
    types.CALL_HIERARCHY_INCOMING_CALLS: "incomingCalls",
    types.CALL_HIERARCHY_OUTGOING_CALLS: "outgoingCalls",
    types.TEXT_DOCUMENT_PREPARE_TYPE_HIERARCHY: "prepareTypeHierarchy",
    types.TYPE_HIERARCHY_SUPERTYPES: "supertypes",
    types.TYPE_HIERARCHY_SUBTYPES: "subtypes",
}


@dataclass(slots=True)
class Target:
    uri: str
    position: Position
    name: str | None = None
    related: bool = False


def start_of(span: types.Range) -> Position:
    return span.start.line, span.start.character


def targets(result: Any, asked_in: str) -> Iterator[Target]:
    """`asked_in` is the request's document, which some shapes leave implied."""
    match result:
        case list() | tuple():
            for entry in result:
                yield from targets(entry, asked_in)
        case types.Location():
            yield Target(result.uri, start_of(result.range))
        case types.LocationLink():
            yield Target(result.target_uri, start_of(result.target_selection_range))
        case types.DocumentSymbol():
            yield Target(asked_in, start_of(result.selection_range), result.name)
            yield from targets(result.children, asked_in)
        case types.SymbolInformation() | types.WorkspaceSymbol():
            span = getattr(result.location, "range", None)
            yield Target(result.location.uri, start_of(span) if span else (0, 0), result.name)
        case types.CallHierarchyItem() | types.TypeHierarchyItem():
            yield Target(result.uri, start_of(result.selection_range), result.name)
        case types.CallHierarchyIncomingCall(from_=caller):
            yield from (Target(caller.uri, start_of(s), caller.name) for s in result.from_ranges)
            yield Target(caller.uri, start_of(caller.selection_range), caller.name, related=True)
        case types.CallHierarchyOutgoingCall(to=callee):
            yield from targets(callee, asked_in)
            for span in result.from_ranges:
                yield Target(asked_in, start_of(span), callee.name, related=True)


def signature(hover: types.Hover) -> str | None:
    """The first code block or paragraph. What follows is documentation, which is not kept."""
    parts = hover.contents if isinstance(hover.contents, list | tuple) else [hover.contents]
    text = "\n\n".join(str(getattr(part, "value", part)) for part in parts).strip()
    fenced = _FENCED.search(text)
    head = fenced[1] if fenced and (fenced.start() == 0 or text[0] == "#") else text
    return " ".join(head.strip().split("\n\n")[0].split())[:MAX_SIGNATURE] or None
