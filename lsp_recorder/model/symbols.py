"""What we ask a language server about a commit. It is never the agent's lookup, nor seen by it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, get_args

from pydantic import Field

from lsp_recorder.model.activity import Count
from lsp_recorder.model.fates import FreeText, Safe
from lsp_recorder.model.places import Location, Span
from lsp_recorder.model.step_base import BaseStep

# How a commit's symbols stand. `absent`: no run is in the note, and none is queued here.
# A range of commits is in the first of these states that one of them is in.
State = Literal["pending", "partial", "impossible", "absent", "complete"]


MAX_USES, MAX_FILES = 200, 40  # that are listed for one symbol; all are counted


class Symbol(BaseStep):
    """A definition that the session searched for, looked up or changed.

    Each place names its text by `blob`. Where that is not the commit's text, as after a rebase by
    a release that does not know this kind, the lines are mapped again when they are read.
    """

    is_of_a_turn = False

    kind: Literal["symbol"] = "symbol"
    name: FreeText[str | None] = None
    owner: FreeText[str | None] = Field(
        default=None, description="The class or type that it belongs to"
    )
    at: Location = Field(description="Its name")
    body: Span = Field(description="The whole definition")
    changed: bool = False
    searched: bool = False
    looked_up: bool = False
    calls: Safe[list[str]] = Field(
        default=[], description="The searches and lookups that were about it"
    )
    uses: list[Span] = Field(default=[], description="Imports are left out")
    total: Count | None = Field(
        default=None, description="Lines that use it, listed or not; null if there was no answer"
    )
    indirect: Count = Field(
        default=0, description="Other references, which lead to an interface, base or override"
    )
    possible: list[Span] = Field(
        default=[], description="Those, and places with its name that lead nowhere"
    )
    namesakes: list[Span] = Field(default=[], description="Hits on something else of that name")
    text_hits: list[Span] = Field(
        default=[], description="Hits in comments, strings, prose or longer names"
    )
    unresolved: list[Span] = Field(default=[], description="Hits that the server could not place")

    def places(self) -> Iterator[Location | Span]:
        yield from (self.at, self.body)
        for spans in self.lists():
            yield from spans

    def lists(self) -> list[list[Span]]:
        return [self.uses, self.possible, self.namesakes, self.text_hits, self.unresolved]

    @property
    def has_no_uses(self) -> bool:
        return self.total == 0 and not self.indirect and not self.possible

    @property
    def full_name(self) -> str | None:
        return f"{self.owner}.{self.name}" if self.owner else self.name


class SymbolRun(BaseStep):
    """The session's symbols were worked out, as far as that could be done."""

    is_of_a_turn = False

    kind: Literal["symbol-run"] = "symbol-run"
    servers: list[str] = Field(default=[], description="Name and version")
    gaps: list[str] = Field(default=[], description="What was left out, in our own wording")


@dataclass
class Use:
    path: str
    line: int
    ways: list[str]  # in which the agent had this line before it
    edited: bool  # the session changed the line, with or without seeing it

    @property
    def seen(self) -> bool:
        return bool(self.ways)


@dataclass
class SymbolAsSeen:
    """A symbol in its commit's lines, set against the steps of the record."""

    symbol: Symbol
    uses: list[Use]
    possible: list[Use]

    @property
    def unlisted(self) -> int:
        """Past the limit, or on lines that a rewrite of the commit has changed."""
        return max((self.symbol.total or 0) - len(self.uses), 0)

    def missed(self) -> list[Use]:
        return [use for use in self.uses if not use.seen and not use.edited]


@dataclass
class Symbols:
    """Those of a record. The state is None where nothing could have a symbol."""

    found: list[SymbolAsSeen] = field(default_factory=list)
    state: State | None = None
    is_off: bool = False  # in this clone, so their absence is no news
    gaps: list[str] = field(default_factory=list)
    servers: list[str] = field(default_factory=list)

    @classmethod
    def joined(cls, parts: list["Symbols"]) -> "Symbols":
        """Of several commits, the oldest first. A definition counts once, as it was last."""
        states = {part.state for part in parts}
        whole = cls(state=next((each for each in get_args(State) if each in states), None))
        whole.is_off = any(part.is_off for part in parts)

        whole.found = once_each([each for part in parts for each in part.found])
        whole.gaps = list(dict.fromkeys(gap for part in parts for gap in part.gaps))
        whole.servers = list(dict.fromkeys(name for part in parts for name in part.servers))
        return whole


def once_each(found: list[SymbolAsSeen]) -> list[SymbolAsSeen]:
    """Of two for one definition, the later stands, with all that was done about either.

    Changed symbols come first; then those that were sought, and those with a use that was missed.
    """
    latest: dict[object, SymbolAsSeen] = {}
    for each in found:
        symbol = each.symbol
        key = (symbol.at.path, symbol.full_name or symbol.at.line)
        if key in latest and _may_be_one(latest[key].symbol, symbol):
            symbol = _with_history(symbol, latest[key].symbol)
        elif key in latest:
            key = (symbol.at.path, symbol.at.line)
        latest[key] = SymbolAsSeen(symbol, each.uses, each.possible)

    def rank(each: SymbolAsSeen) -> tuple[object, ...]:
        symbol, place = each.symbol, (each.symbol.at.path, each.symbol.at.line)
        is_sought = symbol.searched or symbol.looked_up
        return not symbol.changed, not is_sought, not each.missed(), -len(each.uses), place

    return sorted(latest.values(), key=rank)


def _may_be_one(earlier: Symbol, later: Symbol) -> bool:
    """One text can define a name twice, as for two traits."""
    return earlier.at.blob != later.at.blob or earlier.at.line == later.at.line


def _with_history(later: Symbol, earlier: Symbol) -> Symbol:
    return later.clone(
        changed=later.changed or earlier.changed,
        searched=later.searched or earlier.searched,
        looked_up=later.looked_up or earlier.looked_up,
        calls=list(dict.fromkeys([*earlier.calls, *later.calls])),
    )
