"""A new optional field that one construction got, and that a like one in an unread file lacks.

    Order(id=row.id, total=row.total, currency=row.currency)     the commit added `currency` here
    Order(id=row.id, total=row.total)                            and never saw this file

No checker minds, since the field is optional. It is an `unseen-impact`.
"""

import re
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass

from lsp_recorder.code.finder import Finder
from lsp_recorder.code.sources import Sources, Spot
from lsp_recorder.languages.module import Module, lines_of, text
from lsp_recorder.languages.registry import language_of
from lsp_recorder.languages.shapes import Construction, Definition
from lsp_recorder.model.finding_kinds import UNSEEN_IMPACT
from lsp_recorder.model.findings import Cause, Finding
from lsp_recorder.review.definitions.callers import never_saw
from lsp_recorder.review.definitions.signatures import given_by
from lsp_recorder.review.subject import Subject

_SHARED_KEYS = 0.4  # of the other keys of the construction that got the field
_MAX_FIELDS, _MAX_FILES = 20, 200


@dataclass
class _NewField:
    path: str
    module: Module
    owner: Definition
    field: Definition


@dataclass
class _Made:
    """A construction of that type, with all the fields that it gives."""

    path: str
    construction: Construction
    given: set[str]

    @property
    def line(self) -> int:
        return lines_of(self.construction.node)[0]


async def missing_fields(subject: Subject, tip: Sources) -> AsyncIterator[Finding]:
    finder = Finder(tip)
    for new in list(_new_fields(subject, tip))[:_MAX_FIELDS]:
        models = [made async for made in _that_got_it(subject, finder, new)]
        by_file: dict[str, Finding] = {}
        async for made, model in _that_lack_it(subject, finder, new, models):
            if made.path in by_file:
                by_file[made.path].other_lines.append(made.line)
            else:
                by_file[made.path] = _finding(subject, new, made, model)
        for finding in by_file.values():
            yield finding


def _new_fields(subject: Subject, tip: Sources) -> Iterator[_NewField]:
    for path in _changed_files(subject, tip):
        old, new = subject.before.module(subject.by_path[path].old_path), tip.module(path)
        if old is None or new is None or path not in subject.explained:
            continue
        for name, found in new.definitions.items():
            owner = new.definitions.get(found.owner or "")
            is_new = name not in old.definitions and found.owner in old.definitions
            if owner and is_new and found.kind == "field" and not found.is_required:
                yield _NewField(path, new, owner, found)


def _changed_files(subject: Subject, tip: Sources) -> list[str]:
    return [path for path in tip.files if path in subject.by_path]


async def _that_got_it(subject: Subject, finder: Finder, new: _NewField) -> AsyncIterator[_Made]:
    for path in _changed_files(subject, finder.tree):
        for made in _candidates_in(finder.tree, path, new):
            is_changed = subject.has_changed(path, lines_of(made.construction.node))
            if (
                is_changed
                and new.field.name in made.given
                and await _is_of_the_type(finder, made, new)
            ):
                yield made


async def _that_lack_it(
    subject: Subject, finder: Finder, new: _NewField, models: list[_Made]
) -> AsyncIterator[tuple[_Made, _Made]]:
    """Each with the construction that it is like."""
    words = {new.owner.name, *(key for model in models for key in model.given)}
    pattern = re.compile("|".join(map(re.escape, words)).encode())
    unread = [
        path
        for path in (finder.tree.files if models else ())
        if path not in subject.by_path
        and not subject.has_seen(path)
        and pattern.search(finder.tree.content(path))
    ]
    unread.sort(key=lambda path: new.owner.name.encode() not in finder.tree.content(path))
    for path in unread[:_MAX_FILES]:
        for made in _candidates_in(finder.tree, path, new):
            model = next((each for each in models if _is_like_but_lacks_it(made, each, new)), None)
            if model and await _is_of_the_type(finder, made, new):
                yield made, model


def _candidates_in(tree: Sources, path: str, new: _NewField) -> Iterator[_Made]:
    """By their syntax alone. A test builds only as much of a value as it needs."""
    module = None if language_of(path).is_test_file(path) else tree.module(path)
    if module is None:
        return
    constructor = new.module.definitions.get(f"{new.owner.full_name}.{new.module.constructor_name}")
    for each in module.constructions():
        if each.class_name is None:
            yield _Made(path, each, set(each.keys))
        elif text(each.class_name) == new.owner.name:
            by_position = constructor and given_by(
                constructor.signatures[0], module.arguments(each.node)
            )
            yield _Made(path, each, set(each.keys).union(by_position or ()))


def _is_like_but_lacks_it(made: _Made, model: _Made, new: _NewField) -> bool:
    others = model.given - {new.field.name}
    if new.field.name in made.given or made.construction.is_open or not others:
        return False
    return len(others & made.given) >= _SHARED_KEYS * len(others)


async def _is_of_the_type(finder: Finder, made: _Made, new: _NewField) -> bool:
    """The server says where its class's name leads, or else one of its keys."""
    construction, module = made.construction, finder.tree.module(made.path)
    assert module
    fields = {
        each.name for each in new.module.definitions.values() if each.owner == new.owner.full_name
    }
    points = [point for key, point in construction.keys.items() if key in fields]
    if construction.class_name:
        points = [module.point(construction.class_name)]

    first, last = lines_of(new.owner.node)
    for point in points[:2]:
        if await finder.leads_to(Spot(made.path, *point), new.path, range(first, last + 1)):
            return True
    return False


def _finding(subject: Subject, new: _NewField, made: _Made, model: _Made) -> Finding:
    name, title = new.field.name, new.owner.full_name
    what = f"{title} has a new optional field, {name}"
    lacks = f"this leaves out {name}, which {model.path}:{model.line} now gives"
    return Finding(
        id=UNSEEN_IMPACT.id_of(new.path, new.field.full_name, made.path, "missing"),
        kind=UNSEEN_IMPACT,
        level="blind-spot",
        commit=subject.tip,
        path=made.path,
        line=made.line,
        message=f"{lacks}, and {never_saw(subject, 'it')}",
        in_brief=lacks,
        cause=Cause(what, (new.path, new.field.at[0]), title, names=frozenset([title, name])),
    )
