"""A change that left unseen uses behind, with no search for them before it."""

import re
from collections.abc import Iterator

from lsp_recorder.model.finding_kinds import BLIND_EDIT
from lsp_recorder.model.findings import Finding
from lsp_recorder.model.ranges import holds
from lsp_recorder.model.steps import Lookup, Step, Tool
from lsp_recorder.review.definitions.callers import place_of
from lsp_recorder.review.definitions.causes import Reach
from lsp_recorder.review.definitions.changes import DefinitionChange
from lsp_recorder.review.subject import Subject

_FINDS_USERS = ("references", "incomingCalls", "implementation", "subtypes")


def blind_edits(subject: Subject, reach: Reach, unseen_callers: list[Finding]) -> Iterator[Finding]:
    if not unseen_callers or subject.record.lacks_some_reading():
        return
    if _looked_first(subject, reach):
        return
    path, line = place_of(subject, reach.change)
    yield Finding(
        id=BLIND_EDIT.id_of(reach.change.path, reach.change.title),
        kind=BLIND_EDIT,
        level="blind-spot",
        commit=subject.tip,
        path=path,
        line=line,
        message="changed with no lookup or search for its users first",
        cause=unseen_callers[0].cause,
    )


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
