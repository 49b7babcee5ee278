"""The life of each diagnostic: where it came from, and what became of it."""

import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable
from typing import Literal

from lsp_recorder.languages.registry import family_of, language_of
from lsp_recorder.model.base import stable_id
from lsp_recorder.model.places import Diagnostic, Edit
from lsp_recorder.model.steps import Diagnostics, Step, Tool, edits_in
from lsp_recorder.text.blobs import Blobs

_NOTIFIED = 1.0  # seconds between an edit on disk and the server's word on it, in either order


Origin = Literal["start", "edit", "unknown"]


class _Edits:
    """Those to the files of one language, in order."""

    def __init__(self) -> None:
        self.all: list[tuple[Tool, Edit]] = []
        self.times: list[float] = []
        self.by_file: dict[str, list[Edit]] = defaultdict(list)
        self._first_of_code: float | None = None

    def add(self, tool: Tool, edit: Edit) -> None:
        self.all.append((tool, edit))
        self.times.append(_when(edit))
        self.by_file[edit.path].append(edit)

    def first_of_code(self, texts: Blobs) -> float:
        """The time of the first that changed more than comments. None before it made an error."""
        if self._first_of_code is None:
            times = (_when(edit) for _, edit in self.all if not _is_of_comments(edit, texts))
            self._first_of_code = next(times, math.inf)
        return self._first_of_code


def series_of(steps: list[Step]) -> dict[tuple[str, str], list[Diagnostics]]:
    """The sets of each server for each file, in order."""
    series = defaultdict(list)
    for step in steps:
        if isinstance(step, Diagnostics):
            series[step.server_name, step.path].append(step)
    return series


def give_keys(steps: list[Step], texts: Blobs) -> None:
    """A diagnostic keeps its key for as long as each next set has the same message."""
    for sets in series_of(steps).values():
        for index, current in enumerate(sets):
            if index:
                _carry_keys(sets[index - 1], current, texts)
            for number, item in enumerate(current.items):
                item.key = item.key or stable_id(current.id, number)[:8]


def _carry_keys(previous: Diagnostics, current: Diagnostics, texts: Blobs) -> None:
    """Of several with one message, each goes to the one on its line; the rest go in order."""
    alike: dict[object, list[Diagnostic]] = defaultdict(list)
    for item in previous.items:
        alike[item.severity, item.code, item.message].append(item)

    has_repeats = len(alike) < len(previous.items)
    diff = texts.diff(previous.blob, current.blob) if has_repeats else None
    for item in current.items:
        olds = alike[item.severity, item.code, item.message]
        moved = (old for old in olds if diff and diff.follow(old.line) == item.line)
        if not item.key and (old := next(moved, None)):
            item.key = old.key
            olds.remove(old)

    for item in current.items:
        olds = alike[item.severity, item.code, item.message]
        if not item.key and olds:
            item.key = olds.pop(0).key


def judge_lives(
    steps: list[Step], is_final: Callable[[Diagnostics], bool], texts: Blobs | None = None
) -> None:
    """Set origin and fate within these steps. `is_final` tells if a set is of the last text."""
    last_word = {step.server_name: step.time for step in steps if isinstance(step, Diagnostics)}
    edits = _edits_by_language(steps)

    for (server, path), sets in series_of(steps).items():
        kin, last = edits[family_of(path)], sets[-1]
        later = kin.all[bisect_right(kin.times, last.time) :]
        unheard = any(_unheard(tool, edit, last, last_word[server]) for tool, edit in later)
        last.final = last.source == "wire" and not last.stale and not unheard and is_final(last)
        _set_origins(sets, kin, texts)
        _set_fates(sets)


def _edits_by_language(steps: list[Step]) -> dict[str, _Edits]:
    edits: dict[str, _Edits] = defaultdict(_Edits)
    for tool, edit in sorted(edits_in(steps), key=lambda pair: _when(pair[1])):
        edits[family_of(edit.path)].add(tool, edit)
    return edits


def _set_origins(sets: list[Diagnostics], edits: _Edits, texts: Blobs | None) -> None:
    """A diagnostic keeps the origin of the set that first had it."""
    origins: dict[str, Origin] = {}
    previous = None
    for current in sets:
        origin = _origin(current, previous, edits) if previous else _first_origin(current, edits)
        is_in_doubt = origin == "unknown" and current.items
        if is_in_doubt and texts and edits.first_of_code(texts) > current.time:
            origin = "start"
        for item in current.items:
            item.origin = origins.setdefault(item.key, origin)
        previous = current


def _set_fates(sets: list[Diagnostics]) -> None:
    last = sets[-1]
    remaining = {item.key for item in last.items}
    is_whole = last.source == "wire" and not last.omitted
    for current in sets:
        for item in current.items:
            if item.key in remaining:
                item.fate = "open" if last.final else "unknown"
            else:
                item.fate = "fixed" if is_whole else "unknown"


def _first_origin(first: Diagnostics, edits: _Edits) -> Origin:
    made = bisect_right(edits.times, first.time)
    own = edits.by_file[first.path]
    own_made = bisect_right(own, first.time, key=_when)
    if not made:
        return "start"
    if made == own_made and first.blob and first.blob == own[0].before:
        return "start"  # a late word on the text before the edits
    return "edit" if own_made and own[0].change == "added" else "unknown"


def _origin(current: Diagnostics, previous: Diagnostics, edits: _Edits) -> Origin:
    made = bisect_right(edits.times, current.time)
    if not made:
        return "start"
    if previous.source == "agent":
        return "unknown"

    own_made = bisect_right(edits.by_file[current.path], current.time, key=_when)
    changed = current.blob != previous.blob and own_made
    # A set may be sent twice for one text, so an edit just before the previous one counts too.
    return "edit" if changed or edits.times[made - 1] > previous.time - _NOTIFIED else "unknown"


def _unheard(tool: Tool, edit: Edit, last: Diagnostics, last_word: float) -> bool:
    """Whether the server may not have taken in an edit. No one tells it of a shell's."""
    if edit.blob == last.blob and edit.path == last.path:
        return False
    return _when(edit) > (last.time if tool.action != "edit" else last_word)


def _when(edit: Edit) -> float:
    return edit.time or 0


def _is_of_comments(edit: Edit, texts: Blobs) -> bool:
    diff = texts.diff(edit.before, edit.blob) if edit.before and edit.blob else None
    if diff is None:
        return False
    lines = [diff.new[index] for index in diff.added]
    lines += [diff.old[index] for hunk in diff.hunks for index in hunk.old]
    language = language_of(edit.path)
    is_comment = (line.lstrip().startswith(language.comment_mark) for line in lines if line.strip())
    return all(is_comment) and not re.search(language.ignore_comment.encode(), b"".join(lines))
