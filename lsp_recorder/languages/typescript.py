"""TypeScript's and JavaScript's definitions and uses."""

from collections.abc import Iterator

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from lsp_recorder.languages.shapes import (
    Definition,
    Module,
    Occurrence,
    Parameter,
    Point,
    Signature,
    ancestors,
    lines_of,
    text,
    type_text,
)

_PLAIN = Parser(Language(tree_sitter_typescript.language_typescript()))
_WITH_JSX = Parser(Language(tree_sitter_typescript.language_tsx()))
_FUNCTIONS = ("function_declaration", "generator_function_declaration", "function_signature")
_METHODS = ("method_definition", "method_signature", "abstract_method_signature")
_CLASSES = (
    "class_declaration",
    "abstract_class_declaration",
    "interface_declaration",
    "internal_module",
)
_NAMED_VALUES = ("variable_declarator", "public_field_definition", "property_signature")
_TYPES = ("type_alias_declaration", "enum_declaration")
_WRAPPERS = (
    "export_statement",
    "ambient_declaration",
    "lexical_declaration",
    "variable_declaration",
    "expression_statement",
)
_SPECIFIERS = ("import_specifier", "export_specifier")

_CALLS_BY_THEMSELVES = ("jsx_opening_element", "jsx_self_closing_element", "decorator")
_AROUND_A_NAME = ("non_null_expression", "await_expression", "instantiation_expression")


class TypeScript(Module):
    constructor_finds_calls = True
    constructor_name = "constructor"

    def __init__(self, content: bytes, jsx: bool) -> None:
        super().__init__(content, _WITH_JSX if jsx else _PLAIN)

    def _definitions(self, node: Node, owner: str | None) -> Iterator[Definition]:
        for child in node.named_children:
            name = child.child_by_field_name("name")
            if child.type in _SPECIFIERS:
                self.imported.add(text(child.child_by_field_name("alias") or name))
            elif child.type in (
                *_WRAPPERS,
                "import_statement",
                "import_clause",
                "named_imports",
                "export_clause",
            ):
                yield from self._definitions(child, owner)
            elif name is None or "identifier" not in name.type:
                continue
            elif child.type in _CLASSES:
                yield from self._class(child, name, owner)
            elif child.type in (*_FUNCTIONS, *_METHODS, *_NAMED_VALUES, *_TYPES):
                yield self._named(child, name, owner)

    def _class(self, node: Node, name: Node, owner: str | None) -> Iterator[Definition]:
        found = Definition(text(name), owner, "class", self.point(name), lines_of(name)[0])
        members = list(self._definitions(node.child_by_field_name("body") or name, found.full_name))
        yield from (found, *members)
        inherits = any(
            child.type == "class_heritage" and "extends" in text(child) for child in node.children
        )
        if (
            node.type.endswith("class_declaration")
            and not inherits
            and all(m.name != "constructor" for m in members)
        ):
            yield Definition(
                "constructor",
                found.full_name,
                "constructor",
                found.at,
                found.last_line,
                [Signature(())],
                True,
            )

    def _named(self, node: Node, name: Node, owner: str | None) -> Definition:
        found = Definition(text(name), owner, "value", self.point(name), lines_of(name)[0])
        value = node.child_by_field_name("value")
        function = (
            value if value and value.type in ("arrow_function", "function_expression") else node
        )
        listed = function.child_by_field_name("parameters") or function.child_by_field_name(
            "parameter"
        )
        if listed:
            returns = function.child_by_field_name("return_type")
            words = {child.type for child in function.children}
            found.signatures = [
                Signature(tuple(_parameters(listed)), type_text(returns), "async" in words)
            ]
            found.last_line = lines_of(returns or listed)[1]
            is_member = owner and node.type not in (*_FUNCTIONS, "variable_declarator")
            found.kind = (
                "property" if words & {"get", "set"} else "method" if is_member else "function"
            )
            if found.name == "constructor":
                found.kind = "constructor"
        return found

    def occurrence(self, at: Point) -> Occurrence:
        node = self.node_at(at)
        parent = node.parent or node
        here = (at[0], at[0])
        is_in_import = any(above.type == "import_statement" for above in ancestors(node))
        if parent.type in _SPECIFIERS or is_in_import:
            if alias := parent.child_by_field_name("alias"):
                return Occurrence("alias", here, self.point(alias))
            return Occurrence("import", here)
        if _is_defined(node, parent):
            return Occurrence("definition", here)

        node, parent = _whole_expression(node, parent)
        called = parent.child_by_field_name("function") or parent.child_by_field_name("constructor")
        if called == node or parent.type in _CALLS_BY_THEMSELVES:
            arguments = text(parent.child_by_field_name("arguments"))
            return Occurrence("call", lines_of(parent), text=arguments)
        return self._as_base(parent, here) or Occurrence("value", here)

    def _as_base(self, parent: Node, here: tuple[int, int]) -> Occurrence | None:
        clause = parent.parent if parent.type == "generic_type" and parent.parent else parent
        if clause.type not in ("extends_clause", "implements_clause", "extends_type_clause"):
            return None
        for above in ancestors(clause):
            if above.type in (*_CLASSES, "class"):
                heir = above.child_by_field_name("name")
                return Occurrence("base", here, self.point(heir) if heir else None)
        return Occurrence("base", here)


def _parameters(node: Node) -> Iterator[Parameter]:
    if node.type == "identifier":
        yield Parameter(text(node), "position", True)
    for child in (child for child in node.named_children if child.type.endswith("_parameter")):
        name = text(child.child_by_field_name("pattern"))
        kind = type_text(child.child_by_field_name("type"))
        required = child.type == "required_parameter" and not child.child_by_field_name("value")
        if name.startswith("..."):
            yield Parameter(name[3:], "rest", False, kind)
        elif name != "this":
            yield Parameter(name if name.isidentifier() else "{…}", "position", required, kind)


def _is_defined(node: Node, parent: Node) -> bool:
    if parent.type == "pair" and parent.child_by_field_name("key") == node:
        return True
    is_declaration = parent.type in (*_FUNCTIONS, *_METHODS, *_CLASSES, *_NAMED_VALUES, *_TYPES)
    return node.type in _METHODS or (is_declaration and parent.child_by_field_name("name") == node)


def _whole_expression(node: Node, parent: Node) -> tuple[Node, Node]:
    """From a name out to the expression that it ends, such as `cart.total!`, with its parent."""
    if parent.type == "member_expression" and parent.child_by_field_name("property") == node:
        node, parent = parent, parent.parent or parent
    while parent.type in _AROUND_A_NAME and parent.parent:
        node, parent = parent, parent.parent
    return node, parent
