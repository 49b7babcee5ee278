"""Which changes to a file's definitions can break their users. A compatible one is no change."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest

from lsp_recorder.languages.shapes import Definition, Module, Parameter, Signature

_POSITIONAL = ("position", "either")
_ANYTHING = {"Any", "object", "any", "unknown", "t.Any", "typing.Any"}


@dataclass
class Break:
    path: str  # in the old tree
    old: Definition
    new: Definition | None
    what: str
    is_gone: bool = False
    new_names: set[str] = field(default_factory=set)  # of parameters that callers must now give
    only_keywords: set[str] = field(default_factory=set)  # if set, other calls are unaffected

    @property
    def name(self) -> str:
        """As callers spell it."""
        return (
            (self.old.owner or "").rpartition(".")[2]
            if self.old.kind == "constructor"
            else self.old.name
        )

    @property
    def title(self) -> str:
        return f"{self.old.owner}()" if self.old.kind == "constructor" else self.old.full_name


def breaks(path: str, old: Module, new: Module | None) -> Iterator[Break]:
    """With no new module, the file was removed or renamed."""
    now = new.definitions if new else {}
    fresh = [d for name, d in now.items() if name not in old.definitions]
    for name, was in old.definitions.items():
        if found := now.get(name):
            if change := _changed(path, was, found):
                yield change
        elif was.kind == "constructor" or (was.owner and was.owner not in now):
            continue  # it is inherited now, or its class's removal says it all
        elif not (new and not was.owner and name in new.imported):
            twins = [
                d
                for d in fresh
                if (d.owner, d.kind, d.signatures) == (was.owner, was.kind, was.signatures)
            ]
            twin = twins[0] if len(twins) == 1 else None
            what = (
                f"was renamed to {twin.name}"
                if twin
                else "was removed"
                if new
                else f"is no longer in {path}"
            )
            yield Break(path, was, twin, what, is_gone=True)


def _changed(path: str, old: Definition, new: Definition) -> Break | None:
    if not old.signatures or not new.signatures or old.signatures == new.signatures:
        return None
    if (old.kind == "property") != (new.kind == "property"):
        return Break(path, old, new, f"is now a {new.kind}")
    # Callers see a function's overloads, not the implementation that follows them.
    overloaded = old.kind != "property"
    olds, news = (s[:-1] if s[1:] and overloaded else s for s in (old.signatures, new.signatures))
    for index, was in enumerate(olds):
        attempts = [list(_differences(was, signature)) for signature in news]
        if all(attempts):
            reasons = attempts[min(index, len(news) - 1)]
            change = Break(path, old, new, ", ".join(reason for reason, _ in reasons[:3]))
            before = {p.name for p in was.parameters if p.required}
            change.new_names = {p.name for s in news for p in s.parameters if p.required} - before
            if all(keyword for _, keyword in reasons):
                change.only_keywords = {keyword for _, keyword in reasons if keyword}
            return change
    return None


def _differences(old: Signature, new: Signature) -> Iterator[tuple[str, str | None]]:
    """Each reason why a call may no longer fit, with the one keyword that it takes, if it does."""
    by_name = {p.name: p for p in new.parameters if p.passing in ("either", "keyword")}
    old_names = {p.name for p in old.parameters}
    new_names = {p.name for p in new.parameters}
    takes = {p.passing for p in new.parameters}
    matched = set()
    positions = [[p for p in s.parameters if p.passing in _POSITIONAL] for s in (old, new)]
    for was, now in zip_longest(*positions):
        if (
            was
            and now
            and (was.name == now.name or (was.name not in new_names and now.name not in old_names))
        ):
            matched.add(now.name)
            yield from _narrowed(was, now)
            if was.passing == "either" and was.name not in by_name and "keywords" not in takes:
                yield f"no longer takes {was.name} by name", was.name
        elif was and was.name in new_names:
            matched.add(was.name)
            yield f"takes {was.name} in another place", None
        elif was and "rest" not in takes:
            yield f"no longer takes {was.name}", None
    for was in (p for p in old.parameters if p.passing not in _POSITIONAL):
        if was.passing == "keyword" and was.name in by_name:
            matched.add(was.name)
            yield from _narrowed(was, by_name[was.name])
        elif (was.passing if was.passing == "rest" else "keywords") not in takes:
            yield f"no longer takes {was.name}", was.name if was.passing == "keyword" else None
    for now in (p for p in new.parameters if p.required and p.name not in matched):
        yield f"now requires {now.name}", None
    if old.is_async != new.is_async and "Promise" not in (old.returns or ""):
        yield "is now async" if new.is_async else "is no longer async", None
    elif old.returns not in ("None", "void") and not _accepts(old.returns, new.returns):
        yield "returns another type", None


def _narrowed(was: Parameter, now: Parameter) -> Iterator[tuple[str, str | None]]:
    if now.required and not was.required:
        yield f"now requires {now.name}", None
    elif not _accepts(now.type, was.type):
        yield f"takes another type for {now.name}", None


def _accepts(wide: str | None, narrow: str | None) -> bool:
    """By spelling alone. An annotation that is only added or taken away changes no behaviour."""
    if not wide or not narrow or _ANYTHING & {wide, narrow}:
        return True
    wanted, offered = _members(wide), _members(narrow)
    general = {
        re.sub(r"^(?:sequence|iterable|collection)\[", "list[", m).replace("mapping[", "dict[")
        for m in wanted
    }
    return offered <= wanted | general | ({"int"} if "float" in wanted else set())


def _members(kind: str) -> set[str]:
    kind = re.sub(r"\b(?:typing|t|abc|cabc)\.|readonly", "", kind).lower().replace(";}", "}")
    kind = (
        re.sub(r"[;,]?\w+\?:[^;,{}]*", "", kind).replace("{;", "{").replace("{,", "{")
    )  # optional keys
    if found := re.fullmatch(r"(optional|union)\[(.*)\]", kind):
        kind = found[2] + ",none" * (found[1] == "optional")
    members, depth, start = set(), 0, 0
    for index, character in enumerate(f"{kind}|"):
        depth += (character in "[({<") - (character in "])}>" and kind[index - 1] != "=")
        if depth == 0 and character in "|,":
            members.add(kind[start:index])
            start = index + 1
    return members - {""}
