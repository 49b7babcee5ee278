"""The life of each diagnostic: where it came from, and what became of it."""

import os
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable

from lsp_recorder.model.base import stable_id
from lsp_recorder.model.places import Diagnostic, Edit
from lsp_recorder.model.steps import Diagnostics, Step, Tool
from lsp_recorder.record.blobs import Texts

_NOTIFIED = 1.0  # seconds between an edit on disk and the server's word on it, in either order
# Files in which an edit can cause errors in one another
_FAMILIES = ("py pyi", "js jsx cjs mjs ts tsx cts mts", "c h cc cpp cxx hh hpp hxx")


class _Edits:
    """Those to the files of one language, in order."""

    def __init__(self) -> None:
        self.all: list[tuple[Tool, Edit]] = []
        self.times: list[float] = []
        self.by_file: dict[str, list[Edit]] = defaultdict(list)

    def add(self, tool: Tool, edit: Edit) -> None:
        self.all.append((tool, edit))
        self.times.append(_when(edit))
        self.by_file[edit.path].append(edit)


def series_of(steps: list[Step]) -> dict[tuple[str, str], list[Diagnostics]]:
    """The sets of each server for each file, in order."""
    series = defaultdict(list)
    for step in steps:
        if isinstance(step, Diagnostics):
            series[_server(step), step.path].append(step)
    return series


def give_keys(steps: list[Step], texts: Texts) -> None:
    """A diagnostic keeps its key for as long as each next set has the same message."""
    for sets in series_of(steps).values():
        previous = None
        for current in sets:
            _carry_keys(previous, current, texts)
            previous = current


def _carry_keys(previous: Diagnostics | None, current: Diagnostics, texts: Texts) -> None:
    alike: dict[object, list[Diagnostic]] = defaultdict(list)
    for item in previous.items if previous else ():
        alike[item.severity, item.code, item.message].append(item)
    repeats = previous and any(len(items) > 1 for items in alike.values())
    diff = texts.diff(previous.blob, current.blob) if previous and repeats else None
    moved = diff.kept if diff else {}
    for same_line_only in (True, False):
        for item in (item for item in current.items if not item.key):
            olds = alike[item.severity, item.code, item.message]
            for index, old in enumerate(olds):
                if not same_line_only or moved.get(old.line - 1) == item.line - 1:
                    item.key = olds.pop(index).key
                    break
    for number, item in enumerate(current.items):
        item.key = item.key or stable_id(current.id, number)[:8]


def judge_lives(steps: list[Step], is_final: Callable[[Diagnostics], bool]) -> None:
    """Set origin and fate within these steps. `is_final` tells if a set is of the last text."""
    last_word: dict[str, float] = {}
    made: dict[str, _Edits] = defaultdict(_Edits)
    for step in steps:
        if isinstance(step, Diagnostics):
            last_word[_server(step)] = step.time
    pairs = ((step, edit) for step in steps if isinstance(step, Tool) for edit in step.edits)
    for tool, edit in sorted(pairs, key=lambda pair: _when(pair[1])):
        made[_language(edit.path)].add(tool, edit)

    for (server, path), sets in series_of(steps).items():
        kin = made[_language(path)]
        origins: dict[str, str] = {}
        for index, current in enumerate(sets):
            origin = _origin(current, sets[index - 1] if index else None, kin)
            for item in current.items:
                item.origin = origins.setdefault(item.key, origin)  # type: ignore[assignment]
        last = sets[-1]
        later = kin.all[bisect_right(kin.times, last.time) :]
        unheard = any(_unheard(tool, edit, last, last_word[server]) for tool, edit in later)
        certain = last.source == "wire" and not last.stale and not unheard and is_final(last)
        last.final = certain
        remaining = {item.key for item in last.items}
        for item in (item for current in sets for item in current.items):
            if item.key in remaining:
                item.fate = "open" if certain else "unknown"
            else:
                item.fate = "fixed" if last.source == "wire" and not last.omitted else "unknown"


def _origin(current: Diagnostics, previous: Diagnostics | None, edits: _Edits) -> str:
    made = bisect_right(edits.times, current.time)
    own = edits.by_file[current.path]
    own_made = bisect_right(own, current.time, key=_when)
    if not made:
        return "start"
    if previous is None:
        if made == own_made and current.blob and current.blob == own[0].before:
            return "start"
        return "edit" if own_made and own[0].change == "added" else "unknown"
    if previous.source == "agent":
        return "unknown"
    # A set may be sent twice for one text, so an edit just before the previous one counts too.
    changed = current.blob != previous.blob and own_made
    return "edit" if changed or edits.times[made - 1] > previous.time - _NOTIFIED else "unknown"


def _unheard(tool: Tool, edit: Edit, last: Diagnostics, last_word: float) -> bool:
    """Whether the server may not have taken in an edit. No one tells it of a shell's."""
    if edit.blob == last.blob and edit.path == last.path:
        return False
    return _when(edit) > (last.time if tool.action != "edit" else last_word)


def _language(path: str) -> str:
    extension = os.path.splitext(path)[1][1:]
    return next((family for family in _FAMILIES if extension in family.split()), extension)


def _when(edit: Edit) -> float:
    return edit.time or 0


def _server(step: Diagnostics) -> str:
    return (step.server or "").partition(" ")[0]
