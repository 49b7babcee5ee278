"""Findings about changed definitions: the affected users that the agent never saw."""

import re
from collections import Counter
from collections.abc import Iterator

from lsp_recorder.languages.registry import language_of
from lsp_recorder.model.base import stable_id
from lsp_recorder.model.findings import Finding
from lsp_recorder.model.ranges import holds
from lsp_recorder.model.review import Caller, ChangedSymbol
from lsp_recorder.model.steps import Lookup, Step, Tool
from lsp_recorder.review.definitions.causes import Reach
from lsp_recorder.review.definitions.changes import (
    OF_BEHAVIOUR,
    RETURNS_SOMETHING_ELSE,
    Aspect,
    DefinitionChange,
)
from lsp_recorder.review.definitions.users import User
from lsp_recorder.review.subject import Subject

_FINDS_USERS = ("references", "incomingCalls", "implementation", "subtypes")
_NOUNS = {"override": "override", "import": "import", "possible": "possible use"}
_RELIANCE = {
    "default": "this call relies on that default",
    "value": "this uses its value",
    "returns": "this works with its result",
    "throws": "this catches its errors",
}


def place_of(subject: Subject, change: DefinitionChange) -> tuple[str, int]:
    if change.new:
        return change.new_path, change.new.at[0]
    return subject.near_in_tip(change.path, change.old.at[0])


def cause_of(subject: Subject, change: DefinitionChange, aspect: Aspect | None = None) -> str:
    path, line = place_of(subject, change)
    what = subject.workspace.redactor.text((aspect or change.aspects[0]).what)
    return f"{change.title} {what} ({path}:{line})"


def symbol_of(subject: Subject, reach: Reach) -> ChangedSymbol | None:
    """None if it has no users, or if only its annotations changed and no user minds."""
    change = reach.change
    telling = [aspect for aspect in change.aspects if aspect.kind != "type"]
    if any(user.affected and user.affected.aspect.kind == "type" for user in reach.users):
        telling = change.aspects
    if not reach.users or not telling:
        return None

    path, line = place_of(subject, change)
    what = subject.workspace.redactor.text(telling[0].what)
    symbol = ChangedSymbol(name=change.title, path=path, line=line, change=what)
    symbol.of_behaviour = telling[0].kind in OF_BEHAVIOUR
    users = sorted(reach.users, key=lambda user: (user.path, user.line))
    symbol.callers = [_as_caller(subject, change, user) for user in users]
    return symbol


def _as_caller(subject: Subject, change: DefinitionChange, user: User) -> Caller:
    caller = Caller(path=user.path, line=user.line, kind=user.kind, state="seen")
    caller.broken, caller.affected = user.is_broken, bool(user.affected)
    caller.no_longer_fits = user.is_broken or (
        not user.is_changed and user.affected is not None and user.affected.effect == "breaks"
    )
    caller.ways = subject.how_seen(user.path, user.line)
    if user.is_changed:
        caller.state = "changed"
    elif not caller.ways:
        caller.state = "unseen" if change.path in subject.explained else "not recorded"
    return caller


def findings_for(subject: Subject, reach: Reach) -> Iterator[Finding]:
    change = reach.change
    unseen_misfits = list(_unseen_callers(subject, reach))
    yield from unseen_misfits
    yield from _unseen_impacts(subject, reach)

    may_be_blind = unseen_misfits and not subject.record.lacks_earlier_reading()
    if may_be_blind and not _looked_first(subject, reach):
        path, line = place_of(subject, change)
        yield Finding(
            id=stable_id("blind-edit", change.path, change.title),
            kind="blind-edit",
            level="blind-spot",
            commit=subject.tip,
            path=path,
            line=line,
            message="changed with no lookup or search for its users first",
            cause=unseen_misfits[0].cause,
        )


def _is_unseen(subject: Subject, change: DefinitionChange, user: User) -> bool:
    return _as_caller(subject, change, user).state == "unseen"


def _unseen_callers(subject: Subject, reach: Reach) -> Iterator[Finding]:
    change = reach.change
    repeats: Counter[object] = Counter()
    for user in sorted(reach.users, key=lambda user: (user.path, user.line)):
        key = (user.path, subject.line_text(user.path, user.line))
        repeats[key] += 1
        if not user.affected or user.affected.effect == "relies":
            continue
        # A change of behaviour that breaks an inferred type shows as a new error alone.
        if user.affected.aspect.kind in OF_BEHAVIOUR or not _is_unseen(subject, change, user):
            continue

        message = _never_saw(subject, f"this {_NOUNS.get(user.kind, 'use')}")
        if user.is_broken:
            message += ", and it is now an error"
        elif user.affected.effect == "breaks":
            message += ", and it no longer fits"
        yield Finding(
            id=stable_id("unseen-caller", change.title, *key, repeats[key]),
            kind="unseen-caller",
            level="problem" if user.affected.effect == "breaks" else "blind-spot",
            commit=subject.tip,
            path=user.path,
            line=user.line,
            message=message,
            cause=cause_of(subject, change, user.affected.aspect),
            confirmed=user.is_broken,
        )


def _unseen_impacts(subject: Subject, reach: Reach) -> Iterator[Finding]:
    """One for each file. A test that relies on it would fail by itself."""
    change = reach.change
    by_file: dict[str, Finding] = {}
    for user in sorted(reach.users, key=lambda user: (user.path, user.line)):
        affected = user.affected
        if not affected or affected.effect != "relies":
            continue
        if language_of(user.path).is_test_file(user.path) or not _is_unseen(subject, change, user):
            continue

        if user.path in by_file:
            by_file[user.path].other_lines.append(user.line)
            continue
        by_file[user.path] = Finding(
            id=stable_id("unseen-impact", change.path, change.title, user.path),
            kind="unseen-impact",
            level="blind-spot",
            commit=subject.tip,
            path=user.path,
            line=user.line,
            message=f"{_RELIANCE[affected.aspect.kind]}, and {_never_saw(subject, 'it')}",
            cause=cause_of(subject, change, affected.aspect),
            weak=affected.aspect.what == RETURNS_SOMETHING_ELSE,
        )
    yield from by_file.values()


def _never_saw(subject: Subject, what: str) -> str:
    if subject.record.lacks_earlier_reading():
        return f"the agent did not see {what} in this session (its earlier one is not recorded)"
    return f"the agent never saw {what}"


def _looked_first(subject: Subject, reach: Reach) -> bool:
    when = _time_of(subject, reach.change)
    for step in subject.record.steps:
        if step.time <= when and not step.after_commit and _looks_for(step, reach.change, when):
            return True
    # Where the words are not shared, or came before this commit's window, the lines still tell.
    ways = {way for user in reach.users for way in subject.how_seen(user.path, user.line, when)}
    return bool(ways & {"search", "lookup"})


def _time_of(subject: Subject, change: DefinitionChange) -> float:
    """Of the first edit to its header, or else of the likeliest edit to its file."""
    path, line = place_of(subject, change)
    edits = [
        (tool.time, edit)
        for tool, edit in subject.record.edits()
        if {edit.path, edit.old_path} & {change.path, path}
    ]
    header = range(line, (change.new.last_line if change.new else line) + 1)
    exact = [time for time, edit in edits if any(holds(edit.commit_lines, n) for n in header)]
    removing = [time for time, edit in edits if edit.removed != 0]
    return min(exact or removing[-1:] or [time for time, _ in edits], default=0)


def _looks_for(step: Step, change: DefinitionChange, when: float) -> bool:
    if isinstance(step, Tool):
        name = re.escape(change.name)
        spelled = rf"(?i)(?<![a-z0-9]){name}(?![a-z0-9])|\\b{name}"
        return step.time < when and bool(re.search(spelled, step.pattern or ""))
    if not isinstance(step, Lookup) or step.op not in _FINDS_USERS:
        return False
    is_answered = step.status == "answered" and not step.by_client
    is_in_file = any(place.path == change.path for place in step.places())
    return is_answered and is_in_file and step.symbol in (change.name, change.old.name)
