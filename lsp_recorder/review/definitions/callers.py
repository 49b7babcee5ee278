"""A changed definition as a review shows it: its place, and how the agent saw each user."""

from lsp_recorder.model.findings import Cause
from lsp_recorder.model.review import Caller, ChangedSymbol
from lsp_recorder.review.definitions.causes import Reach
from lsp_recorder.review.definitions.changes import (
    OF_BEHAVIOUR,
    Aspect,
    DefinitionChange,
)
from lsp_recorder.review.definitions.users import User
from lsp_recorder.review.subject import Subject


def place_of(subject: Subject, change: DefinitionChange) -> tuple[str, int]:
    if change.new:
        return change.new_path, change.new.at[0]
    return subject.near_in_tip(change.path, change.old.at[0])


def cause_of(subject: Subject, change: DefinitionChange, aspect: Aspect | None = None) -> Cause:
    aspect = aspect or change.aspects[0]
    what = f"{change.title} {subject.workspace.redactor.text(aspect.what)}"
    names = {change.title, *aspect.names}
    if change.new:
        names.add(change.new.name)
    noun = "call" if aspect.kind in ("signature", "async", "default") else "use"
    return Cause(what, place_of(subject, change), change.title, names=frozenset(names), noun=noun)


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


def is_unseen(subject: Subject, change: DefinitionChange, user: User) -> bool:
    return _as_caller(subject, change, user).state == "unseen"


def never_saw(subject: Subject, what: str) -> str:
    if subject.record.lacks_some_reading():
        return f"the agent may not have seen {what} (some of its reading is not recorded)"
    return f"the agent never saw {what}"
