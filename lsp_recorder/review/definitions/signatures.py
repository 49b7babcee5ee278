"""How two signatures differ, and whether a call's arguments fit one. Types are left alone."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Literal, NamedTuple

from lsp_recorder.languages.shapes import Arguments, Parameter, Signature

_WORDS = {
    "now required": "now requires {}",
    "removed": "no longer takes {}",
    "moved": "takes {} in another place",
    "only by name": "takes {} only by name",
    "not by name": "no longer takes {} by name",
}


class Difference(NamedTuple):
    kind: Literal["now required", "removed", "moved", "only by name", "not by name"]
    parameter: str

    def __str__(self) -> str:
        return _WORDS[self.kind].format(self.parameter)


def _positional(signature: Signature) -> list[Parameter]:
    return [each for each in signature.parameters if each.passing in ("position", "either")]


def _by_keyword(signature: Signature) -> dict[str, Parameter]:
    return {
        each.name: each for each in signature.parameters if each.passing in ("either", "keyword")
    }


def _takes(signature: Signature, passing: str) -> bool:
    return any(each.passing == passing for each in signature.parameters)


def _names(signature: Signature) -> set[str]:
    return {each.name for each in signature.parameters if each.name.isidentifier()}


def given_by(signature: Signature, arguments: Arguments) -> set[str] | None:
    """The parameters that a call gives. None if it does not fit."""
    positional, by_keyword = _positional(signature), _by_keyword(signature)
    if arguments.positional > len(positional) and not _takes(signature, "rest"):
        return None
    if not arguments.keywords <= by_keyword.keys() and not _takes(signature, "keywords"):
        return None

    given = positional[: arguments.positional]
    named = [by_keyword[name] for name in arguments.keywords & by_keyword.keys()]
    missing = positional[arguments.positional :]
    missing += [each for each in signature.parameters if each.passing == "keyword"]
    if set(given) & set(named) or any(each.required and each not in named for each in missing):
        return None
    return {each.name for each in (*given, *named)}


def is_reordered(old: Signature, new: Signature, arguments: Arguments) -> bool:
    """Whether an argument now goes to another parameter than it was meant for."""
    pairs = zip(_positional(old)[: arguments.positional], _positional(new), strict=False)
    return any(not _is_the_same(was, now, old, new) for was, now in pairs)


def _is_the_same(was: Parameter, now: Parameter, old: Signature, new: Signature) -> bool:
    """In its place, perhaps under a new name."""
    return was.name == now.name or (was.name not in _names(new) and now.name not in _names(old))


def differences(old: Signature, new: Signature) -> Iterator[Difference]:
    """Each reason why some call may no longer fit."""
    kept: dict[Parameter, Parameter] = {}  # the new ones, each with what it was
    for was, now in zip_longest(_positional(old), _positional(new)):
        if was is None:
            break
        if now and _is_the_same(was, now, old, new):
            kept[now] = was
            if was.passing == "either" and not _is_taken_by_name(was, new):
                yield Difference("not by name", was.name)
        else:
            yield from _of_a_lost_position(was, new)

    for was in old.parameters:
        if _has_lost_its_way_in(was, new):
            yield Difference("removed", was.name)

    by_name = {each.name: each for each in reversed(old.parameters)}
    for now in new.parameters:
        before = kept.get(now) or by_name.get(now.name)
        if now.required and not (before and before.required):
            yield Difference("now required", now.name)


def _of_a_lost_position(was: Parameter, new: Signature) -> Iterator[Difference]:
    if any(each.name == was.name for each in _positional(new)):
        yield Difference("moved", was.name)
    elif was.name in _names(new):
        yield Difference("only by name", was.name)
    elif not _takes(new, "rest"):
        yield Difference("removed", was.name)


def _has_lost_its_way_in(was: Parameter, new: Signature) -> bool:
    """For a parameter that has no position: a keyword, `*rest` or `**keywords`."""
    if was.passing == "keyword":
        return not _is_taken_by_name(was, new)
    return was.passing in ("rest", "keywords") and not _takes(new, was.passing)


def _is_taken_by_name(parameter: Parameter, signature: Signature) -> bool:
    return parameter.name in _by_keyword(signature)


def is_swallowed(old: Signature, new: Signature, arguments: Arguments) -> bool:
    """Whether a keyword that had a parameter now falls among the extra ones."""
    return bool(arguments.keywords & (_by_keyword(old).keys() - _by_keyword(new).keys()))


def defaults_changed(
    olds: list[Signature], news: list[Signature]
) -> Iterator[tuple[str, str, str]]:
    """Each parameter's name, with its old default and its new one."""
    before, after = _defaults(olds), _defaults(news)
    for name, was in before.items():
        now = after.get(name, was)
        # One that is given a name, or a sentinel, usually keeps its meaning.
        if now != was and _is_literal(was) == _is_literal(now):
            yield name, was[:40], now[:40]


def _defaults(signatures: list[Signature]) -> dict[str, str]:
    defaults: dict[str, str] = {}
    for signature in signatures:
        defaults |= {each.name: each.default for each in signature.parameters if each.default}
        defaults |= dict(signature.options)
    return {name: value for name, value in defaults.items() if value != "..."}


def _is_literal(value: str) -> bool:
    return not value[0].isidentifier() or value.lower() in ("true", "false", "none", "null")
