"""The definitions of a file that other code can name, from the server's `documentSymbol`.

Locals and callbacks are left out: a change to one belongs to the definition around it. Servers
disagree on kinds and on how they spell names, so the name is always checked against the text.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from lsprotocol.types import DocumentSymbol, SymbolInformation, SymbolKind

from lsp_recorder.code.sources import Spot
from lsp_recorder.code.tree import Tree
from lsp_recorder.code.uses import Target
from lsp_recorder.model.ranges import Ranges, holds
from lsp_recorder.wire.answers import start_of

_CONTAINERS = (
    *(SymbolKind.Class, SymbolKind.Interface, SymbolKind.Struct, SymbolKind.Enum),
    *(SymbolKind.Module, SymbolKind.Namespace, SymbolKind.Object),  # Rust's `impl` is an object
)
_VALUES = (SymbolKind.Constant, SymbolKind.Variable)
_OF_A_VALUE = (SymbolKind.Method, SymbolKind.Property)
_CALLABLE = (SymbolKind.Function, SymbolKind.Method, SymbolKind.Constructor)
# A name, perhaps behind its owner: `total`, `(*Cart).Total`, `Cart::total`.
_NAME = re.compile(r"(?:\(?\*?([\w$]+)(?:\[[^]]*\]|<[^>]*>)?\)?(?:\.|::))?(#?[\w$]+)")
_HEADER_LINES = 5  # how far from where the server points the name may be


@dataclass(eq=False)
class Declared:
    name: str
    owner: str | None
    at: Spot
    is_callable: bool
    extents: Ranges  # one for each overload
    name_lines: set[int]
    parent: "Declared | None" = None
    members: list["Declared"] = field(default_factory=list)

    @property
    def is_method(self) -> bool:
        return self.is_callable and self.owner is not None

    def as_target(self) -> Target:
        owner = self.parent.at if self.parent else None
        return Target(
            self.name, self.at, self.name_lines, self.is_callable, bool(self.owner), owner
        )


class Definitions:
    def __init__(
        self, tree: Tree, path: str, answer: Sequence[object] | None, in_values: bool = False
    ) -> None:
        """`in_values` takes in the members of an object that is written out, as in `api.get`."""
        self._in_values = in_values
        self._tree = tree
        self._path = path
        self._text = tree.text(path)
        self.content = tree.content(path)
        self.top = self._declared(answer or (), None, None)

    def __iter__(self) -> Iterator[Declared]:
        waiting = list(reversed(self.top))
        while waiting:
            each = waiting.pop()
            yield each
            waiting += reversed(each.members)

    def named_at(self, line: int, name: str | None = None) -> Declared | None:
        for each in self:
            if line in each.name_lines and name in (None, each.name):
                return each
        return None

    def is_blank(self, line: int) -> bool:
        return not self._tree.line(self._path, line).strip()

    def around(self, line: int) -> Declared | None:
        """The innermost definition that holds a line. An attribute gives way to its method."""
        found, candidates = None, self.top
        while holders := [each for each in candidates if holds(each.extents, line)]:
            found = max(holders, key=lambda each: each.extents[0][1] - each.extents[0][0])
            candidates = found.members
        return found

    def _declared(
        self, entries: Sequence[object], parent: Declared | None, owner: str | None
    ) -> list[Declared]:
        by_name: dict[object, Declared] = {}
        from_blocks = []
        for entry in entries:
            if not isinstance(entry, DocumentSymbol | SymbolInformation):
                continue
            children = entry.children or () if isinstance(entry, DocumentSymbol) else ()
            found = self._named(entry, parent, owner)
            if found is None:
                if entry.kind in _CONTAINERS:  # as `impl Display for Cart`, which is no name
                    from_blocks += self._declared(children, parent, self._block_owner(entry))
                continue

            if entry.kind in _CONTAINERS:
                is_module = entry.kind in (SymbolKind.Module, SymbolKind.Namespace)
                found.members = self._declared(children, found, None if is_module else found.name)
            elif self._in_values and entry.kind in _VALUES:
                members = [child for child in children if child.kind in _OF_A_VALUE]
                found.members = self._declared(members, found, found.name)
            first = by_name.setdefault((found.owner, found.name), found)
            if first is not found:
                first.extents += found.extents
                first.name_lines |= found.name_lines
                first.members += found.members
        return [*by_name.values(), *from_blocks]

    def _named(
        self, entry: DocumentSymbol | SymbolInformation, parent: Declared | None, owner: str | None
    ) -> Declared | None:
        spelled = _NAME.fullmatch(entry.name)
        if spelled is None or spelled[2] in ("_", "default"):
            return None
        if isinstance(entry, DocumentSymbol):
            whole, start = entry.range, start_of(entry.selection_range)
        else:
            whole, start = entry.location.range, start_of(entry.location.range)

        at = self._find(spelled[2], *self._text.place(start))
        if at is None or self._tree.occurrence(at).role in ("import", "alias"):
            return None
        first, _ = self._text.place(start_of(whole))
        last, column = self._text.place((whole.end.line, whole.end.character))
        extent = (first, max(last - 1 if column == 1 else last, at.line))
        is_callable = entry.kind in _CALLABLE
        return Declared(
            spelled[2], spelled[1] or owner, at, is_callable, [extent], {at.line}, parent
        )

    def _find(self, name: str, line: int, column: int) -> Spot | None:
        for number in range(line, line + _HEADER_LINES):
            for spot in self._tree.words(self._path, number, name):
                if spot.point >= (line, column):
                    return spot
        return None

    def _block_owner(self, entry: DocumentSymbol | SymbolInformation) -> str | None:
        if isinstance(entry, DocumentSymbol):
            return self._text.word_at(start_of(entry.selection_range))
        return None
