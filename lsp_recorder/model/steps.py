"""The things that happen in a session."""

from collections.abc import Iterator
from functools import cache
from typing import Annotated, ClassVar, Literal

from pydantic import Field, TypeAdapter

from lsp_recorder.model.base import Model
from lsp_recorder.model.places import Diagnostic, Edit, Location, Place, Span

Outcome = Literal["ok", "failed", "unknown"]
Action = Literal["read", "search", "edit", "shell", "lookup", "skill", "agent", "other"]
Failure = Literal[
    "exit_nonzero", "timeout", "interrupted", "not_found", "syntax_error", "denied", "other"
]


class BaseStep(Model):
    free_text: ClassVar[tuple[str, ...]] = ()

    id: str
    session: str
    time: float = Field(ge=0, lt=1e11, description="When it began, in seconds since 1970")
    commit: str | None = Field(default=None, description="The commit that its lines are mapped for")
    after_commit: bool = False

    def places(self) -> Iterator[Place]:
        return iter(())


class Prompt(BaseStep):
    free_text = ("text",)

    kind: Literal["prompt"] = "prompt"
    text: str | None = None
    origin: Literal["user", "agent", "system"] = "user"
    skill: str | None = Field(default=None, description="The skill that was typed as /name")


class Tool(BaseStep):
    free_text = ("command", "pattern")

    kind: Literal["tool"] = "tool"
    tool: str
    action: Action = "shell"
    outcome: Outcome = "unknown"
    exit_code: int | None = None
    failure: Failure | None = None
    background: bool = False
    duration_ms: int | None = None
    command: str | None = None
    path: str | None = Field(default=None, description="The file that the call named, if it failed")
    pattern: str | None = Field(default=None, description="What it searched for")
    searches: int = Field(default=0, description="How many text searches it made")
    skill: str | None = None
    child: str | None = Field(
        default=None, description="The session of the subagent that it started"
    )
    reads: list[Span] = []
    hits: list[Span] = []
    edits: list[Edit] = []

    def places(self) -> Iterator[Place]:
        yield from (*self.reads, *self.hits, *self.edits)


class Lookup(BaseStep):
    free_text = ("symbol", "signature", "error")

    kind: Literal["lookup"] = "lookup"
    op: str
    symbol: str | None = None
    at: Location | None = None
    path: str | None = Field(default=None, description="The file, for a question with no position")
    status: Literal["answered", "error", "cancelled", "unanswered", "unreadable"] = "answered"
    results: list[Location] = []
    related: list[Location] = Field(
        default=[],
        description="Incoming calls: the callers' definitions. Outgoing: the call sites.",
    )
    omitted: int = Field(default=0, description="Results past the limit")
    signature: str | None = None
    error: str | None = None
    error_code: int | None = None
    duration_ms: float | None = None
    stale: bool = Field(
        default=False, description="The server worked from text that had changed on disk"
    )
    indexing: bool = Field(
        default=False, description="The server had not finished loading the project"
    )
    server: str | None = Field(default=None, description="Name and version")
    encoding: str = Field(default="utf-16", description="What the server counted columns in")
    source: Literal["both", "wire", "agent"] = Field(
        default="both", description="Who saw it: the proxy, the agent's tool call, or both"
    )
    by_client: bool = Field(
        default=False, description="The client sent it by itself, with no tool call"
    )
    tool: str | None = None

    def places(self) -> Iterator[Location]:
        yield from (*([self.at] if self.at else []), *self.results, *self.related)

    @property
    def file(self) -> str | None:
        return self.at.path if self.at else self.path


class Diagnostics(BaseStep):
    """All that one server holds against one text. No items means clean."""

    kind: Literal["diagnostics"] = "diagnostics"
    path: str
    blob: str | None = None
    stale: bool = False
    final: bool = Field(default=False, description="The server's last word, and on the last text")
    server: str | None = None
    source: Literal["wire", "agent"] = "wire"
    items: list[Diagnostic] = []
    omitted: int = 0

    def places(self) -> Iterator[Location]:
        return iter(self.items)


class Tokens(Model):
    """`input` leaves out cached tokens. A count that was not reported is null."""

    input: int | None = None
    output: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None

    def __add__(self, other: "Tokens") -> "Tokens":
        pairs = {name: (count, getattr(other, name)) for name, count in self}
        return Tokens(**{n: b if a is None else a + (b or 0) for n, (a, b) in pairs.items()})


class Usage(BaseStep):
    kind: Literal["usage"] = "usage"
    model: str | None = None
    tokens: Tokens


class Statement(BaseStep):
    """Something that the agent said: a claim, never a measurement."""

    free_text = ("text",)

    kind: Literal["statement"] = "statement"
    topic: Literal["closing", "conclusion", "plan"]
    text: str | None = None


class Message(BaseStep):
    """A turn of the conversation, as Markdown. Only the transcript note holds these."""

    free_text = ("text",)

    kind: Literal["message"] = "message"
    role: Literal["user", "assistant"]
    text: str | None = None


class Seen(BaseStep):
    """What a session had been shown before the commit's window, in the commit's lines."""

    kind: Literal["seen"] = "seen"
    read: list[Span] = []
    search: list[Span] = []
    lookup: list[Span] = []

    def places(self) -> Iterator[Place]:
        yield from (*self.read, *self.search, *self.lookup)


class Gap(BaseStep):
    """Something that was not recorded. The reason is our own wording."""

    kind: Literal["gap"] = "gap"
    reason: str


class Change(BaseStep):
    """A file changed, by whoever's hand. Journals keep these to tell which text was seen."""

    kind: Literal["change"] = "change"
    path: str
    before: str | None = None
    after: str | None = None
    by_others: bool = False  # uncommitted work that is not the session's


class Mark(BaseStep):
    """A call worked in another repository. Journals only."""

    kind: Literal["mark"] = "mark"
    event: Literal["elsewhere"] = "elsewhere"


Step = Annotated[
    Prompt | Tool | Lookup | Diagnostics | Usage | Statement | Message | Seen | Gap | Change | Mark,
    Field(discriminator="kind"),
]


@cache
def step_adapter() -> TypeAdapter[Step]:
    return TypeAdapter(Step)


def in_order(steps: list[Step]) -> list[Step]:
    return sorted(steps, key=lambda step: (step.time, step.id))
