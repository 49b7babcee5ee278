"""One parsed file. Each language fills in the names of its grammar, and reads its definitions."""

import re
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache, cached_property
from typing import ClassVar

from tree_sitter import Language, Node, Parser, Query, QueryCursor

from lsp_recorder.languages.shapes import (
    Arguments,
    Binding,
    Construction,
    Definition,
    Occurrence,
    Point,
    Result,
    TestCase,
)

_PUNCTUATION = {
    "(",
    ")",
    ",",
    ";",
    "{",
    "}",
    ":",
    "\n",
    '"',
    "'",
    "`",
    "string_start",
    "string_end",
}
_AROUND_A_RESULT = (
    *("parenthesized_expression", "await", "await_expression", "non_null_expression"),
    *("try_expression", "expression_list"),
)
_QUOTES = str.maketrans("", "", "'\"\\")
_CATCHES = ("except_", "catch_")
_SAY_NOTHING = ("parenthesized_expression", "expression_statement", "string")
_DROPS = ("expression_statement", "block", "module", "defer_statement", "go_statement")
_RETURNS = ("return_statement", "return_expression", "arrow_function", "lambda")
_HOLDS_STATEMENTS = re.compile(r"(?:block|_list|_body|^module|^program|^source_file)$")


class Module(ABC):
    # Whether asking for a constructor's references also gives the calls through its class.
    constructor_finds_calls = False
    constructor_name = ""
    subclasses_have_subclasses = True
    has_implicit_interfaces = False  # only the server knows who implements one
    runs_only_if_awaited = True
    declares_all_results = False  # no checker infers what a function returns

    FUNCTIONS: ClassVar[tuple[str, ...]]
    ANNOTATIONS: ClassVar[tuple[str, ...]] = ()  # nodes that change no behaviour
    BINDERS: ClassVar[dict[str, str]]  # nodes that make local names, each with their field
    THROWS: ClassVar[tuple[str, ...]] = ()
    ASSERTS: ClassVar[str]
    # Queries for imports, and for the nodes that may be remarks
    IMPORTS: ClassVar[str] = ""
    REMARKS: ClassVar[str] = "(comment)"

    def __init__(self, content: bytes, parser: Parser) -> None:
        self.content = content.removeprefix(b"\xef\xbb\xbf")
        self._lines = self.content.split(b"\n")
        self._grammar = parser.language
        self.root = parser.parse(self.content).root_node

    @cached_property
    def definitions(self) -> dict[str, Definition]:
        definitions: dict[str, Definition] = {}
        for found in self._definitions(self.root, None):
            known = definitions.setdefault(found.full_name, found)
            if known is not found and known.signatures and found.signatures:
                self._add_overload(known, found)
        return definitions

    def all_definitions(self) -> Iterator[Definition]:
        """Each overload by itself, and a class before its members."""
        return self._definitions(self.root, None)

    def extent_of(self, definition: Definition) -> tuple[int, int]:
        """Its lines, with its decorators."""
        parent = definition.node.parent
        is_decorated = parent and parent.type == "decorated_definition"
        return lines_of(parent if parent and is_decorated else definition.node)

    def import_statements(self) -> list[Node]:
        return self._matching(self.IMPORTS)

    def lines_without_remarks(self) -> list[str]:
        content = bytearray(self.content)
        for node in filter(self._is_remark, self._matching(self.REMARKS)):
            content[node.start_byte : node.end_byte] = re.sub(rb".", b" ", node.text or b"")
        return content.decode(errors="replace").split("\n")

    def _matching(self, pattern: str) -> list[Node]:
        """A query is many times faster than a walk."""
        assert self._grammar
        return QueryCursor(_query(self._grammar, pattern)).captures(self.root).get("it", [])

    def _add_overload(self, known: Definition, found: Definition) -> None:
        """Callers see a function's overloads, not the implementation that follows them."""
        if self._is_overload(found) or not self._is_overload(known):
            known.signatures += found.signatures
        known.last_line = found.last_line
        if known.kind != "property":
            known.code = found.code

    def _is_overload(self, definition: Definition) -> bool:
        return False

    @abstractmethod
    def _definitions(self, node: Node, owner: str | None) -> Iterator[Definition]: ...

    @abstractmethod
    def occurrence(self, at: Point) -> Occurrence: ...

    @abstractmethod
    def arguments(self, call: Node) -> Arguments: ...

    @abstractmethod
    def tests(self) -> Iterator[TestCase]: ...

    def constructions(self) -> Iterator[Construction]:
        return iter(())

    def imported(self) -> dict[str, Point]:
        """The names that it takes from other files, and that others can take from it."""
        return {}

    def bindings(self) -> Iterator[Binding]:
        return iter(())

    def own_class_calls(self, at: Point) -> list[tuple[Point, Occurrence]]:
        """Where the class named here constructs itself without its name."""
        return []

    def is_abstract(self, at: Point) -> bool:
        """Whether the class named here may leave a required member to others."""
        return False

    def class_at(self, at: Point) -> Definition | None:
        classes = (each for each in self.definitions.values() if each.kind == "class")
        return next((each for each in classes if each.at == at), None)

    def member(self, at: Point, name: str) -> Point | None:
        """Where the class named here has this member of its own."""
        owner = self.class_at(at)
        found = owner and self.definitions.get(f"{owner.full_name}.{name}")
        return found.at if found and not found.is_implied else None

    def point(self, node: Node) -> Point:
        row, column = node.start_point
        return row + 1, len(self._lines[row][:column].decode(errors="replace")) + 1

    def node_at(self, at: Point) -> Node:
        line = self._lines[min(at[0], len(self._lines)) - 1].decode(errors="replace")
        start = (at[0] - 1, len(line[: at[1] - 1].encode()))
        found = self.root.named_descendant_for_point_range(start, (start[0], start[1] + 1))
        return found or self.root

    def expects_a_missing_name(self, at: Point) -> bool:
        """Whether the code there catches the error of a name or a module that does not exist."""
        return False

    def is_comment(self, at: Point) -> bool:
        node = self.node_at(at)
        return any(map(self._is_remark, [node, *ancestors(node)]))

    def is_prose(self, at: Point) -> bool:
        """In a comment, in markup, or in a string but outside its placeholders."""
        kind = self.node_at(at).type
        return "comment" in kind or "string" in kind or kind == "jsx_text"

    def _is_remark(self, node: Node) -> bool:
        return "comment" in node.type

    def _define(self, name: Node, owner: str | None, node: Node) -> Definition:
        """A value, until the caller says more."""
        return Definition(text(name), owner, "value", self.point(name), node, lines_of(name)[0])

    def _test(self, name: str, node: Node, is_skipped: bool) -> TestCase:
        words = " ".join(text(leaf) for leaf in self._leaves(node))
        assertions = len(re.findall(self.ASSERTS, words))
        return TestCase(name, lines_of(node)[0], words, is_skipped, assertions)

    # What a use does

    def result_of(self, call: Node) -> tuple[Result, bool]:
        """What becomes of a call's result, and whether it is awaited."""
        is_awaited, outer = False, call.parent
        while outer and outer.type in _AROUND_A_RESULT:
            is_awaited |= "await" in outer.type
            outer = outer.parent

        kind = outer.type if outer else "module"
        if kind in _DROPS or call.type.startswith(("jsx", "decorator")) or kind == "decorator":
            return "dropped", is_awaited
        if kind in _RETURNS:
            return "returned", is_awaited
        return "argument" if "argument" in kind else "used", is_awaited

    def statement_lines(self, node: Node) -> tuple[int, int]:
        """Of the statement that holds a node, without any block of its own."""
        for above in [node, *ancestors(node)]:
            parent = above.parent
            if parent and _HOLDS_STATEMENTS.search(parent.type) and "argument" not in parent.type:
                if parent.type in ("expression_list", "parameter_list"):
                    continue
                block = above.child_by_field_name("body") or above.child_by_field_name(
                    "consequence"
                )
                last = lines_of(block)[0] if block else lines_of(above)[1]
                return lines_of(above)[0], max(last, lines_of(node)[1])
        return lines_of(node)

    def handlers_around(self, node: Node) -> str:
        """The text of the handlers that would catch what is thrown here."""
        for above in ancestors(node):
            if above.type in self.FUNCTIONS:
                break
            if above.type == "try_statement":
                clauses = (each for each in above.named_children if each.type.startswith(_CATCHES))
                return " ".join(map(text, clauses))
        return ""

    # What a definition does

    def substance(self, node: Node, blank: frozenset[str] = frozenset()) -> tuple[str, ...]:
        """Its code without comments, layout and annotations. `blank` names all read the same."""
        words = []
        waiting = [node]
        while waiting:
            each = waiting.pop()
            if self._is_remark(each) or each.type in self.ANNOTATIONS or each.type in _PUNCTUATION:
                continue
            if not each.children or each.type.endswith("_content"):
                words.append("_" if self._is_name_in(each, blank) else text(each))
                continue
            if each.is_named and each.type not in _SAY_NOTHING:
                words.append(f"<{each.type}>")
            waiting += reversed(each.children)
        return tuple(words)

    def without_remarks(self) -> Iterator[tuple[int, str]]:
        """All its words with their depth in the tree, but for comments and docstrings."""
        waiting = [(0, self.root)]
        while waiting:
            depth, node = waiting.pop()
            if self._is_remark(node):
                continue
            if node.children and "string" not in node.type:
                waiting += [(depth + 1, child) for child in reversed(node.children)]
            elif text(node).strip():
                yield depth, text(node)

    def shape_around(self, line: int) -> list[object]:
        """The top-level statement at that line, without what a formatter may change."""
        index = bisect_left(self.root.named_children, line, key=lambda node: lines_of(node)[1])
        return self._shapes[index] if index < len(self._shapes) else []

    @cached_property
    def _shapes(self) -> list[list[object]]:
        return list(map(_shape, self.root.named_children))

    def behaviour(self, function: Node, blank: frozenset[str] = frozenset()) -> tuple[str, ...]:
        """Its body's substance, with each local name as the number of its first appearance."""
        body = function.child_by_field_name("body") or function
        own, numbers = self.locals_of(function), dict[str, str]()
        raw, blanked = self.substance(body, blank), self.substance(body, blank | own)
        return tuple(
            word if word == other else numbers.setdefault(word, f"#{len(numbers)}")
            for word, other in zip(raw, blanked, strict=True)
        )

    def locals_of(self, function: Node) -> frozenset[str]:
        names: set[str] = set()
        for node in descendants(function):
            if node.type not in self.BINDERS:
                continue
            field = self.BINDERS[node.type]
            for bound in node.children_by_field_name(field) if field else node.named_children:
                parts = [bound, *descendants(bound)] if "pattern" in bound.type else [bound]
                parts += bound.named_children if bound.type == "expression_list" else []
                names |= {text(part) for part in parts if part.type == "identifier"}
        return frozenset(names)

    def returned(self, function: Node) -> list[Node]:
        """What it returns, other than an error that it passes on, or markup."""
        values = []
        for node in descendants(function, self.FUNCTIONS):
            if node.type in ("return_statement", "return_expression"):
                values.append(next(iter(named(node)), node))
        return values

    def thrown(self, function: Node) -> set[str]:
        """The names of what it throws. Their messages do not count."""
        throws = (n for n in descendants(function, self.FUNCTIONS) if n.type in self.THROWS)
        names = (re.match(r"\w+\s+(?:new\s+)?([\w.]+)", text(node)) for node in throws)
        return {name[1].rpartition(".")[2] for name in names if name} - self.locals_of(function)

    def _is_name_in(self, leaf: Node, names: frozenset[str]) -> bool:
        """An attribute or a keyword is not the name that it is spelled like."""
        if leaf.type != "identifier" or text(leaf) not in names or leaf.parent is None:
            return False
        field = {"attribute": "attribute", "keyword_argument": "name"}.get(leaf.parent.type)
        return not field or leaf.parent.child_by_field_name(field) != leaf

    def _leaves(self, node: Node) -> Iterator[Node]:
        waiting = [node]
        while waiting:
            each = waiting.pop()
            if not self._is_remark(each):
                waiting += reversed(each.children)
                if not each.children:
                    yield each


@cache
def _query(grammar: Language, pattern: str) -> Query:
    return Query(grammar, f"[{pattern}] @it")


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field_text(node: Node, name: str) -> str:
    return text(node.child_by_field_name(name))


def compact(node: Node | None) -> str | None:
    """A type or a default, whatever its spaces and quotes."""
    words = text(node).lstrip(":").replace("'", '"')
    return re.sub(r"[,;](?=[)\]}>])", "", "".join(words.split())) or None


def lines_of(node: Node) -> tuple[int, int]:
    return node.start_point[0] + 1, node.end_point[0] + 1


def named(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if "comment" not in child.type] if node else []


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        node = node.parent
        yield node


def descendants(node: Node, not_into: tuple[str, ...] = ()) -> Iterator[Node]:
    waiting = node.named_children[::-1]
    while waiting:
        each = waiting.pop()
        yield each
        if each.type not in not_into:
            waiting += reversed(each.named_children)


def _shape(statement: Node) -> list[object]:
    """Its leaves, and how it branches. A node with one child, such as brackets, says nothing."""
    shape: list[object] = []
    for node in (statement, *descendants(statement)):
        if node.named_child_count > 1:
            shape.append(node.named_child_count)
        elif not node.named_child_count:
            words = text(node).translate(_QUOTES)
            shape.append(words if _is_in_a_short_string(node) else words.split())
    return shape


def _is_in_a_short_string(leaf: Node) -> bool:
    """There a space has meaning. A formatter may trim a docstring, or indent a longer text."""
    if "string" not in leaf.type or "\n" in text(leaf):
        return False
    return not text(leaf.parent or leaf).startswith(('"""', "'''"))
