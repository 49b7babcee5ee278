"""Python's definitions and uses."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

import tree_sitter_python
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
    Passing,
    Point,
    Signature,
    TestCase,
)

_PARSER = Parser(Language(tree_sitter_python.language()))
_IMPORTS = ("import_from_statement", "import_statement")
_HAS_FIELDS = re.compile(r"\b(?:dataclass|define|frozen|NamedTuple|BaseModel)\b")
_STATEMENTS = ("expression_statement", "block", "module")
_SKIPS = re.compile(r"\b(?:skip\w*|xfail|expectedFailure)\b")
_OWN_CLASS = ("cls", "type(self)", "self.__class__")


class PythonModule(Module):
    constructor_name = "__init__"

    FUNCTIONS = ("function_definition", "lambda")
    ANNOTATIONS = ("type", "->")
    BINDERS: ClassVar = {
        **dict.fromkeys(("assignment", "for_statement", "for_in_clause"), "left"),
        **dict.fromkeys(("default_parameter", "typed_default_parameter"), "name"),
        **dict.fromkeys(("parameters", "lambda_parameters", "typed_parameter"), ""),
        "as_pattern_target": "",
        "named_expression": "name",
    }
    IMPORTS = "(import_statement) (import_from_statement)"
    REMARKS = "(comment) (string)"
    THROWS = ("raise_statement",)
    ASSERTS = r"\bassert\w*\b|\b(?:raises|warns) \("

    def __init__(self, content: bytes) -> None:
        super().__init__(content, _PARSER)

    def expects_a_missing_name(self, at: Point) -> bool:
        around = list(ancestors(self.node_at(at)))
        is_an_import = any(node.type.startswith("import_") for node in around)
        error = "(?:Import|ModuleNotFound)Error" if is_an_import else "NameError"
        for block in around:
            tried = block.parent
            if tried and tried.type == "try_statement" and block.type == "block":
                handlers = (each for each in tried.named_children if each.type == "except_clause")
                catches = (re.match(rf"except(?: *:|[^:]*\b{error})", text(h)) for h in handlers)
                if not tried.has_error and any(catches):
                    return True
        return False

    def _definitions(self, node: Node, owner: str | None) -> Iterator[Definition]:
        for child in node.named_children:
            if child.type == "function_definition":
                yield self._function(child, owner)
            elif child.type == "class_definition":
                yield from self._class(child, owner)
            elif child.type in ("assignment", "type_alias_statement"):
                yield from self._assigned(child, owner)
            elif _holds_statements(child):
                yield from self._definitions(child, owner)

    def _define(self, name: Node, owner: str | None, node: Node) -> Definition:
        found = super()._define(name, owner, node)
        found.is_public = not re.search(r"(?:^|\.)_(?!_)", found.full_name)
        found.decorators = _decorators(node)
        return found

    def _assigned(self, node: Node, owner: str | None) -> Iterator[Definition]:
        name = node.child_by_field_name("left")
        if name is None or not text(name).isidentifier():
            return
        found = self._define(name, owner, node)
        found.type, found.code = _type_of(node), node.child_by_field_name("right")
        if node.type == "type_alias_statement" or "TypeAlias" in (found.type or ""):
            found.kind, found.type, found.code = "type", compact(found.code), None
        elif owner and found.type and "ClassVar" not in found.type:
            found.kind = "field"
            found.is_required = not found.code and "NotRequired" not in found.type
        yield found

    def _function(self, node: Node, owner: str | None) -> Definition:
        found = self._define(node.child_by_field_name("name") or node, owner, node)
        listed = node.child_by_field_name("parameters") or node
        parameters = list(_parameters(listed))
        takes_self = owner and "staticmethod" not in found.decorators
        if takes_self and parameters and parameters[0].passing != "rest":
            del parameters[0]

        returns, is_async = _type_of(node, "return_type"), node.children[0].type == "async"
        found.signatures = [Signature(tuple(parameters), returns, is_async)]
        found.last_line = lines_of(node.child_by_field_name("return_type") or listed)[1]
        found.code, found.is_required = node, "abstract" in found.decorators
        if not owner:
            found.kind = "function"
        elif found.name in ("__init__", "__new__"):
            found.kind = "constructor"
        elif re.search(r"property\b|\.setter\b|\.deleter\b", found.decorators):
            found.kind = "property"
        else:
            found.kind = "method"
        return found

    def _is_overload(self, definition: Definition) -> bool:
        return "overload" in definition.decorators

    def _class(self, node: Node, owner: str | None) -> Iterator[Definition]:
        name, body = (node.child_by_field_name(key) or node for key in ("name", "body"))
        found = self._define(name, owner, node)
        bases = field_text(node, "superclasses").strip("()")
        found.kind, found.type = "class", "".join(bases.split()) or None

        members = list(self._definitions(body, found.full_name))
        own = [member for member in members if member.owner == found.full_name]
        for member in own:
            member.is_variant = member.kind == "value" and bool(re.search(r"Enum|Flag", bases))
            member.is_required &= "total=False" not in (found.type or "")
            member.is_required |= member.kind == "method" and "Protocol" in bases
        yield from (found, *members)
        for method in own:
            yield from self._attributes_set_in(method)

        has_fields = _HAS_FIELDS.search(found.decorators + bases)
        if (has_fields or not bases) and all(member.name != "__init__" for member in own):
            yield _constructor_of(found, body if has_fields else None)

    def _attributes_set_in(self, method: Definition) -> Iterator[Definition]:
        for node in descendants(method.node) if method.signatures else ():
            left = node.child_by_field_name("left") if node.type == "assignment" else None
            if left and left.type == "attribute" and field_text(left, "object") == "self":
                found = self._define(
                    left.child_by_field_name("attribute") or left, method.owner, node
                )
                found.kind, found.type = "field", _type_of(node)
                yield found

    def imported(self) -> dict[str, Point]:
        names = {}
        waiting = [self.root]
        while waiting:
            node = waiting.pop()
            if node.type in _IMPORTS:
                for each in node.children_by_field_name("name"):
                    names[text(each.child_by_field_name("alias") or each)] = self.point(each)
            waiting += filter(_holds_statements, node.named_children)
        return names

    def constructions(self) -> Iterator[Construction]:
        for node in descendants(self.root):
            if node.type not in ("call", "dictionary"):
                continue
            items = named(node.child_by_field_name("arguments") or node)
            names = (
                e.child_by_field_name("name" if e.type == "keyword_argument" else "key")
                for e in items
            )
            keys = {text(name).strip("\"'"): self.point(name) for name in names if name}
            called = node.child_by_field_name("function")
            is_open = any(each.type.endswith("_splat") for each in items)
            yield Construction(
                node, keys, is_open, called and (called.child_by_field_name("attribute") or called)
            )

    def is_abstract(self, at: Point) -> bool:
        """Another base may bring the member."""
        owner = self.node_at(at).parent or self.root
        bases = named(owner.child_by_field_name("superclasses"))
        return len(bases) > 1 or "abstractmethod" in text(owner)

    def is_in_untyped_function(self, line: int) -> bool:
        for each in self.definitions.values():
            first, last = lines_of(each.node)
            if each.code and each.signatures and first < line <= last:
                signature = each.signatures[-1]
                return not signature.returns and not any(p.type for p in signature.parameters)
        return False

    def _is_remark(self, node: Node) -> bool:
        is_docstring = node.type == "string" and node.parent and node.parent.type in _STATEMENTS
        return node.type == "comment" or bool(is_docstring)

    def arguments(self, call: Node) -> Arguments:
        listed = call.child_by_field_name("arguments")
        if listed is None or listed.type != "argument_list":  # a decorator, or one generator
            return Arguments(1, text=text(listed))
        kinds = [each.type for each in named(listed)]
        keywords = [field_text(n, "name") for n in named(listed) if n.type == "keyword_argument"]
        is_open = any(kind.endswith("_splat") for kind in kinds)
        return Arguments(len(kinds) - len(keywords), frozenset(keywords), is_open, text(listed))

    def tests(self) -> Iterator[TestCase]:
        marks = self.definitions.get("pytestmark")
        for found in self.definitions.values():
            if not found.name.startswith("test") or not found.signatures:
                continue
            owner = self.definitions.get(found.owner or "")
            around = [
                found.decorators,
                owner.decorators if owner else "",
                text(marks.code) if marks else "",
            ]
            calls = re.findall(r"(?m)^[^#\n]*\b(?:pytest|self)\.(\w+)\(", text(found.node))
            is_skipped = _SKIPS.search(re.sub(r"\(.*", "", "\n".join(around + calls)))
            yield self._test(found.full_name, found.node, bool(is_skipped))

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
            return Occurrence("call", lines_of(parent), node=parent)
        if parent.type == "decorator":
            return Occurrence("call", here, node=parent)

        subclass = parent.parent if parent.type == "argument_list" else None
        if subclass and subclass.type == "class_definition":
            return Occurrence(
                "base", here, self.point(subclass.child_by_field_name("name") or subclass)
            )
        return Occurrence("value", here, node=node)

    def member(self, at: Point, name: str) -> Point | None:
        """Also of a class inside a function, which is not among the definitions."""
        owner = self.node_at(at).parent
        members = self._class(owner, None) if owner and owner.type == "class_definition" else ()
        own = (m for m in members if m.name == name and m.owner and "." not in m.owner)
        return next((member.at for member in own if not member.is_implied), None)

    def own_class_calls(self, at: Point) -> list[tuple[Point, Occurrence]]:
        owner = self.node_at(at).parent
        found, waiting = [], list(owner.named_children) if owner else []
        while waiting:
            node = waiting.pop()
            called = node.child_by_field_name("function") if node.type == "call" else None
            if called and text(called) in _OWN_CLASS and _is_own(node):
                found.append((self.point(called), Occurrence("call", lines_of(node), node=node)))
            waiting += node.named_children if node.type != "class_definition" else []
        return found


def _holds_statements(node: Node) -> bool:
    return node.type.endswith(("_statement", "_clause", "block", "decorated_definition"))


def _type_of(node: Node, key: str = "type") -> str | None:
    """A type in quotes is the same type."""
    return (compact(node.child_by_field_name(key)) or "").replace('"', "") or None


def _constructor_of(owner: Definition, fields: Node | None) -> Definition:
    by_name = "BaseModel" in (owner.type or "") or "kw_only" in owner.decorators
    parameters = _fields(fields, "keyword" if by_name else "either") if fields else ()
    last = lines_of(owner.node)[1] if fields else owner.last_line
    found = Definition("__init__", owner.full_name, "constructor", owner.at, owner.node, last)
    found.signatures, found.is_implied = [Signature(tuple(parameters))], not fields
    found.is_public = owner.is_public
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
    return "\n".join(compact(each) or "" for each in siblings if each.type == "decorator")


def _parameters(node: Node) -> Iterator[Parameter]:
    found: list[Parameter] = []
    passing: Passing = "either"
    for child in (child for child in node.named_children if child.type != "comment"):
        written = text(child)
        name = re.split(r"[:=]", written)[0].strip("* ")
        kind, default = _type_of(child), compact(child.child_by_field_name("value"))
        if written == "/":
            found = [replace(parameter, passing="position") for parameter in found]
        elif written.startswith("**"):
            found.append(Parameter(name, "keywords", False, kind))
        elif written.startswith("*"):
            found += [Parameter(name, "rest", False, kind)] if name else []
            passing = "keyword"
        else:
            found.append(Parameter(name, passing, not default, kind, default))
    yield from found


def _fields(body: Node, passing: Passing) -> Iterator[Parameter]:
    for statement in body.named_children:
        field = statement if statement.type == "assignment" else next(iter(named(statement)), body)
        kind, value = _type_of(field), compact(field.child_by_field_name("right")) or ""
        if field.type != "assignment" or not kind or "ClassVar" in kind or "init=False" in value:
            continue

        default: str | None = value or None
        if call := re.match(r"[\w.]*[fF]ield\((.*)\)$", value):
            given = re.search(r"^(?!\.\.\.|\w+=)[^,]+|(?<=\bdefault=)[^,]+|factory=[^,]+", call[1])
            default = given[0] if given else None
        yield Parameter(field_text(field, "left"), passing, not default, kind, default)
