"""Rust's definitions and uses."""

import re
from collections.abc import Iterator
from typing import ClassVar

import tree_sitter_rust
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
    Definition,
    Occurrence,
    Parameter,
    Point,
    Result,
    Signature,
    TestCase,
)

_PARSER = Parser(Language(tree_sitter_rust.language()))
_FUNCTIONS = ("function_item", "function_signature_item")
_HOLDERS = ("struct_item", "enum_item", "trait_item", "union_item")
_VALUES = ("const_item", "static_item")
_MEMBERS = ("field_declaration", "enum_variant")
_DECLARATIONS = (*_FUNCTIONS, *_HOLDERS, *_VALUES, *_MEMBERS, "type_item")
# From a name out to the whole path that it ends
_AROUND_A_NAME = {
    "field_expression": "field",
    "scoped_identifier": "name",
    "scoped_type_identifier": "name",
    "generic_function": "function",
    "generic_type": "type",
}
_BRANCHES = {"if_expression": ("consequence", "alternative"), "match_arm": ("value",)}


class RustModule(Module):
    subclasses_have_subclasses = False

    FUNCTIONS = ("function_item", "closure_expression")
    BINDERS: ClassVar = {
        **dict.fromkeys(("let_declaration", "let_condition", "parameter"), "pattern"),
        "for_expression": "pattern",
        "closure_parameters": "",
    }
    ASSERTS = r"\b\w*assert\w* [!(]"

    def __init__(self, content: bytes) -> None:
        super().__init__(content, _PARSER)

    def _definitions(self, node: Node, owner: str | None) -> Iterator[Definition]:
        for child in node.named_children:
            name, body = child.child_by_field_name("name"), child.child_by_field_name("body")
            if child.type == "impl_item" and body:
                yield from self._definitions(body, _implemented(child))
            elif child.type == "mod_item" and body and "test" not in _attributes(child):
                yield from self._definitions(body, owner)
            elif child.type in _DECLARATIONS and name:
                found = self._declared(child, name, owner)
                yield found
                if child.type in _HOLDERS and body:
                    yield from self._definitions(body, found.name)

    def _declared(self, node: Node, name: Node, owner: str | None) -> Definition:
        found = self._define(name, owner, node)
        visibility = [text(each) for each in node.children if each.type == "visibility_modifier"]
        found.is_public = visibility == ["pub"] or node.type == "enum_variant"
        found.type = compact(node.child_by_field_name("type"))
        found.code = node.child_by_field_name("value")
        # What a derive or a narrower visibility takes away, only a checker can tell.
        derives = re.findall(r"#\[(?:derive|serde)[^\]]*\]", _attributes(node))
        found.decorators = " ".join([*derives, *visibility])
        if node.type in _FUNCTIONS:
            _as_function(found, node)
        elif node.type in _HOLDERS:
            found.kind = "class"
            if body := [n for n in node.children if n.type == "ordered_field_declaration_list"]:
                found.type = compact(body[0])
        elif node.type == "enum_variant":
            found.is_variant, found.type = True, compact(node.child_by_field_name("body"))
        elif node.type == "field_declaration":
            found.kind, found.is_required = "field", True
        elif node.type == "type_item":
            found.kind = "type"
        return found

    def imported(self) -> dict[str, Point]:
        names: dict[str, Point] = {}
        for node in self.root.named_children:
            if node.type == "use_declaration" and text(node).startswith("pub"):
                words = (each for each in descendants(node) if each.type == "identifier")
                names |= {text(word): self.point(word) for word in words}
        return names

    def occurrence(self, at: Point) -> Occurrence:
        node = self.node_at(at)
        parent, here = node.parent or node, (at[0], at[0])
        if any(above.type == "use_declaration" for above in ancestors(node)):
            return self._in_import(node, here)
        if parent.type in _DECLARATIONS and parent.child_by_field_name("name") == node:
            return Occurrence("definition", here)

        while (key := _AROUND_A_NAME.get(parent.type)) and parent.child_by_field_name(key) == node:
            node, parent = parent, parent.parent or parent
        if parent.type == "impl_item" and parent.child_by_field_name("trait") == node:
            return Occurrence("base", here, self.point(parent.child_by_field_name("type") or node))
        if parent.type == "call_expression" and parent.child_by_field_name("function") == node:
            return Occurrence("call", lines_of(parent), node=parent)

        after = node.next_sibling  # inside a macro, a call is a name and some brackets
        if parent.type == "token_tree" and after and text(after).startswith("("):
            return Occurrence("call", (at[0], lines_of(after)[1]), node=after)
        return Occurrence("value", here, node=node)

    def _in_import(self, node: Node, here: tuple[int, int]) -> Occurrence:
        for above in ancestors(node):
            if above.type == "use_as_clause" and (alias := above.child_by_field_name("alias")):
                return Occurrence("alias", here, self.point(alias))
        return Occurrence("import", here)

    def member(self, at: Point, name: str) -> Point | None:
        """Of the `impl` block that names its type here."""
        block = next((a for a in ancestors(self.node_at(at)) if a.type == "impl_item"), None)
        if block is None:
            return super().member(at, name)
        members = self._definitions(block.child_by_field_name("body") or block, "impl")
        return next((member.at for member in members if member.name == name), None)

    def arguments(self, call: Node) -> Arguments:
        if call.type != "token_tree":
            listed = call.child_by_field_name("arguments")
            return Arguments(len(named(listed)), text=text(listed))
        inside = [each.type for each in call.children[1:-1]]
        count = inside.count(",") + (bool(inside) and inside[-1] != ",")
        return Arguments(count, is_open="|" in inside or "<" in inside, text=text(call))

    def result_of(self, call: Node) -> tuple[Result, bool]:
        if call.type == "token_tree":
            following = call.next_sibling and call.next_sibling.next_sibling
            return "argument", text(following) == "await"
        result, is_awaited = super().result_of(call)
        statement = next(
            (a for a in ancestors(call) if a.type.endswith(("statement", "block"))), call
        )
        is_last = result == "dropped" and statement.type == "block"
        return "returned" if is_last else result, is_awaited

    def returned(self, function: Node) -> list[Node]:
        values = super().returned(function)
        waiting = [function.child_by_field_name("body")]
        while waiting:
            node = waiting.pop()
            if node is None:
                continue
            if node.type in _BRANCHES:
                waiting += map(node.child_by_field_name, _BRANCHES[node.type])
            elif node.type == "match_expression":
                waiting += named(node.child_by_field_name("body"))
            elif node.type in ("block", "else_clause", "expression_statement"):
                waiting += [each for each in named(node)[-1:] if not text(each).endswith(";")]
            else:
                values.append(node)
        return [each for each in values if not text(each).startswith(("Err(", "Ok(())", "return"))]

    def tests(self) -> Iterator[TestCase]:
        for node in descendants(self.root, ("function_item",)):
            attributes = _attributes(node) if node.type == "function_item" else ""
            if re.search(r"#\[(?:\w+::)?\w*test\b", attributes):
                yield self._test(field_text(node, "name"), node, "#[ignore" in attributes)


def _attributes(node: Node) -> str:
    found = []
    before = node.prev_named_sibling
    while before and (before.type == "attribute_item" or "comment" in before.type):
        found += [text(before)] if before.type == "attribute_item" else []
        before = before.prev_named_sibling
    return " ".join(found)


def _implemented(block: Node) -> str:
    """Two traits may give a type methods of one name, so a trait is part of the owner's name."""
    name = field_text(block, "type").partition("<")[0]
    trait = compact(block.child_by_field_name("trait"))
    return f"<{name} as {trait}>" if trait else name


def _as_function(found: Definition, node: Node) -> None:
    listed, returns = (
        node.child_by_field_name("parameters"),
        node.child_by_field_name("return_type"),
    )
    parameters = []
    for each in named(listed):
        name, kind = field_text(each, "pattern"), compact(each.child_by_field_name("type"))
        if each.type == "parameter" and name != "self":
            parameters.append(Parameter(name.lstrip("_") or name, "position", True, kind))

    modifiers = [text(each) for each in node.children if each.type == "function_modifiers"]
    found.signatures = [
        Signature(tuple(parameters), compact(returns), "async" in "".join(modifiers))
    ]
    found.kind = "method" if found.owner else "function"
    found.last_line = lines_of(returns or listed or node)[1]
    found.code = node if node.type == "function_item" else None
    found.is_required = node.type == "function_signature_item"
    found.type = next((compact(n) for n in named(listed) if n.type == "self_parameter"), None)
