"""Definitions and uses, as any language has them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from tree_sitter import Node, Parser

Point = tuple[int, int]  # git's line and the column in code points, from 1
Passing = Literal["position", "either", "keyword", "rest", "keywords"]
Role = Literal["call", "import", "alias", "base", "definition", "value"]


@dataclass(frozen=True)
class Parameter:
    name: str
    passing: Passing
    required: bool
    type: str | None = None


@dataclass(frozen=True)
class Signature:
    parameters: tuple[Parameter, ...]
    returns: str | None = None
    is_async: bool = False


@dataclass
class Definition:
    name: str
    owner: str | None  # the dotted name of its class
    kind: Literal["function", "method", "property", "constructor", "class", "value"]
    at: Point
    last_line: int  # of its header
    signatures: list[Signature] = field(default_factory=list)
    is_implied: bool = False  # a constructor that its class gets without writing one

    @property
    def full_name(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name


@dataclass
class Occurrence:
    role: Role
    lines: tuple[int, int]  # of the whole call
    follow: Point | None = None  # an alias's new name, or the name of the class that inherits
    text: str = ""  # a call's arguments


class Module(ABC):
    """One parsed file."""

    # Whether asking for a constructor's references also gives the calls through its class.
    constructor_finds_calls = False
    constructor_name: str

    def __init__(self, content: bytes, parser: Parser) -> None:
        self.content = content.removeprefix(b"\xef\xbb\xbf")
        self._lines = self.content.split(b"\n")
        self.root = parser.parse(self.content).root_node
        self.imported: set[str] = set()
        self.definitions: dict[str, Definition] = {}
        for found in self._definitions(self.root, None):
            known = self.definitions.setdefault(found.full_name, found)
            if known is not found:  # overloads
                known.signatures += found.signatures
                known.last_line = found.last_line

    @abstractmethod
    def _definitions(self, node: Node, owner: str | None) -> Iterator[Definition]: ...

    @abstractmethod
    def occurrence(self, at: Point) -> Occurrence: ...

    def own_class_calls(self, at: Point) -> list[Point]:
        """Where the class named here constructs itself without its name."""
        return []

    def class_at(self, at: Point) -> Definition | None:
        return next(
            (d for d in self.definitions.values() if d.at == at and d.kind == "class"), None
        )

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
        return (
            self.root.named_descendant_for_point_range(start, (start[0], start[1] + 1)) or self.root
        )


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def type_text(node: Node | None) -> str | None:
    return "".join(text(node).lstrip(":").replace('"', "").replace("'", "").split()) or None


def lines_of(node: Node) -> tuple[int, int]:
    return node.start_point[0] + 1, node.end_point[0] + 1


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        node = node.parent
        yield node
