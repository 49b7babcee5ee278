"""Go's definitions and uses."""

import re
from collections.abc import Iterator
from typing import ClassVar

import tree_sitter_go
from tree_sitter import Language, Node, Parser

from lsp_recorder.languages.module import (
    Module,
    ancestors,
    compact,
    descendants,
    field_text,
    lines_of,
    named,
    text,
)
from lsp_recorder.languages.shapes import (
    Arguments,
    Construction,
    Definition,
    Occurrence,
    Parameter,
    Point,
    Signature,
    TestCase,
)

_PARSER = Parser(Language(tree_sitter_go.language()))
_FUNCTIONS = ("function_declaration", "method_declaration", "method_elem")
_GROUPS = ("type_declaration", "const_declaration", "var_declaration", "var_spec_list")
_VALUES = ("const_spec", "var_spec")
_DECLARATIONS = (*_FUNCTIONS, *_VALUES, "type_spec", "type_alias", "field_declaration")
_AN_ERROR = re.compile(r"(?:^|,)\s*(?:\w*[eE]rr\w*|(?:fmt|errors)\..*|\w*Error\w*\(.*)$", re.S)


class GoModule(Module):
    subclasses_have_subclasses = False
    has_implicit_interfaces = declares_all_results = True

    FUNCTIONS = ("function_declaration", "method_declaration", "func_literal")
    BINDERS: ClassVar = {
        "short_var_declaration": "left",
        "range_clause": "left",
        "var_spec": "name",
        "parameter_declaration": "name",
    }
    IMPORTS = "(import_spec)"
    ASSERTS = r"\b(?:assert|require|\w\w?) \. (?:Error|Fatal)f? \(|\b(?:assert|require) \. \w+ \("

    def __init__(self, content: bytes) -> None:
        super().__init__(content, _PARSER)

    def _definitions(self, node: Node, owner: str | None) -> Iterator[Definition]:
        for child in node.named_children:
            if child.type in _GROUPS:
                yield from self._definitions(child, owner)
                continue
            for name in child.children_by_field_name("name"):
                if name.is_named and text(name) not in ("_", "init"):
                    yield from self._declared(child, name, owner)

    def _declared(self, node: Node, name: Node, owner: str | None) -> Iterator[Definition]:
        found = self._define(name, owner, node)
        found.is_public = found.name[0].isupper()
        kind = node.child_by_field_name("type")
        if node.type in _FUNCTIONS:
            _as_function(found, node)
        elif node.type in _VALUES:
            found.type, found.code = compact(kind), node.child_by_field_name("value")
        elif node.type == "field_declaration":
            found.kind, found.type = "field", compact(kind)
            found.decorators = field_text(node, "tag")
        elif kind and kind.type in ("struct_type", "interface_type"):
            members = kind if kind.type == "interface_type" else kind.named_children[0]
            embedded = (each for each in named(members) if not each.child_by_field_name("name"))
            found.kind, found.type = "class", " ".join(map(text, embedded)) or None
            yield from (found, *self._definitions(members, found.name))
            return
        else:
            found.kind, found.type = "type", compact(kind)
        yield found

    def occurrence(self, at: Point) -> Occurrence:
        node = self.node_at(at)
        parent, here = node.parent or node, (at[0], at[0])
        if any(above.type == "import_declaration" for above in ancestors(node)):
            return Occurrence("import", here)
        if parent.type in _DECLARATIONS and node in parent.children_by_field_name("name"):
            return Occurrence("definition", here)

        for kind, key in (("selector_expression", "field"), ("index_expression", "operand")):
            if parent.type == kind and parent.child_by_field_name(key) == node:
                node, parent = parent, parent.parent or parent
        if parent.type == "call_expression" and parent.child_by_field_name("function") == node:
            return Occurrence("call", lines_of(parent), node=parent)
        return Occurrence("value", here, node=node)

    def arguments(self, call: Node) -> Arguments:
        listed = call.child_by_field_name("arguments")
        given = named(listed)
        is_spread = any(each.type == "variadic_argument" for each in given)
        may_be_several = len(given) == 1 and given[0].type == "call_expression"
        return Arguments(len(given), is_open=is_spread or may_be_several, text=text(listed))

    def constructions(self) -> Iterator[Construction]:
        for node in descendants(self.root):
            if node.type == "literal_value":
                names = [named(each)[0] for each in named(node) if each.type == "keyed_element"]
                yield Construction(node, {text(name): self.point(name) for name in names}, False)

    def returned(self, function: Node) -> list[Node]:
        return [each for each in super().returned(function) if not _AN_ERROR.search(text(each))]

    def tests(self) -> Iterator[TestCase]:
        for name, found in self.definitions.items():
            if re.match(r"(?:Test|Fuzz)(?!Main$)", name) and found.kind == "function":
                skips = re.search(r"^[^/\n]*\.Skip(?:f|Now)?\(", text(found.node), re.M)
                yield self._test(name, found.node, bool(skips))


def _as_function(found: Definition, node: Node) -> None:
    listed, result = node.child_by_field_name("parameters"), node.child_by_field_name("result")
    results = [compact(each.child_by_field_name("type")) for each in named(result)]
    returns = ",".join(map(str, results)) if result and "list" in result.type else compact(result)
    found.signatures = [Signature(tuple(_parameters(listed)), returns)]
    found.last_line = lines_of(result or listed or node)[1]
    found.code = node if node.child_by_field_name("body") else None
    found.is_required = node.type == "method_elem"

    for receiver in named(node.child_by_field_name("receiver")):
        found.owner = field_text(receiver, "type").lstrip("*").partition("[")[0]
    found.kind = "method" if found.owner else "function"


def _parameters(listed: Node | None) -> Iterator[Parameter]:
    for number, each in enumerate(named(listed), 1):
        kind = compact(each.child_by_field_name("type"))
        names = [text(name) for name in each.children_by_field_name("name") if name.is_named]
        for name in names or [f"argument {number}"]:
            if each.type.startswith("variadic"):
                yield Parameter(name, "rest", False, kind)
            else:
                yield Parameter(name, "position", True, kind)
