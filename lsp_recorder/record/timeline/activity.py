"""Makes the activity entry of each turn. The agent gives the words, and we measure the numbers."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from lsp_recorder.model.activity import Deed, Failed, FileWork, Use
from lsp_recorder.model.base import stable_id
from lsp_recorder.model.notes import Linked
from lsp_recorder.model.places import Edit, is_outside, is_safe_path
from lsp_recorder.model.record import NOT_CALLS
from lsp_recorder.model.steps import (
    Activity,
    Annotation,
    Check,
    Diagnostics,
    Lookup,
    Mark,
    Offer,
    Prompt,
    Step,
    Tool,
    edits_in,
)
from lsp_recorder.record.timeline.diagnostic_history import judge_lives, series_of
from lsp_recorder.record.timeline.load import Timeline
from lsp_recorder.record.timeline.path_areas import area_of, main_area, scope_of
from lsp_recorder.record.timeline.unfixed_failures import open_failures

MAX_LISTED = 40  # of an entry's paths, failures and files; its counts are never cut
_SENTENCE_END = re.compile(r"(?<=[a-z]{3}[.!?]) (?=[A-Z])|(?<=。)")
_DEEDS: dict[str, Deed] = {"added": "create", "deleted": "delete"}

Call = Tool | Lookup


def entries_of(
    timeline: Timeline, until: float = math.inf, prompts: set[str] | None = None
) -> Iterator[Activity]:
    """One for each turn with a tool call: all of them, or those that these prompts began."""
    latest: dict[tuple[str, str], Diagnostics] = {}
    for turn in _turns(step for step in timeline.steps if step.time < until):
        is_wanted = prompts is None or _opener(turn) in prompts
        if is_wanted and not _is_forgotten(turn[0]) and (calls := _calls(turn)):
            yield _entry(timeline.root, turn, calls, latest)
        for key, sets in series_of(turn).items():
            latest[key] = sets[-1]


def _opener(turn: list[Step]) -> str:
    """The id of the turn's prompt. Work before the first prompt has none."""
    return turn[0].id if _begins_turn(turn[0]) else ""


def _calls(turn: list[Step]) -> list[Call]:
    return [step for step in turn if isinstance(step, Call) and step.tool not in (None, *NOT_CALLS)]


def _entry(
    root: Linked, turn: list[Step], calls: list[Call], before: dict[tuple[str, str], Diagnostics]
) -> Activity:
    entry = Activity(
        id=stable_id(root.id, "activity", _opener(turn)),
        session=root.id,
        agent=root.agent,
        time=turn[0].time if _opener(turn) else calls[0].time,
        ended=calls[-1].time,
    )
    _measure(entry, turn, calls, before)
    _derive(entry, [edit for edit in _edits(calls) if _is_inside(edit.path)])

    annotations = []
    for step in turn:
        if isinstance(step, Offer):
            entry.offered |= {each.id: _use(each.files, entry) for each in step.episodes}
        elif isinstance(step, Annotation):
            annotations.append(step)
    return with_words(entry, annotations)


def with_words(entry: Activity, annotations: Iterable[Annotation]) -> Activity:
    """What was stated replaces what was derived, and a later statement an earlier one."""
    for said in annotations:
        for name in ("area", "action", "scope", "subjects", "summary"):
            if value := getattr(said, name):
                setattr(entry, name, value)
                entry.derived = [other for other in entry.derived if other != name]
    entry.summary = entry.summary and _SENTENCE_END.split(entry.summary)[0]
    return entry


def _turns(steps: Iterable[Step]) -> list[list[Step]]:
    turns: list[list[Step]] = []
    for step in steps:
        if not turns or _begins_turn(step) or _is_forgotten(step):
            turns.append([])
        turns[-1].append(step)
    return turns


def _begins_turn(step: Step) -> bool:
    return isinstance(step, Prompt) and step.origin == "user"


def _is_forgotten(step: Step) -> bool:
    return isinstance(step, Mark) and step.event == "forgotten"


def _measure(
    entry: Activity, turn: list[Step], calls: list[Call], before: dict[tuple[str, str], Diagnostics]
) -> None:
    checks = [step for step in turn if isinstance(step, Check)]
    files: dict[str, Counter[str]] = defaultdict(Counter)
    _count_calls(entry, calls, checks, files)
    for edit in _edits(calls):
        files[edit.path].update(edits=1)
    for path in _new_errors(turn, before):
        files[path].update(new_errors=1)

    if checks:  # a linter that passes does not make up for the tests that failed before it
        entry.last_check = (open_failures(checks) or checks)[-1].outcome

    def trouble(path: str) -> tuple[int, str]:
        return -files[path]["failed"] - files[path]["new_errors"], path

    telling = sorted(filter(_is_inside, files), key=trouble)
    entry.files = [FileWork(file=path, **files[path]) for path in telling[:MAX_LISTED]]


def _count_calls(
    entry: Activity, calls: list[Call], checks: list[Check], files: dict[str, Counter[str]]
) -> None:
    failed_checks = {check.call: check for check in checks if check.outcome == "failed"}
    failures = []
    for call in calls:
        code = _failure(call) or ("check_failed" if call.id in failed_checks else None)
        is_unknown = not code and _is_unknown(call)
        entry.unknown += is_unknown

        file = _file_at_fault(failed_checks.get(call.id)) or _one_file(call)
        if file:
            files[file].update(calls=1, failed=bool(code), unknown=is_unknown)
        if code:
            failures.append(Failed(tool=getattr(call, "action", "lookup"), file=file, code=code))

    entry.calls, entry.failed = len(calls), len(failures)
    entry.failures = sorted(failures, key=lambda each: not each.file)[:MAX_LISTED]


def _file_at_fault(check: Check | None) -> str | None:
    """The one that a failed check names, if it names no other."""
    named = (check.failed_in or check.points_to) if check else []
    return named[0] if len(named) == 1 and "." in named[0].rpartition("/")[2] else None


def _one_file(call: Call) -> str | None:
    """None for a patch of several, which can fail on any of them."""
    named = [path for path in _files_named(call) if _is_inside(path)]
    return named[0] if len(named) == 1 else None


def _failure(call: Call) -> str | None:
    if isinstance(call, Lookup):
        return "lookup_error" if call.status == "error" else None
    return call.failure or ("other" if call.outcome == "failed" else None)


def _is_unknown(call: Call) -> bool:
    return call.outcome == "unknown" if isinstance(call, Tool) else call.status != "answered"


def _files_named(call: Call) -> set[str]:
    """Never a shell command's: which of its files made it fail would be a guess."""
    if isinstance(call, Lookup):
        return {call.file} if call.file else set()
    if call.action not in ("read", "edit"):
        return set()
    return {call.path} if call.path else {span.path for span in (*call.reads, *call.edits)}


def _edits(calls: list[Call]) -> list[Edit]:
    return [edit for _, edit in edits_in(calls) if edit.is_own]


def _is_inside(path: str) -> bool:
    return not is_outside(path) and is_safe_path(path)


def _new_errors(turn: list[Step], before: dict[tuple[str, str], Diagnostics]) -> Iterable[str]:
    """The file of each error that appeared after one of this turn's edits."""
    earlier = [before[key] for key in series_of(turn) if key in before]
    sets = [step.clone() for step in (*earlier, *turn) if isinstance(step, Diagnostics)]
    judge_lives([*sets, *_calls_with_edits(turn)], lambda _: False)

    files = {}
    for step in sets:
        for item in step.items:
            if item.origin == "edit" and item.severity == "error":
                files[item.key] = item.path
    return files.values()


def _calls_with_edits(turn: list[Step]) -> list[Tool]:
    return [step for step in turn if isinstance(step, Tool) and step.edits]


def _derive(entry: Activity, edits: list[Edit]) -> None:
    changes: dict[str, str] = {}
    for edit in edits:
        if changes.get(edit.path) != "added":
            changes[edit.path] = edit.change
        elif edit.change == "deleted":  # a scratch file
            del changes[edit.path]
    paths = sorted(changes)
    for path in paths[:MAX_LISTED]:
        entry.paths.setdefault(area_of(path) or "other", []).append(path)
    entry.omitted = len(paths[MAX_LISTED:])
    deeds = {_DEEDS.get(change, "update") for change in changes.values()}
    entry.action = "update" if len(deeds) > 1 else next(iter(deeds), None)
    entry.area, entry.scope = main_area(paths), scope_of(paths)
    entry.derived = [name for name in ("area", "action", "scope") if getattr(entry, name)]


def _use(files: list[str], entry: Activity) -> Use:
    if set(files) & set(entry.changed()):
        return "files"
    is_near = main_area(files) in entry.paths or set(files) & {work.file for work in entry.files}
    return "area" if is_near else "unused"
