"""The rule of each aspect for whether it affects one use. The checker's errors come on top."""

import re
from dataclasses import dataclass
from typing import Literal

from lsp_recorder.languages.module import Module, text
from lsp_recorder.languages.shapes import Arguments, Definition, Occurrence, Signature
from lsp_recorder.review.definitions.changes import Aspect, DefinitionChange
from lsp_recorder.review.definitions.signatures import given_by, is_reordered, is_swallowed

# It no longer fits; it may not; it fits, and something that it relies on has changed
Effect = Literal["breaks", "may break", "relies"]
_PLAIN_DECORATORS = re.compile(r"@(?:[\w.]*(?:method|overload|override|final|cache)\b.*)|pub.*|#.*")


@dataclass(frozen=True)
class Affected:
    effect: Effect
    aspect: Aspect


@dataclass
class Site:
    """One use, in the new tree."""

    module: Module
    occurrence: Occurrence
    is_typed: bool  # a call that does not fit is an error in this file's language
    has_checker: bool  # the server would report a wrong type here

    @property
    def arguments(self) -> Arguments | None:
        call = self.occurrence.node
        return self.module.arguments(call) if call and self.occurrence.role == "call" else None


def effect_on(change: DefinitionChange, site: Site) -> Affected | None:
    for aspect in change.aspects:
        rule = _RULES.get(aspect.kind)
        if rule and (effect := rule(change, aspect, site)):
            return Affected(effect, aspect)
    return None


def _of_access(change: DefinitionChange, aspect: Aspect, site: Site) -> Effect | None:
    assert change.new
    is_called = site.occurrence.role == "call"
    return "breaks" if is_called == (change.new.kind == "property") else None


def _of_signature(change: DefinitionChange, aspect: Aspect, site: Site) -> Effect | None:
    arguments = site.arguments
    if change.new is None:
        return None
    if arguments is None:  # it is passed as a value, which only a checker can judge
        return "may break" if site.is_typed and not site.has_checker else None
    if arguments.is_open:
        is_beyond_doubt = (
            site.has_checker and site.is_typed and not site.module.runs_only_if_awaited
        )
        only_adds = all(each.kind == "now required" for each in aspect.differences)
        return "may break" if only_adds and not is_beyond_doubt else None
    return _of_plain_call(change.old, change.new, site, arguments)


def _of_plain_call(
    old: Definition, new: Definition, site: Site, arguments: Arguments
) -> Effect | None:
    """A call that spells out all its arguments, set against the overload that it picks."""
    was, now = _first_that_fits(old, arguments), _first_that_fits(new, arguments)
    if was is None:
        # We misread the call, or it is new, or it has inherited parameters that we do not know.
        is_in_doubt = not old.signatures and now is None and not site.has_checker
        return "may break" if is_in_doubt else None
    if now is not None and not is_reordered(was, now, arguments):
        return "may break" if is_swallowed(was, now, arguments) else None

    decorators = filter(None, new.decorators.split("\n"))
    is_sure = site.is_typed and all(map(_PLAIN_DECORATORS.fullmatch, decorators))
    return "breaks" if is_sure else "may break"


def _first_that_fits(definition: Definition, arguments: Arguments) -> Signature | None:
    for signature in definition.signatures:
        if given_by(signature, arguments) is not None:
            return signature
    return None


def _of_async(change: DefinitionChange, aspect: Aspect, site: Site) -> Effect | None:
    call = site.occurrence.node
    if call is None or site.occurrence.role != "call" or change.new is None:
        return None
    result, is_awaited = site.module.result_of(call)
    if not change.new.signatures[0].is_async:
        return "breaks" if is_awaited else None
    if is_awaited or re.search(r"\.(?:then|catch|finally)$", text(call.parent)):
        return None

    if site.module.runs_only_if_awaited:
        return "breaks" if result in ("dropped", "used") else "may break"
    return None if result == "returned" and site.has_checker else "may break"


def _of_type(change: DefinitionChange, aspect: Aspect, site: Site) -> Effect | None:
    """Where the server would not report it, a call that gives a retyped parameter is in doubt."""
    arguments = site.arguments
    if site.has_checker or not site.is_typed or arguments is None or change.new is None:
        return None
    for old, new in zip(change.old.signatures, change.new.signatures, strict=False):
        in_its_place = zip(new.parameters, old.parameters, strict=False)
        before = {now.name: was.type for now, was in in_its_place}
        before |= {each.name: each.type for each in old.parameters}
        retyped = {e.name for e in new.parameters if before.get(e.name) not in (None, e.type)}
        if retyped & (given_by(new, arguments) or set()):
            return "may break"
    return None


def _of_default(change: DefinitionChange, aspect: Aspect, site: Site) -> Effect | None:
    arguments, [name] = site.arguments, aspect.names
    if arguments is None or change.new is None:
        return None
    signature = change.new.signatures[-1]
    if name in dict(signature.options):
        is_hidden = re.search(r"\.\.\.|^\(\s*[\w.]+\s*\)$", arguments.text)
        return (
            None if is_hidden or re.search(rf"\b{re.escape(name)}\b", arguments.text) else "relies"
        )
    given = None if arguments.is_open else given_by(signature, arguments)
    return "relies" if given is not None and name not in given else None


def _of_value(change: DefinitionChange, aspect: Aspect, site: Site) -> Effect | None:
    return "relies"


def _of_returns(change: DefinitionChange, aspect: Aspect, site: Site) -> Effect | None:
    node = site.occurrence.node
    gives_result = site.occurrence.role == "call" or change.old.kind == "property"
    if node is None or not gives_result:
        return None
    return "relies" if site.module.result_of(node)[0] == "used" else None


def _of_throws(change: DefinitionChange, aspect: Aspect, site: Site) -> Effect | None:
    """Only a caller that catches by name works with what is thrown."""
    node = site.occurrence.node
    handlers = site.module.handlers_around(node) if node else ""
    caught = set(re.findall(r"(?:except|instanceof|,)[ (]+(?:\w+\.)*([A-Z]\w*)", handlers))
    catches_all = caught & {"Exception", "BaseException", "Error"}
    catches_old_and_new = len(aspect.names) > 1 and aspect.names <= caught
    return None if not caught or catches_all or catches_old_and_new else "relies"


_RULES = {
    "access": _of_access,
    "signature": _of_signature,
    "async": _of_async,
    "type": _of_type,
    "default": _of_default,
    "value": _of_value,
    "returns": _of_returns,
    "throws": _of_throws,
}
