"""The things that happen in a session."""

from collections.abc import Iterator
from typing import Literal, get_args

from pydantic import Field

from lsp_recorder.model.activity import (
    Area,
    Count,
    Deed,
    Failed,
    FileWork,
    OfferedEpisode,
    RepoPath,
    Use,
)
from lsp_recorder.model.base import Json, Model
from lsp_recorder.model.phrases import first_few
from lsp_recorder.model.places import BlobId, Diagnostic, Edit, Location, Place, Span
from lsp_recorder.model.step_base import BaseStep
from lsp_recorder.model.symbols import Symbol, SymbolRun

LONGEST_CALL = 120  # seconds that a lookup whose end was not recorded is taken to have run

Outcome = Literal["ok", "failed", "unknown"]
Action = Literal["read", "search", "edit", "shell", "lookup", "skill", "agent", "other"]
Category = Literal["test", "lint", "typecheck", "build"]
Topic = Literal["hold", "reminder", "findings"]
Failure = Literal[
    "exit_nonzero", "timeout", "interrupted", "not_found", "syntax_error", "denied", "other"
]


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
    duration_ms: int | None = Field(default=None, gt=-1e13, lt=1e13)
    command: str | None = None
    path: str | None = Field(
        default=None, description="The file that the call named, unless it succeeded"
    )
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
    with_declaration: bool = Field(default=True, description="References only: it was asked for")
    signature: str | None = None
    error: str | None = None
    error_code: int | None = None
    duration_ms: float | None = Field(default=None, gt=-1e13, lt=1e13)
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
    shows_all: bool = Field(default=False, description="Journals only: the agent got every result")
    shared: bool = Field(default=False, description="Journals only: other sessions used that proxy")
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
    blob: BlobId | None = None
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


class Check(BaseStep):
    """A run of tests, a linter, a type checker or a build. Its output is not kept."""

    free_text = ("filter", "failing")

    kind: Literal["check"] = "check"
    name: str
    category: Category
    runner: str | None = Field(default=None, description="The test tool that printed the counts")
    call: str | None = Field(default=None, description="The tool step that ran it")
    scope: list[str] = Field(default=[""], description="The paths it ran on; empty text is all")
    filter: str | None = None
    outcome: Outcome = "unknown"
    reason: Literal["timeout", "background", "no-tests", "not-found", "hidden"] | None = None
    passed: int | None = None
    failed: int | None = None
    skipped: int | None = None
    failing: list[str] = []
    state: str | None = Field(default=None, description="Equal for runs on the same files")
    on_other_files: bool = Field(default=False, description="Git swapped the files, as by a stash")
    head: str | None = Field(default=None, description="The commit that was checked out")
    files: dict[str, str | None] = Field(default={}, description="Journals only: what differed")
    differs: list[str] = Field(default=[], description="Files that the commit has in another state")

    @property
    def is_test_run(self) -> bool:
        ran = self.reason in (None, "hidden") and not self.on_other_files
        return self.category == "test" and ran

    def describe(self) -> str:
        counts = {"failed": self.failed, "passed": self.passed, "skipped": self.skipped}
        tally = ", ".join(f"{count} {word}" for word, count in counts.items() if count)
        result = _RESULTS[self.reason or self.outcome]
        is_news = self.failing and self.failing != self.scope[:2]
        names = f" ({first_few(self.failing, 3)})" if is_news else ""
        label = " ".join(filter(None, [self.name, *self.scope[:2], self.filter]))
        return f"{label} {result}" + (f": {tally}" if tally else "") + names


_RESULTS = {
    "ok": "passed",
    "failed": "failed",
    "unknown": "has no known result",
    "hidden": "has no known result",
    "timeout": "timed out",
    "background": "went to the background",
    "not-found": "was not found, or may not be run",
    "no-tests": "ran no test",
}


class Annotation(BaseStep):
    """Stated through `annotate`."""

    free_text = ("summary", "subjects", "scope", "answers")

    kind: Literal["annotation"] = "annotation"
    by: Literal["agent", "person"] = "agent"
    summary: str | None = None
    subjects: list[str] = []
    area: Area | None = None
    action: Deed | None = None
    scope: str | None = None
    answers: dict[str, str | None] = Field(default={}, description="Null if given but not shared")


class Activity(BaseStep):
    """One turn in brief. It holds no code, prompt, command or message."""

    free_text = ("summary", "subjects", "scope")

    kind: Literal["activity"] = "activity"
    agent: str
    ended: float = Field(ge=0, lt=1e11, description="When its last call began")
    area: Area | None = None
    action: Deed | None = None
    scope: str | None = None
    subjects: list[str] = []
    summary: str | None = None
    derived: list[str] = Field(default=[], description="The keys that come from the paths alone")
    paths: dict[str, list[RepoPath]] = Field(default={}, description="Changed, by area or `other`")
    omitted: Count = Field(default=0, description="Changed paths past the limit")
    calls: Count = 0
    failed: Count = 0
    unknown: Count = Field(default=0, description="Calls whose outcome was not reported")
    failures: list[Failed] = []
    files: list[FileWork] = []
    last_check: Outcome | None = None
    offered: dict[str, Use] = Field(default={}, description="Episodes, and what became of each")

    def changed(self) -> list[str]:
        return [path for paths in self.paths.values() for path in paths]


class Offer(BaseStep):
    """Past episodes were put before the agent. With no copy of their words, `forget` holds."""

    kind: Literal["offer"] = "offer"
    episodes: list[OfferedEpisode]


class Verdict(BaseStep):
    free_text = ("note",)

    kind: Literal["verdict"] = "verdict"
    by: Literal["agent", "person"] = "agent"
    reviewer: str
    verdict: str
    note: str | None = None
    child: str | None = Field(default=None, description="The reviewing subagent's session")


class Told(BaseStep):
    """What we said to the agent."""

    free_text = ("text",)

    kind: Literal["told"] = "told"
    topic: Topic
    text: str | None = None
    findings: list[str] = []


class Dismissal(BaseStep):
    free_text = ("reason",)

    kind: Literal["dismissal"] = "dismissal"
    finding: str
    reason: str | None = None


class Contract(BaseStep):
    """The task that the commit was made under."""

    free_text = ("acceptance", "stop_when")

    kind: Literal["contract"] = "contract"
    task: str
    base: str
    allow: list[str] = []
    deny: list[str] = []
    acceptance: list[str] = []
    stop_when: list[str] = []


class Gate(BaseStep):
    """One of a task's gates, measured outside the agent."""

    free_text = ("name",)

    kind: Literal["gate"] = "gate"
    task: str
    name: str | None = None
    exit_code: int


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
    """A call worked in another repository, or a turn that is forgotten began. Journals only."""

    kind: Literal["mark"] = "mark"
    event: Literal["elsewhere", "forgotten"] = "elsewhere"


Step = (
    Prompt
    | Tool
    | Lookup
    | Diagnostics
    | Usage
    | Check
    | Statement
    | Annotation
    | Activity
    | Offer
    | Verdict
    | Told
    | Dismissal
    | Contract
    | Gate
    | Message
    | Seen
    | Symbol
    | SymbolRun
    | Gap
    | Change
    | Mark
)


# One validator for the whole union would take longer to build than most jobs do to run.
_BY_KIND: dict[object, type[Step]] = {
    model.model_fields["kind"].default: model for model in get_args(Step)
}


def step_from(fields: Json) -> Step:
    """Raises ValueError, also for a kind that we do not know."""
    model = _BY_KIND.get(str(fields.get("kind")))
    if model is None:
        raise ValueError("it is no kind of step")
    return model.model_validate(fields)


def in_order(steps: list[Step]) -> list[Step]:
    return sorted(steps, key=lambda step: (step.time, step.id))
