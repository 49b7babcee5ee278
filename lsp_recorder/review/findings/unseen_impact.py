"""A use that still fits, but relies on something that changed, and that the agent never saw."""

from collections.abc import Iterator

from lsp_recorder.languages.registry import language_of
from lsp_recorder.model.finding_kinds import UNSEEN_IMPACT
from lsp_recorder.model.findings import Finding
from lsp_recorder.review.definitions.callers import cause_of, is_unseen, never_saw
from lsp_recorder.review.definitions.causes import Reach
from lsp_recorder.review.subject import Subject

_RELIANCE = {
    "default": "this call relies on that default",
    "value": "this uses its value",
    "returns": "this works with its result",
    "throws": "this catches its errors",
}


def unseen_impacts(subject: Subject, reach: Reach) -> Iterator[Finding]:
    """One for each file. A test that relies on it would fail by itself."""
    change = reach.change
    by_file: dict[str, Finding] = {}
    for user in sorted(reach.users, key=lambda user: (user.path, user.line)):
        affected = user.affected
        if not affected or affected.effect != "relies":
            continue
        if language_of(user.path).is_test_file(user.path) or not is_unseen(subject, change, user):
            continue

        if user.path in by_file:
            by_file[user.path].other_lines.append(user.line)
            continue
        by_file[user.path] = Finding(
            id=UNSEEN_IMPACT.id_of(change.path, change.title, user.path),
            kind=UNSEEN_IMPACT,
            level="blind-spot",
            commit=subject.tip,
            path=user.path,
            line=user.line,
            message=f"{_RELIANCE[affected.aspect.kind]}, and {never_saw(subject, 'it')}",
            in_brief="",
            cause=cause_of(subject, change, affected.aspect),
            weak=affected.aspect.is_vague,
        )
    yield from by_file.values()
