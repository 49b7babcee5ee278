"""Puts each new error under the change that caused it."""

import re
from dataclasses import dataclass, field

from lsp_recorder.code.sources import Error
from lsp_recorder.review.definitions.changes import DefinitionChange
from lsp_recorder.review.definitions.fit import Affected
from lsp_recorder.review.definitions.users import User
from lsp_recorder.review.subject import Subject

_NEAR_LINES = 40  # how far below a use a value from it may still be at work


@dataclass
class Reach:
    """A change, with its users."""

    change: DefinitionChange
    users: list[User] = field(default_factory=list)

    def likely_users_in(self, path: str) -> list[User]:
        return [user for user in self.users if user.path == path and user.is_likely]


def attribute(
    subject: Subject, reaches: list[Reach], errors: dict[Error, bool]
) -> dict[Error, DefinitionChange]:
    """Each error comes with whether the project checks its place, and with this checker.

    It also marks the users that have an error, and adds those that only an error reveals.
    """
    of_shape_first = sorted(reaches, key=lambda reach: reach.change.is_of_behaviour)
    causes = {}
    for error, is_checked in errors.items():
        is_old = not subject.has_changed(error.at.path, (error.at.line, error.at.line))
        able = [reach for reach in of_shape_first if is_old or not reach.change.is_of_behaviour]
        if not is_checked:
            able = [reach for reach in able if not reach.change.only_gains_annotations]
        found = _by_use(error, able, needs_a_sign=not is_checked and not is_old)
        found = found or _by_name(error, able, is_old)
        found = found or (_by_nearness(error, able) if is_checked or is_old else None)
        if found:
            causes[error] = found
    return causes


def _by_use(error: Error, reaches: list[Reach], needs_a_sign: bool) -> DefinitionChange | None:
    """Of several uses in its statement, it goes to one that no longer fits, or that it names.

    With `needs_a_sign` it goes to no other: a new line can be wrong for reasons of its own.
    """
    around = [
        (reach.change, user)
        for reach in reaches
        for user in reach.likely_users_in(error.at.path)
        if user.lines[0] <= error.at.line <= user.lines[1]
    ]

    def rank(entry: tuple[DefinitionChange, User]) -> tuple[bool, bool, int]:
        change, user = entry
        return not _names(error, change), not user.is_misfit, abs(user.line - error.at.line)

    if not around:
        return None
    change, user = min(around, key=rank)
    # Many definitions share a member's or a parameter's name, so that alone ties no error to one.
    rivals = [
        each
        for each in reaches
        if each.likely_users_in(error.at.path) or _names_its_owner(error, each.change)
    ]
    is_of_another = not _names(error, change) and any(_names(error, each.change) for each in rivals)
    lacks_a_sign = needs_a_sign and not _names(error, change)
    if (is_of_another or lacks_a_sign) and not user.is_misfit:
        return None

    aspect = user.affected.aspect if user.affected and user.is_misfit else change.aspects[0]
    user.affected, user.is_broken = Affected("breaks", aspect), True
    return change


def _by_name(error: Error, reaches: list[Reach], is_old: bool) -> DefinitionChange | None:
    """Uses with no name to look up, such as x[key], show only in the checker's words."""
    naming = [reach for reach in reaches if _names(error, reach.change)]
    owned = [reach for reach in naming if _names_its_owner(error, reach.change)]
    if not naming:
        return None
    reach = (owned or naming)[0]
    at = error.at
    if is_old and not any((user.path, user.line) == (at.path, at.line) for user in reach.users):
        affected = Affected("breaks", reach.change.aspects[0])
        reach.users.append(
            User(at.path, at.line, "implied", (at.line, at.line), False, affected, True)
        )
    return reach.change


def _by_nearness(error: Error, reaches: list[Reach]) -> DefinitionChange | None:
    """A value of a changed type can be at fault some lines below its use."""
    nearest, distance = None, _NEAR_LINES
    for reach in reaches:
        if not _changes_a_value(reach.change):
            continue
        is_named = re.search(rf"\b{re.escape(reach.change.name)}\b", error.message)
        for user in reach.likely_users_in(error.at.path):
            below = error.at.line - user.line
            if is_named or 0 <= below < distance:
                nearest, distance = reach.change, 0 if is_named else below
    return nearest


def _changes_a_value(change: DefinitionChange) -> bool:
    """What a function takes matters only where it is called."""
    if change.new is None or not change.old.signatures:
        return not change.is_gone
    returns = [[each.returns for each in side.signatures] for side in (change.old, change.new)]
    return returns[0] != returns[1] or bool(change.aspect("returns") or change.aspect("async"))


def _names(error: Error, change: DefinitionChange) -> bool:
    """Whether the message has a name that the change took away or made required."""
    quoted = re.findall(r"""["'`]\.?([\w$]+)["'`]""", error.message)
    # gopls quotes nothing, and rust-analyzer lists fields on lines of their own.
    bare = re.findall(r"(?:undefined: (?:\w+\.)?|method |field |^- )(\w+)", error.message, re.M)
    concerned = (
        aspect.names for aspect in change.aspects if aspect.kind not in ("default", "throws")
    )
    return any(names.intersection(quoted + bare) for names in concerned)


def _names_its_owner(error: Error, change: DefinitionChange) -> bool:
    return (change.old.owner or change.name) in error.message
