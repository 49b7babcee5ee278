"""Definitions, uses and tests, as any language has them."""

from dataclasses import dataclass, field
from typing import Literal

from tree_sitter import Node

Point = tuple[int, int]  # git's line and the column in code points, from 1
Passing = Literal["position", "either", "keyword", "rest", "keywords"]
Role = Literal["call", "import", "alias", "base", "definition", "value"]
Kind = Literal["function", "method", "property", "constructor", "class", "value", "field", "type"]
Result = Literal["dropped", "returned", "argument", "used"]  # what a caller does with it
DEFAULT_EXPORT = "default"


@dataclass(frozen=True)
class Parameter:
    name: str
    passing: Passing
    required: bool
    type: str | None = None
    default: str | None = None


@dataclass(frozen=True)
class Signature:
    parameters: tuple[Parameter, ...]
    returns: str | None = None
    is_async: bool = False
    options: tuple[tuple[str, str], ...] = ()  # the keys of an options object, with their defaults


@dataclass
class Definition:
    name: str
    owner: str | None  # the dotted name of its class
    kind: Kind
    at: Point
    node: Node
    last_line: int  # of its header
    signatures: list[Signature] = field(default_factory=list)
    code: Node | None = None  # a function's node, or a value's expression
    type: str | None = None  # of a field or an alias; of a class, its bases
    decorators: str = ""
    is_implied: bool = False  # a constructor that its class gets without writing one
    is_required: bool = False  # each subclass must implement it, or each value give it
    is_variant: bool = False  # a member of an enum
    is_exported: bool = True  # other files can name it
    is_public: bool = True  # it is meant for other packages too
    is_default: bool = False  # importers give it a name of their own

    @property
    def full_name(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name


@dataclass
class Occurrence:
    role: Role
    lines: tuple[int, int]  # of the whole call
    follow: Point | None = None  # an alias's new name, or the name of the class that inherits
    node: Node | None = None  # the whole call, or the expression that the name ends


@dataclass(frozen=True)
class Arguments:
    positional: int = 0
    keywords: frozenset[str] = frozenset()
    is_open: bool = False  # some are spread, so that their number is not known
    text: str = ""


@dataclass
class Construction:
    """What may make a value of a type with fields: a call by a class's name, or a literal."""

    node: Node
    keys: dict[str, Point]  # the fields that it names
    is_open: bool  # it takes more fields from another value
    class_name: Node | None = None  # of a call


@dataclass(frozen=True)
class Binding:
    """A local name for something of another file, where no server may follow the import."""

    source: str
    name: str  # as that file exports it; "*" for all of the file
    local: Point


@dataclass
class TestCase:
    name: str
    line: int
    text: str  # without comments
    is_skipped: bool
    assertions: int
