"""The life of each diagnostic: where it came from, and what became of it."""

import os
from collections import defaultdict
from collections.abc import Callable

from lsp_recorder.model.base import stable_id
from lsp_recorder.model.places import Diagnostic, Edit
from lsp_recorder.model.steps import Diagnostics, Step, Tool
from lsp_recorder.record.texts import Texts

_NOTIFIED = 1.0  # seconds between an edit on disk and the server's word on it, in either order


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
    edits = [(step, edit) for step in steps if isinstance(step, Tool) for edit in step.edits]
    last_word: dict[str, float] = {}
    for step in steps:
        if isinstance(step, Diagnostics):
            last_word[_server(step)] = step.time
    for (server, path), sets in series_of(steps).items():
        kin = [(tool, edit) for tool, edit in edits if _same_language(edit.path, path)]
        origins: dict[str, str] = {}
        for index, current in enumerate(sets):
            origin = _origin(current, sets[index - 1] if index else None, [edit for _, edit in kin])
            for item in current.items:
                item.origin = origins.setdefault(item.key, origin)  # type: ignore[assignment]
        last = sets[-1]
        unheard = any(_unheard(tool, edit, last, last_word[server]) for tool, edit in kin)
        certain = last.source == "wire" and not last.stale and not unheard and is_final(last)
        last.final = certain
        remaining = {item.key for item in last.items}
        for item in (item for current in sets for item in current.items):
            if item.key in remaining:
                item.fate = "open" if certain else "unknown"
            else:
                item.fate = "fixed" if last.source == "wire" and not last.omitted else "unknown"


def _origin(current: Diagnostics, previous: Diagnostics | None, edits: list[Edit]) -> str:
    made = [edit for edit in edits if (edit.time or 0) <= current.time]
    own = [edit for edit in made if edit.path == current.path]
    if previous is None:
        if not made or (len(made) == len(own) and current.blob and current.blob == own[0].before):
            return "start"
        return "edit" if own and own[0].change == "added" else "unknown"
    if previous.source == "agent" or not made:
        return "start" if not made else "unknown"
    # A set may be sent twice for one text, so an edit just before the previous one counts too.
    since = previous.time - _NOTIFIED
    changed = current.blob != previous.blob and own
    return "edit" if changed or (made[-1].time or 0) > since else "unknown"


def _unheard(tool: Tool, edit: Edit, last: Diagnostics, last_word: float) -> bool:
    """Whether the server may not have taken in an edit. No one tells it of a shell's."""
    if edit.blob == last.blob and edit.path == last.path:
        return False
    return (edit.time or 0) > (last.time if tool.action != "edit" else last_word)


def _same_language(one: str, other: str) -> bool:
    def family(path: str) -> str:
        return os.path.splitext(path)[1].strip(".cm").rstrip("xi").replace("js", "ts")

    return family(one) == family(other)


def _server(step: Diagnostics) -> str:
    return (step.server or "").partition(" ")[0]
