"""A file as parts that do not overlap, each with what the rest of a program can see of it.

    def total(prices: list[Price]) -> int:      its surface: `total` depends on `Price`
        return sum(map(net, prices))            its inside: no caller depends on `net`

Where a function does not declare its result, a checker infers it, and so all of it is surface.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from tree_sitter import Node

from lsp_recorder.languages.module import Module, descendants, lines_of, text
from lsp_recorder.languages.shapes import Definition

_WORD = re.compile(r"[\w$]+")
_SETS_A_FIELD = re.compile(r"\b(?:self|this|cls)\.#?([\w$]+) *(?::[^=]+)?=(?!=)|\bglobal (\w+)")
_DECLARING = {"const", "let", "var", "export", "if"}
_ALIAS = re.compile(r"([\w$]+) as ([\w$]+)")


def words_in(code: str) -> set[str]:
    return set(_WORD.findall(code))


@dataclass(eq=False)
class Part:
    """A definition without its members, or a statement that defines nothing."""

    node: Node
    definition: Definition | None = None
    lines: dict[int, str] = field(default_factory=dict)  # by number, without comments
    other_names: set[str] = field(default_factory=set)  # that it defines too, as in `a, b = …`
    surface_ends: int | None = None  # the last line of a declared signature

    @cached_property
    def surface(self) -> str:
        last = self.surface_ends or max(self.lines, default=0)
        return " ".join(" ".join(code for n, code in self.lines.items() if n <= last).split())

    @cached_property
    def words(self) -> set[str]:
        return words_in(" ".join(self.lines.values()))

    @cached_property
    def depends_on(self) -> set[str]:
        """The words of its surface, but for the names of its own parameters."""
        signatures = self.definition.signatures if self.definition else []
        own = {each.name for signature in signatures for each in signature.parameters}
        types = (each.type or "" for signature in signatures for each in signature.parameters)
        return words_in(self.surface) - own | words_in(" ".join(types))

    @property
    def only_runs(self) -> bool:
        """A call at the top of a file, such as a test's `describe`, defines nothing."""
        is_wrapped = self.node.type == "expression_statement"
        kind = self.node.named_children[0].type if is_wrapped else self.node.type
        return kind in ("call", "call_expression", "await_expression") or "__main__" in self.words

    def assigned_names(self) -> set[str]:
        left, equals, _ = self.surface.partition("=")
        return words_in(left) - _DECLARING if equals else set()

    def fields_set_in(self, line: int) -> set[str]:
        """A checker infers their types from there, whatever the function declares."""
        return {one or other for one, other in _SETS_A_FIELD.findall(self.lines[line])}


@dataclass(frozen=True)
class Import:
    """One name that a file takes from another."""

    source: str
    name: str  # there
    local: str
    is_passed_on: bool  # a third file can import it from this one


class Parts:
    def __init__(self, module: Module) -> None:
        self._module = module
        self.by_line: dict[int, Part] = {}
        self.imports: set[Import] = set()

        for statement in module.root.named_children:
            self._cover(Part(statement), lines_of(statement))
        for definition in module.all_definitions():
            if self._is_a_part(definition):
                part = Part(definition.node, definition, surface_ends=self._surface_end(definition))
                self._cover(part, module.extent_of(definition))
            elif not (holder := self.by_line[definition.at[0]]).surface_ends:
                holder.other_names.add(definition.name)
        for statement in module.import_statements():
            self.imports.update(_imports_in(statement))
            for line in range(lines_of(statement)[0], lines_of(statement)[1] + 1):
                self.by_line.pop(line, None)

        for line, code in enumerate(module.lines_without_remarks(), 1):
            if line in self.by_line:
                self.by_line[line].lines[line] = code
        self.all = list(dict.fromkeys(self.by_line.values()))

    def names(self) -> set[str]:
        """All that the file defines or imports."""
        defined = {part.definition.name for part in self.all if part.definition}
        return defined | {each.local for each in self.imports}

    def _cover(self, part: Part, lines: tuple[int, int]) -> None:
        self.by_line.update(dict.fromkeys(range(lines[0], lines[1] + 1), part))

    def _is_a_part(self, definition: Definition) -> bool:
        """Not a field that a method sets, nor what stands on the first line of its class."""
        holder = self.by_line.get(definition.at[0])
        around = holder.definition if holder else None
        return around is None or (around.kind == "class" and definition.at[0] > around.at[0])

    def _surface_end(self, definition: Definition) -> int | None:
        module, code = self._module, definition.code
        if not definition.signatures or code is None:
            return None
        is_declared = module.declares_all_results or definition.signatures[-1].returns
        gives_nothing = not is_declared and not module.returned(code) and "yield" not in text(code)
        return definition.last_line if is_declared or gives_nothing else None


def _imports_in(statement: Node) -> Iterator[Import]:
    keys = ("module_name", "source", "path")
    source = text(next(filter(None, map(statement.child_by_field_name, keys)), None))
    code = text(statement)
    aliases = dict(_ALIAS.findall(code))
    names = {text(each) for each in descendants(statement) if "identifier" in each.type}
    names -= words_in(source) - words_in(code.replace(source, "", 1))
    is_passed_on = statement.type in ("export_statement", "import_from_statement")
    for name in names.difference(aliases.values()).union(aliases) or words_in(source):
        yield Import(source or code, name, aliases.get(name, name), is_passed_on)
    if re.search(r"\*(?! as )|^\. ", code):
        yield Import(source, "*", "*", is_passed_on)
