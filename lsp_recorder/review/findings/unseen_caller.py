"""A use that may no longer fit its definition, and that the agent never saw."""

from collections import Counter
from collections.abc import Iterator

from lsp_recorder.model.finding_kinds import UNSEEN_CALLER
from lsp_recorder.model.findings import Finding
from lsp_recorder.review.definitions.callers import cause_of, is_unseen, never_saw
from lsp_recorder.review.definitions.causes import Reach
from lsp_recorder.review.definitions.changes import OF_BEHAVIOUR
from lsp_recorder.review.subject import Subject

_NOUNS = {"override": "override", "import": "import", "possible": "possible use"}
_REMARKS = {"override": "an override", "possible": "perhaps a use: its type is not known"}


def unseen_callers(subject: Subject, reach: Reach) -> Iterator[Finding]:
    change = reach.change
    repeats: Counter[object] = Counter()
    for user in sorted(reach.users, key=lambda user: (user.path, user.line)):
        key = (user.path, subject.line_text(user.path, user.line))
        repeats[key] += 1
        if not user.affected or user.affected.effect == "relies":
            continue
        # A change of behaviour that breaks an inferred type shows as a new error alone.
        if user.affected.aspect.kind in OF_BEHAVIOUR or not is_unseen(subject, change, user):
            continue

        message = never_saw(subject, f"this {_NOUNS.get(user.kind, 'use')}")
        if user.is_broken:
            message += ", and it is now an error"
        elif user.affected.effect == "breaks":
            message += ", and it no longer fits"
        yield Finding(
            id=UNSEEN_CALLER.id_of(change.title, *key, repeats[key]),
            kind=UNSEEN_CALLER,
            level="problem" if user.affected.effect == "breaks" else "blind-spot",
            commit=subject.tip,
            path=user.path,
            line=user.line,
            message=message,
            in_brief=_REMARKS.get(user.kind, ""),
            cause=cause_of(subject, change, user.affected.aspect),
            confirmed=user.is_broken,
        )
