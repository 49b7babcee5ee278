"""Puts a note's symbols into a commit's lines, and sets them against what the agent saw."""

import sys
from itertools import islice

from lsp_recorder.model.places import Location, Span
from lsp_recorder.model.ranges import each_line, from_lines
from lsp_recorder.model.record import Record
from lsp_recorder.model.symbols import (
    MAX_FILES,
    MAX_USES,
    State,
    Symbol,
    SymbolAsSeen,
    SymbolRun,
    Symbols,
    Use,
    once_each,
)
from lsp_recorder.record import symbol_queue
from lsp_recorder.record.sight import Sight
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.text.blobs import Blobs

_UNPLACED = (
    "some were worked out for an earlier form of the commit, and cannot be placed in this one"
)


def anchor(symbol: Symbol, commit: str, renames: dict[str, str], texts: Blobs) -> None:
    """Move each place to the commit's own text, going by its blob alone.

    Say `cart.py` line 5 was measured in blob A, and after a rebase the commit has blob B with one
    more line above. The place becomes line 6 of B, so that a clone without A can read it. A place
    that cannot be moved keeps its blob and lines, and has no line in the commit.
    """
    symbol.commit = commit
    for spans in symbol.lists():
        _cut_to_limits(spans)

    for place in symbol.places():
        path = renames.get(place.path, place.path)
        target = texts.blob_at(commit, path)
        if isinstance(place, Location):
            place.commit_line = _moved_line(place, target, texts)
            is_placed = place.commit_line is not None
            place.line = place.commit_line or place.line
        else:
            place.commit_lines = from_lines(_moved_lines(place, target, texts))
            is_placed = bool(place.commit_lines)
            place.lines = place.commit_lines or place.lines

        place.mapping = "exact" if is_placed else "unknown"
        if is_placed:
            place.path, place.blob = path, target


def _cut_to_limits(spans: list[Span]) -> None:
    """We write no more than this, but a note can be anyone's."""
    del spans[MAX_FILES:]
    room = MAX_USES
    for span in spans:
        lines = list(islice(each_line(span.lines, sys.maxsize), room))
        span.lines = from_lines(lines)
        room -= len(lines)


def _moved_line(place: Location, target: str | None, texts: Blobs) -> int | None:
    if not place.blob or not target:
        return None
    if place.blob == target:
        return place.line

    diff = texts.diff(place.blob, target)
    if diff is None:
        return None
    if diff.follow(place.line) is None:
        place.column = None
    return diff.follow(place.line, through_edits=True)


def _moved_lines(place: Span, target: str | None, texts: Blobs) -> list[int]:
    """A use on a line that has changed may be a use no longer, so it is dropped."""
    if not place.blob or not target:
        return []
    if place.blob == target:
        return list(each_line(place.lines, len(texts.lines(target) or ())))

    diff = texts.diff(place.blob, target)
    return diff.follow_all(each_line(place.lines, len(diff.old))) if diff else []


def take_symbols(workspace: Workspace, record: Record) -> None:
    """Move one commit's symbols out of its steps, which are the agent's, into `symbols`."""
    commit = record.commits[0].id
    stored, runs = record.of(Symbol), record.of(SymbolRun)
    record.steps = [step for step in record.steps if not isinstance(step, Symbol | SymbolRun)]

    sight = Sight(record.steps if stored else ())
    found = []
    for symbol in stored:
        anchor(symbol, commit, {}, workspace.texts)
        if symbol.at.commit_line is not None:
            uses = _uses(symbol.uses, sight, workspace.texts)
            found.append(SymbolAsSeen(symbol, uses, _uses(symbol.possible, sight, workspace.texts)))

    gaps = [gap for run in runs for gap in run.gaps]
    if len(found) < len(stored):
        gaps.append(_UNPLACED)

    symbols = record.symbols = Symbols(once_each(found), gaps=list(dict.fromkeys(gaps)))
    symbols.servers = list(dict.fromkeys(name for run in runs for name in run.servers))
    symbols.state = _state(workspace, record, has_run=bool(runs))
    symbols.is_off = not workspace.journal_settings.symbols


def _uses(spans: list[Span], sight: Sight, texts: Blobs) -> list[Use]:
    uses = []
    for span in spans:
        for first, last in span.commit_lines:
            for line in range(first, last + 1):
                ways = sight.ways(span.path, line)
                if not ways and span.blob:
                    ways = sight.ways_before_change(span.path, line, span.blob, texts)
                if sight.typed(span.path, line):
                    ways.append("edit")
                uses.append(Use(span.path, line, ways, sight.changed(span.path, line)))
    return uses


def _state(workspace: Workspace, record: Record, has_run: bool) -> State | None:
    if has_run and record.symbols.gaps:
        done: State | None = "partial" if record.symbols.found else "impossible"
    elif has_run:
        done = "complete"
    elif _changes_code(record):
        done = "absent"
    else:
        return None

    is_queued = symbol_queue.marker(workspace.store, record.commits[0].id).exists()
    return "pending" if is_queued else done


def _changes_code(record: Record) -> bool:
    if not record.sessions:
        return False
    from lsp_recorder.servers.table import is_code  # slow to load, and no commit should wait

    return any(map(is_code, record.explained()))
