"""What a JavaScript file exports and takes from others, in both systems of modules."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from lsp_recorder.languages.module import descendants, field_text, named, text
from lsp_recorder.languages.shapes import DEFAULT_EXPORT

_ASSIGNED = re.compile(r"(?:module\.)?exports(?:\.([\w$]+))?")


@dataclass
class Export:
    name: str
    at: Node  # its name, or the word that stands for one
    value: Node


def exports_of(root: Node) -> Iterator[Export]:
    """Those that are no declaration: `export default …`, `export { … }` and CommonJS's."""
    for statement in root.named_children:
        inner = next(iter(named(statement)), statement)
        if statement.type == "export_statement":
            yield from _of_statement(statement, inner)
        elif inner.type == "assignment_expression":
            yield from _of_assignment(inner)


def _of_statement(statement: Node, inner: Node) -> Iterator[Export]:
    if inner.type == "export_clause" and not statement.child_by_field_name("source"):
        for each in named(inner):
            name = each.child_by_field_name("name") or each
            yield Export(field_text(each, "alias") or text(name), name, name)
    for word in statement.children:
        if word.type in ("default", "="):
            value = statement.child_by_field_name("declaration") or named(statement)[-1]
            yield from _of_value(word, value)


def _of_assignment(assignment: Node) -> Iterator[Export]:
    left, right = (assignment.child_by_field_name(key) for key in ("left", "right"))
    found = _ASSIGNED.fullmatch(text(left))
    if not found or not left or not right:
        return
    at = left.child_by_field_name("property") or left
    if found[1]:
        yield Export(found[1], at, right)
    else:
        yield from _of_value(at, right)


def _of_value(at: Node, value: Node) -> Iterator[Export]:
    if value.type != "object":
        yield Export(DEFAULT_EXPORT, at, value)
        return
    for member in named(value):
        key = member.child_by_field_name("key") or member.child_by_field_name("name") or member
        if key.type.endswith("identifier"):
            yield Export(text(key), key, member.child_by_field_name("value") or member)


def bindings_of(root: Node) -> Iterator[tuple[str, str, Node]]:
    """Each import's source, its exported name or "*", and its local name."""
    for node in descendants(root):
        if node.type == "import_statement":
            yield from _imported(node)
        elif node.type == "variable_declarator":
            yield from _required(node)


def _imported(statement: Node) -> Iterator[tuple[str, str, Node]]:
    nodes = list(descendants(statement))
    source = next((text(each) for each in nodes if each.type == "string_fragment"), "")
    for node in nodes:
        parent = node.parent.type if node.parent else ""
        if node.type == "import_specifier":
            local = node.child_by_field_name("alias") or node.child_by_field_name("name") or node
            yield source, field_text(node, "name"), local
        elif node.type == "identifier" and parent != "import_specifier":
            yield source, "*", node


def _required(declarator: Node) -> Iterator[tuple[str, str, Node]]:
    pattern = r"""(?:require|await import)\(\s*["']([^"']+)["']\s*\)(?:\.([\w$]+))?"""
    found = re.fullmatch(pattern, field_text(declarator, "value"))
    local = declarator.child_by_field_name("name")
    if not found or not local:
        return
    if local.type == "identifier":
        yield found[1], found[2] or "*", local
    for each in named(local):
        key = each.child_by_field_name("key") or each
        yield found[1], text(key), each.child_by_field_name("value") or each
