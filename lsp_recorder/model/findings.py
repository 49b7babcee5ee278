"""Something in a record that a reviewer should look at."""

from dataclasses import dataclass, field
from typing import Annotated, Literal, get_args

from pydantic import Field, PlainSerializer

from lsp_recorder.model.base import Model
from lsp_recorder.model.finding_kinds import KINDS, FindingKind, Level

LEVELS: tuple[Level, ...] = get_args(Level)
ClaimStanding = Literal["borne out", "contradicted", "unsupported", "unconfirmed"]


@dataclass(frozen=True)
class Cause:
    """Findings with one cause are shown together."""

    what: str
    place: tuple[str, int] | None = None  # of the change
    definition: str | None = None  # the one that changed, by its title
    is_known: bool = True  # False for new errors that no one change accounts for
    # For the screen: the names in `what` that are code, and what its places are
    names: frozenset[str] = field(default=frozenset(), compare=False)
    noun: str = field(default="use", compare=False)

    def __str__(self) -> str:
        return f"{self.what} ({self.place[0]}:{self.place[1]})" if self.place else self.what


class Finding(Model):
    id: str  # by `kind.id_of`
    kind: Annotated[FindingKind, PlainSerializer(lambda kind: kind.name)]
    level: Level
    commit: str | None
    path: str | None = None
    line: int | None = None
    other_lines: list[int] = []  # of that file, at which the same holds
    code: str | None = None  # the text of that line
    message: str  # what we measured
    # What is left to say under its cause, in a list of places that are all seen or all unseen
    in_brief: str | None = Field(default=None, exclude=True)
    headline: str | None = Field(default=None, exclude=True)  # as the screen's first line
    step: str | None = Field(default=None, exclude=True)  # the id of the run or words that it is of
    claim: str | None = None  # what the agent said
    cause: Annotated[Cause, PlainSerializer(str)] | None = None
    confirmed: bool = False  # by the type checker
    tested: bool = False  # tests passed on this code, which ranks a blind spot lower
    weak: bool = False  # few of its sort are worth a look, so it is folded and sways no verdict
    dismissed: str | None = None  # the reason

    @property
    def stands(self) -> bool:
        """Whether it is shown and counted by default."""
        return not self.dismissed and not self.weak

    def is_at(self, place: str) -> bool:
        """`place` is PATH:LINE, or the PATH of a finding about a whole file."""
        if place == self.path:
            return self.kind.about == "file"
        return any(place == f"{self.path}:{line}" for line in (self.line, *self.other_lines))

    @property
    def rank(self) -> tuple[int, bool, bool, int]:
        """The lower, the sooner a reviewer should look."""
        row = list(KINDS).index(self.kind.name)
        return LEVELS.index(self.level), not self.confirmed, self.tested, row


class WeighedClaim(Model):
    """Something that the agent said, set against the record."""

    id: str  # that of its finding, if it is one
    commit: str | None
    about: Literal["tests", "types", "file", "callers", "api", "reach"]
    path: str | None = None
    step: str | None = Field(default=None, exclude=True)  # the id of the words
    quote: str
    standing: ClaimStanding  # "unconfirmed" is our gap: something ran that we could not read
    reason: str | None = None
