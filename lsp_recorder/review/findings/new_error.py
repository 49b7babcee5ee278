"""An error that the parent did not have. `error_sieve.py` says which those are."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from lsp_recorder.code.sources import Error
from lsp_recorder.model.finding_kinds import NEW_ERROR
from lsp_recorder.model.findings import Cause, Finding
from lsp_recorder.review.definitions.callers import cause_of, is_unseen
from lsp_recorder.review.definitions.causes import Reach
from lsp_recorder.review.error_sieve import headline
from lsp_recorder.review.subject import Subject


class NewError(NamedTuple):
    error: Error
    cause: Cause | None  # the changed definition, if it is known
    is_proof: bool  # it has such a cause, the code cannot run, or the project uses this checker


def new_errors(subject: Subject, errors: list[NewError]) -> Iterator[Finding]:
    repeats: Counter[object] = Counter()
    for error, cause, is_proof in errors:
        at = error.at
        key = (at.path, subject.line_text(at.path, at.line), error.code)
        repeats[key] += 1
        yield Finding(
            id=NEW_ERROR.id_of(*key, repeats[key]),
            kind=NEW_ERROR,
            level="problem" if is_proof else "blind-spot",
            commit=subject.tip,
            path=at.path,
            line=at.line,
            message=headline(subject, error.message),
            cause=cause or Cause(f"New errors in {at.path}", is_known=False),
            confirmed=is_proof,
        )


def calls_of_what_is_gone(subject: Subject, reach: Reach) -> Iterator[Finding]:
    """The checker reports only the import. Those that the agent never saw are `unseen-caller`s."""
    change = reach.change
    if not change.is_gone or not any(user.is_broken for user in reach.users):
        return
    repeats: Counter[object] = Counter()
    for user in reach.users:
        is_left = user.affected and user.affected.effect == "breaks" and not user.is_changed
        if is_left and not user.is_broken and not is_unseen(subject, change, user):
            key = (user.path, subject.line_text(user.path, user.line), change.title)
            repeats[key] += 1
            yield Finding(
                id=NEW_ERROR.id_of(*key, repeats[key]),
                kind=NEW_ERROR,
                level="problem",
                commit=subject.tip,
                path=user.path,
                line=user.line,
                message=f"this still uses {change.name}",
                in_brief="",
                cause=cause_of(subject, change),
            )
