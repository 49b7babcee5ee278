"""Python's definitions and uses."""

import re
from collections.abc import Iterator
from dataclasses import replace

import tree_sitter_python
from tree_sitter import Language, Node, Parser

from lsp_recorder.languages.shapes import (
    Definition,
    Module,
    Occurrence,
    Parameter,
    Passing,
    Point,
    Signature,
    ancestors,
    lines_of,
    text,
    type_text,
)

_PARSER = Parser(Language(tree_sitter_python.language()))
_IMPORTS = ("import_from_statement", "import_statement")
_HAS_FIELDS = re.compile(r"\b(?:dataclass|define|frozen|NamedTuple|BaseModel)\b")
_OWN_CLASS = ("cls", "type(self)", "self.__class__")


class Python(Module):
    constructor_name = "__init__"

    def __init__(self, content: bytes) -> None:
        super().__init__(content, _PARSER)

    def _definitions(self, node: Node, owner: str | None) -> Iterator[Definition]:
        for child in node.named_children:
            if child.type == "function_definition":
                yield self._function(child, owner)
            elif child.type == "class_definition":
                yield from self._class(child, owner)
            elif child.type in _IMPORTS and not owner:
                names = child.children_by_field_name("name")
                self.imported |= {text(n.child_by_field_name("alias") or n) for n in names}
            elif child.type == "assignment":
                name = child.child_by_field_name("left")
                if name and name.type == "identifier":
                    yield Definition(
                        text(name), owner, "value", self.point(name), lines_of(name)[0]
                    )
            elif child.type.endswith(("_statement", "_clause", "block", "decorated_definition")):
                yield from self._definitions(child, owner)

    def _function(self, node: Node, owner: str | None) -> Definition:
        name = node.child_by_field_name("name") or node
        decorators = _decorators(node)
        listed = node.child_by_field_name("parameters") or node
        parameters = list(_parameters(listed))
        if (
            owner
            and "staticmethod" not in decorators
            and parameters
            and parameters[0].passing != "rest"
        ):
            del parameters[0]
        returns = node.child_by_field_name("return_type")
        signature = Signature(
            tuple(parameters), type_text(returns), node.children[0].type == "async"
        )
        found = Definition(
            text(name),
            owner,
            "function",
            self.point(name),
            lines_of(returns or listed)[1],
            [signature],
        )
        if owner:
            is_property = re.search(r"property\b|\.setter\b|\.deleter\b", decorators)
            is_constructor = found.name in ("__init__", "__new__")
            found.kind = (
                "constructor" if is_constructor else "property" if is_property else "method"
            )
        return found

    def _class(self, node: Node, owner: str | None) -> Iterator[Definition]:
        name, body = (node.child_by_field_name(key) or node for key in ("name", "body"))
        found = Definition(text(name), owner, "class", self.point(name), lines_of(name)[0])
        members = list(self._definitions(body, found.full_name))
        yield from (found, *members)
        bases = text(node.child_by_field_name("superclasses"))
        has_fields = _HAS_FIELDS.search(_decorators(node) + bases)
        if (has_fields or not bases.strip("()")) and all(
            m.full_name != f"{found.full_name}.__init__" for m in members
        ):
            passing: Passing = (
                "keyword" if "BaseModel" in bases or "kw_only" in _decorators(node) else "either"
            )
            signature = Signature(tuple(_fields(body, passing)) if has_fields else ())
            last = lines_of(node)[1] if has_fields else found.last_line
            yield Definition(
                "__init__",
                found.full_name,
                "constructor",
                found.at,
                last,
                [signature],
                not has_fields,
            )

    def occurrence(self, at: Point) -> Occurrence:
        node = self.node_at(at)
        parent = node.parent or node
        here = (at[0], at[0])
        if any(above.type in _IMPORTS for above in ancestors(node)):
            return self._in_import(node, here)
        if parent.type.endswith("_definition") and parent.child_by_field_name("name") == node:
            return Occurrence("definition", here)

        # From the name out to the whole expression that it ends: module.name, or Name[T].
        for kind, key in (("attribute", "attribute"), ("subscript", "value")):
            if parent.type == kind and parent.child_by_field_name(key) == node:
                node, parent = parent, parent.parent or parent
        return self._as_expression(node, parent, here)

    def _in_import(self, node: Node, here: tuple[int, int]) -> Occurrence:
        for above in ancestors(node):
            if above.type == "aliased_import" and (alias := above.child_by_field_name("alias")):
                return Occurrence("alias", here, self.point(alias))
        return Occurrence("import", here)

    def _as_expression(self, node: Node, parent: Node, here: tuple[int, int]) -> Occurrence:
        if parent.type == "call" and parent.child_by_field_name("function") == node:
            arguments = text(parent.child_by_field_name("arguments"))
            return Occurrence("call", lines_of(parent), text=arguments)
        if parent.type == "decorator":
            return Occurrence("call", here)

        heir = parent.parent if parent.type == "argument_list" else None
        if heir and heir.type == "class_definition":
            return Occurrence("base", here, self.point(heir.child_by_field_name("name") or heir))
        return Occurrence("value", here)

    def member(self, at: Point, name: str) -> Point | None:
        """Also of a class inside a function, which is not among the definitions."""
        owner = self.node_at(at).parent
        members = self._class(owner, None) if owner and owner.type == "class_definition" else ()
        own = (m for m in members if m.name == name and m.owner and "." not in m.owner)
        return next((member.at for member in own if not member.is_implied), None)

    def own_class_calls(self, at: Point) -> list[Point]:
        owner = self.node_at(at).parent
        found, waiting = [], list(owner.named_children) if owner else []
        while waiting:
            node = waiting.pop()
            called = node.child_by_field_name("function") if node.type == "call" else None
            if called and text(called) in _OWN_CLASS and _is_own(node):
                found.append(self.point(called))
            waiting += node.named_children if node.type != "class_definition" else []
        return found


def _is_own(call: Node) -> bool:
    """`cls` is the class only as a method's first parameter."""
    function = next((a for a in ancestors(call) if a.type == "function_definition"), None)
    listed = text(function.child_by_field_name("parameters")) if function else ""
    return not text(call).startswith("cls") or bool(re.match(r"\(\s*cls\b", listed))


def _decorators(node: Node) -> str:
    siblings = (
        node.parent.children if node.parent and node.parent.type == "decorated_definition" else []
    )
    return " ".join(text(each) for each in siblings if each.type == "decorator")


def _parameters(node: Node) -> Iterator[Parameter]:
    found: list[Parameter] = []
    passing: Passing = "either"
    for child in (child for child in node.named_children if child.type != "comment"):
        written = text(child)
        name = re.split(r"[:=]", written)[0].strip("* ")
        kind = type_text(child.child_by_field_name("type"))
        if written == "/":
            found = [replace(parameter, passing="position") for parameter in found]
        elif written.startswith("**"):
            found.append(Parameter(name, "keywords", False, kind))
        elif written.startswith("*"):
            found += [Parameter(name, "rest", False, kind)] if name else []
            passing = "keyword"
        else:
            found.append(Parameter(name, passing, not child.child_by_field_name("value"), kind))
    yield from found


def _fields(body: Node, passing: Passing) -> Iterator[Parameter]:
    for statement in body.named_children:
        field = statement.named_children[0] if statement.named_children else statement
        kind, value = (
            type_text(field.child_by_field_name("type")),
            text(field.child_by_field_name("right")),
        )
        if (
            field.type == "assignment"
            and kind
            and "ClassVar" not in kind
            and "init=False" not in value
        ):
            only_options = (
                re.match(r"[\w.]*[fF]ield\((?:\.\.\.|\w+ ?=|\s|\))", value)
                and "default" not in value
            )
            yield Parameter(
                text(field.child_by_field_name("left")),
                passing,
                not value or bool(only_options),
                kind,
            )
