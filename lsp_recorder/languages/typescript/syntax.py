"""TypeScript's and JavaScript's definitions and uses."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar

import tree_sitter_typescript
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
    DEFAULT_EXPORT,
    Arguments,
    Binding,
    Construction,
    Definition,
    Occurrence,
    Parameter,
    Point,
    Signature,
    TestCase,
)
from lsp_recorder.languages.typescript.exports import Export, bindings_of, exports_of

_PLAIN = Parser(Language(tree_sitter_typescript.language_typescript()))
_WITH_JSX = Parser(Language(tree_sitter_typescript.language_tsx()))
_FUNCTIONS = ("function_declaration", "generator_function_declaration", "function_signature")
_METHODS = ("method_definition", "method_signature", "abstract_method_signature")
_ANONYMOUS = ("arrow_function", "function_expression", "generator_function")
_CLASSES = (
    *("class_declaration", "abstract_class_declaration", "interface_declaration"),
    *("internal_module", "enum_declaration"),
)
_FIELDS = ("public_field_definition", "property_signature")
_NAMED = (*_FUNCTIONS, *_METHODS, *_FIELDS, "variable_declarator", "type_alias_declaration")
_WRAPPERS = (
    *("export_statement", "ambient_declaration", "expression_statement"),
    *("lexical_declaration", "variable_declaration"),
)
_SPECIFIERS = ("import_specifier", "export_specifier")
_CALLS_BY_THEMSELVES = ("jsx_opening_element", "jsx_self_closing_element", "decorator")
_AROUND_A_NAME = ("non_null_expression", "await_expression", "instantiation_expression")
_A_TEST = re.compile(r"[xf]?(?:it|test)\b")
_SKIPPED = re.compile(r"x(?:it|test|describe)\b|(?:it|test|describe)[\w.]*\.(?:skip|todo|fixme)\b")


class TypeScriptModule(Module):
    constructor_finds_calls = True
    constructor_name = "constructor"
    runs_only_if_awaited = False

    FUNCTIONS = (*_FUNCTIONS, *_ANONYMOUS, "method_definition")
    ANNOTATIONS = ("type_annotation", "type_arguments", "type_parameters")
    BINDERS: ClassVar = {
        **dict.fromkeys(("required_parameter", "optional_parameter"), "pattern"),
        **dict.fromkeys(("arrow_function", "catch_clause"), "parameter"),
        "variable_declarator": "name",
        "for_in_statement": "left",
    }
    IMPORTS = "(import_statement) (export_statement source: (_)) (export_statement (export_clause))"
    THROWS = ("throw_statement",)
    ASSERTS = (
        r"\b(?:expect\w*|assert\w*(?: \. \w+)?|t \. (?!plan|log|teardown)\w+) [(<]|\. should\b"
    )

    def __init__(self, content: bytes, jsx: bool) -> None:
        super().__init__(content, _WITH_JSX if jsx else _PLAIN)

    def _definitions(self, node: Node, owner: str | None) -> Iterator[Definition]:
        declared = list(self._declared_in(node, owner))
        if owner is None:
            declared += self._apply_exports({each.full_name: each for each in declared})
        yield from declared

    def _declared_in(self, node: Node, owner: str | None) -> Iterator[Definition]:
        for child in node.named_children:
            name = child.child_by_field_name("name")
            if child.type in _WRAPPERS:
                yield from self._declared_in(child, owner)
            elif node.type == "enum_body" and "comment" not in child.type:
                variant = self._define(name or child, owner, child)
                variant.is_variant, variant.code = True, child.child_by_field_name("value")
                yield variant
            elif name is None or "identifier" not in name.type:
                continue
            elif child.type in _CLASSES or _is_of_an_object_type(child):
                yield from self._class(child, self._define(name, owner, child))
            elif child.type in _NAMED:
                yield self._named(child, self._define(name, owner, child))

    def _apply_exports(self, declared: dict[str, Definition]) -> list[Definition]:
        """Mark what is exported, and give what is defined by its export alone."""
        is_module = re.search(rb"\b(?:import|exports?|require)\b", self.content)
        for each in declared.values():
            if not each.owner:
                is_marked = any(a.type == "export_statement" for a in ancestors(each.node))
                each.is_exported = each.is_public = is_marked or not is_module

        anonymous: list[Definition] = []
        for export in exports_of(self.root):
            local = declared.get(field_text(export.value, "name") or text(export.value))
            if local and not local.owner and export.value.type != "method_definition":
                local.is_exported = local.is_public = True
                local.is_default |= export.name == DEFAULT_EXPORT
            elif "identifier" not in export.value.type:
                anonymous += self._exported(export)
        return anonymous

    def _exported(self, export: Export) -> Iterator[Definition]:
        found = self._define(export.at, None, export.value)
        found.name, found.is_default = export.name, export.name == DEFAULT_EXPORT
        if export.value.type == "class":
            yield from self._class(export.value, found)
        else:
            found.code = export.value
            yield self._named(export.value, found)

    def _class(self, node: Node, found: Definition) -> Iterator[Definition]:
        body = node.child_by_field_name("body") or node.child_by_field_name("value") or node
        bases = [each for each in node.children if each.type.startswith(("class_her", "extends_"))]
        found.kind, found.type = "class", compact(bases[0]) if bases else None
        members = list(self._declared_in(body, found.full_name))
        yield from (found, *members)

        constructor = next((each for each in members if each.kind == "constructor"), None)
        if constructor:
            yield from self._fields_set_in(constructor)
        elif "class" in node.type and "extends" not in (found.type or ""):
            implied = Definition("constructor", found.full_name, "constructor", found.at, node, 0)
            implied.signatures, implied.is_implied = [Signature(())], True
            implied.last_line = found.last_line
            yield implied

    def _fields_set_in(self, constructor: Definition) -> Iterator[Definition]:
        for node in descendants(constructor.node, self.FUNCTIONS):
            name = None
            if node.type == "assignment_expression" and text(node).startswith("this."):
                left = node.child_by_field_name("left") or node
                name = left.child_by_field_name("property") if text(left).count(".") == 1 else None
            elif node.type.endswith("_parameter") and re.match(r"public|readonly", text(node)):
                name = node.child_by_field_name("pattern")
            if name:
                field = self._define(name, constructor.owner, node)
                field.kind = "field"
                yield field

    def _named(self, node: Node, found: Definition) -> Definition:
        value = node.child_by_field_name("value")
        words = {child.type for child in node.children}
        function = value if value and value.type in _ANONYMOUS else node
        found.decorators = " ".join(text(n) for n in node.children if n.type == "decorator")
        found.is_required = "?" not in words and bool(
            node.type.endswith("_signature") and found.owner and _is_in_a_type(node)
        )
        found.is_required |= "abstract" in words
        found.is_public = not re.match(r"private\b|#", text(node))

        if function.child_by_field_name("parameters") or function.child_by_field_name("parameter"):
            _as_function(found, node, function)
        elif node.type == "type_alias_declaration":
            found.kind, found.type = "type", compact(value)
        else:
            found.kind = "field" if node.type in _FIELDS else "value"
            found.type, found.code = compact(node.child_by_field_name("type")), value or found.code
        return found

    def _is_overload(self, definition: Definition) -> bool:
        return definition.node.type.endswith("_signature")

    def imported(self) -> dict[str, Point]:
        names = {}
        for statement in self.root.named_children:
            if statement.type not in ("import_statement", "export_statement"):
                continue
            for node in descendants(statement, (*_NAMED, *_CLASSES, *_ANONYMOUS)):
                if node.type == "export_specifier":
                    names[field_text(node, "alias") or field_text(node, "name")] = self.point(node)
        return names

    def bindings(self) -> Iterator[Binding]:
        for source, name, local in bindings_of(self.root):
            yield Binding(source, name, self.point(local))

    def constructions(self) -> Iterator[Construction]:
        for node in descendants(self.root):
            if node.type == "object":
                items = named(node)
                names = (
                    e.child_by_field_name("key") or e.child_by_field_name("name") or e
                    for e in items
                )
                keys = {text(name).strip("\"'"): self.point(name) for name in names}
                yield Construction(node, keys, any(each.type == "spread_element" for each in items))

    def is_abstract(self, at: Point) -> bool:
        owner = self.node_at(at).parent
        return owner is None or owner.type not in ("class_declaration", "class")

    def occurrence(self, at: Point) -> Occurrence:
        node = self.node_at(at)
        parent, here = node.parent or node, (at[0], at[0])
        is_in_import = any(above.type == "import_statement" for above in ancestors(node))
        if parent.type in _SPECIFIERS or is_in_import or at in self._required:
            if alias := parent.child_by_field_name("alias"):
                return Occurrence("alias", here, self.point(alias))
            return Occurrence("import", here)
        if _is_defined(node, parent):
            return Occurrence("definition", here)

        node, parent = _whole_expression(node, parent)
        called = parent.child_by_field_name("function") or parent.child_by_field_name("constructor")
        if called == node or parent.type in _CALLS_BY_THEMSELVES:
            return Occurrence("call", lines_of(parent), node=parent)
        if parent.type == "jsx_closing_element":
            return Occurrence("definition", here)  # its opening is the use
        return self._as_base(parent, here) or Occurrence("value", here, node=node)

    @cached_property
    def _required(self) -> set[Point]:
        return {each.local for each in self.bindings()} if b"require" in self.content else set()

    def _as_base(self, parent: Node, here: tuple[int, int]) -> Occurrence | None:
        clause = parent.parent if parent.type == "generic_type" and parent.parent else parent
        if clause.type not in ("extends_clause", "implements_clause", "extends_type_clause"):
            return None
        for above in ancestors(clause):
            if above.type in (*_CLASSES, "class"):
                subclass = above.child_by_field_name("name")
                return Occurrence("base", here, self.point(subclass) if subclass else None)
        return Occurrence("base", here)

    def arguments(self, call: Node) -> Arguments:
        listed = call.child_by_field_name("arguments")
        if call.type in _CALLS_BY_THEMSELVES or (listed and listed.type != "arguments"):
            return Arguments(is_open=True, text=text(call))
        given = named(listed)
        is_open = any(each.type == "spread_element" for each in given)
        return Arguments(len(given), is_open=is_open, text=text(listed))

    def returned(self, function: Node) -> list[Node]:
        body = function.child_by_field_name("body")
        values = super().returned(function)
        if body and body.type != "statement_block":
            values = [body]
        has_markup = (
            n.type.startswith("jsx") for each in values for n in (each, *descendants(each))
        )
        return [] if any(has_markup) else values

    def tests(self) -> Iterator[TestCase]:
        for node in descendants(self.root):
            given = named(node.child_by_field_name("arguments"))
            is_test = node.type == "call_expression" and _A_TEST.match(text(node)[:9])
            if is_test and given and "string" in given[0].type and len(given) > 1:
                calls = [node, *(a for a in ancestors(node) if a.type == "call_expression")]
                is_skipped = any(_SKIPPED.match(field_text(each, "function")) for each in calls)
                yield self._test(text(given[0])[1:-1], node, is_skipped)


def _is_of_an_object_type(node: Node) -> bool:
    value = node.child_by_field_name("value")
    return (
        node.type == "type_alias_declaration" and value is not None and value.type == "object_type"
    )


def _is_in_a_type(member: Node) -> bool:
    return member.parent is not None and member.parent.type != "class_body"


def _as_function(found: Definition, node: Node, function: Node) -> None:
    listed = function.child_by_field_name("parameters") or function.child_by_field_name("parameter")
    returns = function.child_by_field_name("return_type")
    words = {child.type for child in function.children}
    assert listed
    options = [
        (field_text(each, "left"), compact(each.child_by_field_name("right")) or "")
        for each in descendants(listed)
        if each.type == "object_assignment_pattern"
    ]
    is_async = "async" in words or (compact(returns) or "").startswith("Promise<")
    found.signatures = [
        Signature(tuple(_parameters(listed)), compact(returns), is_async, (*options,))
    ]
    found.last_line = lines_of(returns or listed)[1]
    found.code = function if function.child_by_field_name("body") else None

    if found.name == "constructor":
        found.kind = "constructor"
    elif words & {"get", "set"}:
        found.kind = "property"
    elif found.owner and node.type not in (*_FUNCTIONS, "variable_declarator"):
        found.kind = "method"
    else:
        found.kind = "function"


def _parameters(node: Node) -> Iterator[Parameter]:
    if node.type == "identifier":
        yield Parameter(text(node), "position", True)
    for child in node.named_children:
        if not child.type.endswith("_parameter"):
            continue
        name = field_text(child, "pattern")
        kind, default = (compact(child.child_by_field_name(key)) for key in ("type", "value"))
        required = child.type == "required_parameter" and not default
        if name.startswith("..."):
            yield Parameter(name[3:], "rest", False, kind)
        elif name != "this":
            label = name if name.isidentifier() else "{…}"
            yield Parameter(label, "position", required, kind, default)


def _is_defined(node: Node, parent: Node) -> bool:
    """Its export counts as part of a definition, and so does a method's key in an object."""
    if parent.type == "pair" and parent.child_by_field_name("key") == node:
        value = parent.child_by_field_name("value")
        return value is not None and value.type in _ANONYMOUS
    holder = parent.parent if parent.type in ("object", "member_expression") else parent
    may_export = holder and holder.type in ("export_statement", "assignment_expression")
    if may_export and re.match(r"export |(?:module\.)?exports\b", text(holder)[:20]):
        return True
    is_declaration = parent.type in (*_NAMED, *_CLASSES)
    return node.type in _METHODS or (is_declaration and parent.child_by_field_name("name") == node)


def _whole_expression(node: Node, parent: Node) -> tuple[Node, Node]:
    """From a name out to the expression that it ends, such as `cart.total!`, with its parent."""
    if parent.type == "member_expression" and parent.child_by_field_name("property") == node:
        node, parent = parent, parent.parent or parent
    while parent.type in _AROUND_A_NAME and parent.parent:
        node, parent = parent, parent.parent
    return node, parent
