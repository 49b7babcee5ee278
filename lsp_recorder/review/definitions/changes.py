"""What changed about the definitions of a file. Comments, layout and local names are no change.

    def save(path, overwrite=False):          def save(path, mode, overwrite=True):
        return path                     →         return None

This is one change with three aspects: its signature, a default, and what it returns. Each
aspect has its own rule for the uses that it affects, in `fit.py`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal, get_args

from tree_sitter import Node

from lsp_recorder.languages.module import Module, compact, text
from lsp_recorder.languages.shapes import Definition, Signature
from lsp_recorder.review.definitions.signatures import Difference, defaults_changed, differences

_OfFit = Literal["gone", "hidden", "access", "signature", "async", "members"]
_OfBehaviour = Literal["default", "value", "returns", "throws", "body"]
AspectKind = _OfFit | Literal["type"] | _OfBehaviour  # only a checker can judge a type
OF_BEHAVIOUR = get_args(_OfBehaviour)
_LONGEST_QUOTED = 60
_RECORDS = ("<dictionary>", "<object>", "<struct_expression>", "<composite_literal>")
_SCALAR = re.compile(r"""(?:[\w.+*/-]|"[^"]*"){1,80}""")


@dataclass
class Aspect:
    kind: AspectKind
    what: str
    names: set[str] = field(default_factory=set)  # of the parameters, members or errors concerned
    differences: list[Difference] = field(default_factory=list)  # of a signature
    is_vague: bool = False  # the change is too large to quote


@dataclass
class DefinitionChange:
    path: str  # in the old tree
    new_path: str
    old: Definition
    new: Definition | None
    aspects: list[Aspect]
    is_searched: bool = True  # False for a name that the file only passed on
    went_with_its_file: bool = False  # which was removed or renamed

    @property
    def name(self) -> str:
        """As callers spell it."""
        if self.old.kind == "constructor":
            return (self.old.owner or "").rpartition(".")[2]
        return self.old.name

    @property
    def title(self) -> str:
        return f"{self.old.owner}()" if self.old.kind == "constructor" else self.old.full_name

    @property
    def what(self) -> str:
        return self.aspects[0].what

    @property
    def is_gone(self) -> bool:
        return self.aspects[0].kind in ("gone", "hidden")

    @property
    def is_of_behaviour(self) -> bool:
        return self.aspects[0].kind in OF_BEHAVIOUR

    @property
    def only_gains_annotations(self) -> bool:
        """Whether its types were only written down. Its users then run as they did."""
        if self.new is None or any(aspect.kind not in ("type", "body") for aspect in self.aspects):
            return False
        pairs = zip(_types(self.old), _types(self.new), strict=False)
        return (
            self.aspects[0].kind == "type"
            and all(was in (None, now) for was, now in pairs)
            and self.old.decorators == self.new.decorators
        )

    def aspect(self, kind: AspectKind) -> Aspect | None:
        return next((each for each in self.aspects if each.kind == kind), None)


@dataclass
class FilePair:
    path: str
    old: Module
    new: Module | None  # None if the file was removed or renamed
    # Definitions that are new in files with which this one shares its names, each with its place
    elsewhere: dict[str, tuple[str, Module]] = field(default_factory=dict)

    def changes(self) -> Iterator[DefinitionChange]:
        now = self.new.definitions if self.new else {}
        passed_on = self.new.imported() if self.new else {}
        for name, was in self.old.definitions.items():
            path, module = self.elsewhere.get(name, (self.path, self.new))
            if module and (found := module.definitions.get(name)):
                if aspects := _Comparison(self.old, module, was, found).aspects():
                    yield DefinitionChange(self.path, path, was, found, aspects)
            elif was.owner in self.old.definitions and was.owner not in now:
                continue  # its class's removal says it all
            elif was.kind == "constructor":
                yield DefinitionChange(
                    self.path, path, was, None, [Aspect("type", "is now inherited")]
                )
            elif name not in passed_on and not name.startswith("<"):
                yield self._gone(was)

        yield from self._new_constructors()
        yield from self._no_longer_passed_on()

    def _gone(self, was: Definition) -> DefinitionChange:
        twin = self._twin_of(was)
        what = "was removed" if self.new else f"is no longer in {self.path}"
        if twin:
            what = f"was renamed to {twin.name}"
        change = DefinitionChange(
            self.path, self.path, was, twin, [Aspect("gone", what, {was.name})]
        )
        change.went_with_its_file = self.new is None
        return change

    def _twin_of(self, was: Definition) -> Definition | None:
        """A rename is sure only if all but the name is the same, and nothing else fits."""
        if self.new is None:
            return None
        old, new = self.old, self.new
        fresh = [each for name, each in new.definitions.items() if name not in old.definitions]
        alike = [each for each in fresh if (each.owner, each.kind) == (was.owner, was.kind)]
        nameless = _without_name(old, was)
        twins = [each for each in alike if _without_name(new, each) == nameless]
        if len(twins) != 1:
            return None
        is_in_its_place = _place(old, was) == _place(new, twins[0])
        return twins[0] if was.signatures or was.kind == "class" or is_in_its_place else None

    def _new_constructors(self) -> Iterator[DefinitionChange]:
        """Of classes that inherited theirs."""
        for name, found in self.new.definitions.items() if self.new else ():
            is_new = found.kind == "constructor" and name not in self.old.definitions
            if is_new and (owner := self.old.definitions.get(found.owner or "")):
                was = Definition(found.name, found.owner, "constructor", owner.at, owner.node, 0)
                required = {each.name for each in found.signatures[0].parameters if each.required}
                aspect = Aspect("signature", "has a constructor of its own now", required)
                yield DefinitionChange(self.path, self.path, was, found, [aspect])

    def _no_longer_passed_on(self) -> Iterator[DefinitionChange]:
        has = {*self.new.definitions, *self.new.imported()} if self.new else set()
        for name, at in self.old.imported().items():
            if name not in has:
                was = Definition(name, None, "value", at, self.old.node_at(at), at[0])
                aspect = Aspect("type", f"is no longer available in {self.path}", {name})
                yield DefinitionChange(self.path, self.path, was, None, [aspect], is_searched=False)


def _without_name(module: Module, definition: Definition) -> tuple[object, ...]:
    words = module.substance(definition.node)
    return definition.type, *("_" if word == definition.name else word for word in words)


def _place(module: Module, definition: Definition) -> int:
    siblings = [each for each in module.definitions.values() if each.owner == definition.owner]
    return siblings.index(definition)


class _Comparison:
    def __init__(self, before: Module, after: Module, old: Definition, new: Definition) -> None:
        self._before, self._after, self._old, self._new = before, after, old, new

    def aspects(self) -> list[Aspect]:
        """The gravest first."""
        old, new = self._old, self._new
        if old.is_exported and not new.is_exported:
            return [Aspect("hidden", "is no longer exported", {old.name})]
        if {old.kind, new.kind} == {"method", "property"}:
            return [Aspect("access", f"is now a {new.kind}")]
        return [*self._of_calls(), *self._of_members(), *self._of_types(), *self._of_behaviour()]

    def _of_calls(self) -> Iterator[Aspect]:
        olds, news = self._old.signatures, self._new.signatures
        if not olds or not news:
            return
        if reasons := _first_that_differs(olds, news):
            before = {each.name for signature in olds for each in signature.parameters}
            after = {each.name for signature in news for each in signature.parameters}
            required = {each.name for s in news for each in s.parameters if each.required}
            concerned = (before - after) | (required - before)
            yield Aspect("signature", ", ".join(map(str, reasons[:3])), concerned, reasons)
        yield from self._of_awaiting(olds[0], news[0])

    def _of_awaiting(self, old: Signature, new: Signature) -> Iterator[Aspect]:
        was_unknown = old.returns is None and "async" not in text(self._new.code)[:200]
        if new.is_async and not old.is_async and not was_unknown:
            yield Aspect("async", "is now async")
        elif old.is_async and not new.is_async and self._after.runs_only_if_awaited:
            yield Aspect("async", "is no longer async")

    def _of_members(self) -> Iterator[Aspect]:
        if self._new.kind != "class":
            return
        required, variants = set(), set()
        for name, member in self._after.definitions.items():
            was = self._before.definitions.get(name)
            if member.owner != self._new.full_name:
                continue
            if member.is_required and not (was and was.is_required):
                required.add(member.name)
            elif member.is_variant and not was:
                variants.add(member.name)
        if made := self._after.definitions.get(
            f"{self._new.full_name}.{self._after.constructor_name}"
        ):
            required -= {each.name for each in made.signatures[0].parameters}  # it says so itself
        if required:
            yield Aspect("members", f"now requires {', '.join(sorted(required)[:3])}", required)
        elif variants:
            yield Aspect("members", f"gained {', '.join(sorted(variants)[:3])}", variants)

    def _of_types(self) -> Iterator[Aspect]:
        old, new = self._old, self._new
        if [each.returns for each in old.signatures] != [each.returns for each in new.signatures]:
            yield Aspect("type", "returns another type")
        elif _parameter_types(old) != _parameter_types(new):
            yield Aspect("type", _retyped(old.signatures, new.signatures))
        elif (old.type, old.is_required, old.kind) != (new.type, new.is_required, new.kind):
            yield Aspect("type", "has other bases" if new.kind == "class" else "has another type")
        elif (old.decorators, old.is_public, old.is_default) != (
            new.decorators,
            new.is_public,
            new.is_default,
        ):
            yield Aspect("type", "is declared otherwise")

    def _of_behaviour(self) -> Iterator[Aspect]:
        old, new = self._old, self._new
        for name, was, now in defaults_changed(old.signatures, new.signatures):
            yield Aspect("default", f"now defaults {name} to {now}, not {was}", {name})
        if old.code is None or new.code is None or old.code.text == new.code.text:
            if old.signatures and old.decorators != new.decorators:
                yield Aspect("body", "has other decorators")
        elif old.signatures and new.signatures:
            yield from self._of_body()
        elif self._before.substance(old.code) != self._after.substance(new.code):
            yield self._of_value()

    def _of_value(self) -> Aspect:
        old, new = self._old, self._new
        values = [compact(old.code) or "", compact(new.code) or ""]
        is_constant = (
            old.kind == "value" and not old.is_variant and "version" not in old.name.lower()
        )
        if is_constant and all(map(_SCALAR.fullmatch, values)):
            was, now = (" ".join(text(each.code).split()) for each in (old, new))
            is_short = max(len(was), len(now)) <= _LONGEST_QUOTED
            return Aspect("value", f"is now {now}, not {was}" if is_short else "has another value")
        return Aspect("body", "has another value")

    def _of_body(self) -> Iterator[Aspect]:
        before, after, old, new = self._before, self._after, self._old.code, self._new.code
        assert old and new
        renamed = frozenset(before.definitions.keys() ^ after.definitions.keys())
        if before.behaviour(old, renamed) == after.behaviour(new, renamed):
            return

        if returns := self._returns_otherwise(renamed):
            yield returns
        if thrown := before.thrown(old) ^ after.thrown(new):
            yield Aspect("throws", f"throws otherwise: {', '.join(sorted(thrown)[:3])}", thrown)
        yield Aspect("body", "has a changed body")

    def _returns_otherwise(self, renamed: frozenset[str]) -> Aspect | None:
        """How, unless it is by way of a local name, or by handing the work to a new helper."""
        sides = []
        for module, code in ((self._before, self._old.code), (self._after, self._new.code)):
            assert code
            blank = module.locals_of(code) | renamed
            sides.append({module.substance(each, blank): each for each in module.returned(code)})
        differing = sides[0].keys() ^ sides[1].keys()
        if not differing or ("_",) in differing or _only_grew(*sides):
            return None

        helpers = [name for name in renamed if _is_a_function(self._after.definitions.get(name))]
        was, now = (
            [text(each) for key, each in side.items() if key in differing] for side in sides
        )
        if any(f"{name.rpartition('.')[2]}(" in " ".join(now) for name in helpers):
            return None
        return _of_other_results(was, now)


def _of_other_results(was: list[str], now: list[str]) -> Aspect:
    is_short = all(len(each) <= _LONGEST_QUOTED and "\n" not in each for each in was + now)
    if not is_short or len(now) != 1 or len(was) > 1:
        return Aspect("returns", "returns something else", is_vague=True)
    if was:
        return Aspect("returns", f"now returns {now[0]}, not {was[0]}")
    return Aspect("returns", f"can now also return {now[0]}")


def _only_grew(old: dict[tuple[str, ...], Node], new: dict[tuple[str, ...], Node]) -> bool:
    """Whether the new result is the old one with more fields, which no caller can rely on yet."""
    gone, come = old.keys() - new.keys(), new.keys() - old.keys()
    if len(gone) != 1 or len(come) != 1:
        return False
    [was], [now] = gone, come
    is_record = any(was[:1] == now[:1] == (kind,) for kind in _RECORDS)
    words = iter(now)
    return is_record and all(word in words for word in was)


def _parameter_types(definition: Definition) -> list[list[str | None]]:
    return [[each.type for each in signature.parameters] for signature in definition.signatures]


def _types(definition: Definition) -> list[str | None]:
    returned = [signature.returns for signature in definition.signatures]
    return [definition.type, *returned, *chain.from_iterable(_parameter_types(definition))]


def _is_a_function(definition: Definition | None) -> bool:
    return bool(definition and definition.signatures)


def _first_that_differs(olds: list[Signature], news: list[Signature]) -> list[Difference]:
    """The reasons for the first overload that no new one stands in for."""
    for index, was in enumerate(olds):
        attempts = [list(differences(was, signature)) for signature in news]
        if all(attempts):
            return attempts[min(index, len(news) - 1)]
    return []


def _retyped(olds: list[Signature], news: list[Signature]) -> str:
    before = {(each.name, each.type) for signature in olds for each in signature.parameters}
    names = {name for name, _ in before}
    for each in (each for signature in news for each in signature.parameters):
        if each.name not in names:
            return f"now takes {each.name}"
        if (each.name, each.type) not in before:
            return f"takes another type for {each.name}"
    return "has another signature"
