"""Settles which text a location refers to, where the decoder alone could not tell.

The decoder sees the disk a moment late, and a server can answer from a file as it was long ago.
The hooks' history of each file has those earlier texts.
"""

from lsp_recorder.model.places import Location
from lsp_recorder.model.steps import Change, Lookup, Step
from lsp_recorder.text.blobs import Blobs
from lsp_recorder.wire.documents import counting_of
from lsp_recorder.wire.positions import Text

_VERSIONS_TRIED = 8


def resolve_texts(steps: list[Step], changes: dict[str, list[Change]], texts: Blobs) -> None:
    for step in steps:
        if isinstance(step, Lookup) and step.source == "wire" and not step.by_name:
            for place in step.places():
                if place.path in changes:
                    _resolve(place, step, changes[place.path], texts)
            step.stale |= any(place.stale for place in step.places())


def _resolve(place: Location, lookup: Lookup, changes: list[Change], texts: Blobs) -> None:
    earlier = [change for change in changes if change.time <= lookup.time]
    current = earlier[-1].after if earlier else changes[0].before
    older = [change.before for change in reversed(earlier[-_VERSIONS_TRIED:])]

    if place.text == "server" and place.blob != current and place.blob in older:
        place.stale = True
    elif place.text == "unknown":
        _find_text(place, lookup, [current, *older], texts)


def _find_text(place: Location, lookup: Lookup, blobs: list[str | None], texts: Blobs) -> None:
    """The first of these texts with the symbol at that place. The file's own comes first."""
    if place.column is None:
        return
    from lsp_recorder.servers.table import identify  # slow to load, and seldom needed

    # An unknown location still holds the server's own line and character.
    position = (place.line - 1, place.column - 1)
    dialect = identify([lookup.server_name]).dialect
    counting = counting_of(dialect, lookup.encoding, is_open=False)
    is_undoubted = len(blobs) == 1 and not place.stale

    for blob in filter(None, blobs):
        content = texts.content(blob)
        if content is None:
            continue
        text = Text(content.decode(errors="replace"), counting)
        has_symbol = lookup.symbol and text.word_at(position) == lookup.symbol
        if has_symbol or (is_undoubted and text.has_line(position)):
            place.line, place.column = text.place(position)
            place.blob, place.text, place.stale = blob, "disk", blob != blobs[0]
            return
