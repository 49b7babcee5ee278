"""The things that happen in a session."""

import re
from collections.abc import Iterable, Iterator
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
from lsp_recorder.model.base import Json, Model, stable_id
from lsp_recorder.model.fates import FilePath, FreeText, JournalOnly, Safe
from lsp_recorder.model.places import BlobId, Diagnostic, Edit, Location, Place, Span
from lsp_recorder.model.step_base import BaseStep, Way
from lsp_recorder.model.symbols import Symbol, SymbolRun

HOOK_CHECK = "git {} hook"  # the name of a check that a git command ran
# In a check's filter, the options that leave tests out
EXCLUDING = ("--ignore", "--deselect", "--exclude", "--skip", "-skip", "--testPathIgnorePatterns")
_NO_TEST = r"\S+\.(?:py|[cm]?[jt]sx?)|unittest\.loader\.\S+|Test suite failed to run"
LONGEST_CALL = 120  # seconds that a lookup whose end was not recorded is taken to have run

Outcome = Literal["ok", "failed", "unknown"]
Action = Literal["read", "search", "edit", "shell", "lookup", "skill", "agent", "other"]
Category = Literal["test", "lint", "typecheck", "build"]
CATEGORIES: tuple[Category, ...] = get_args(Category)
Reason = Literal["timeout", "background", "no-tests", "not-found", "hidden"]
Role = Literal["asked", "steered", "decided", "refused", "plan", "said", "closing"]
Topic = Literal["hold", "reminder", "findings"]
Failure = Literal[
    "exit_nonzero", "timeout", "interrupted", "not_found", "syntax_error", "denied", "other"
]


class Prompt(BaseStep):
    longest_text = 4000

    kind: Literal["prompt"] = "prompt"
    text: FreeText[str | None] = None
    whole: JournalOnly[str | None] = Field(
        default=None, description="If the text is cut, more of it"
    )
    origin: Literal["user", "agent", "system"] = "user"
    skill: str | None = Field(default=None, description="The skill that was typed as /name")
    withheld: Literal["other-work", "forgotten"] | None = Field(
        default=None, description="Why this only marks where a turn began"
    )
    in_mid_turn: bool = Field(default=False, description="The running turn took it in")
    before_work: bool = Field(
        default=False,
        description="Its turn changed nothing, and came before the first edit of the commit that "
        "it was recorded for. A squash may put other edits before it.",
    )

    def as_message(self) -> "Message":
        fields = self.model_dump(include={"session", "time", "commit", "text"})
        return Message(**fields, id=f"{self.id}m", role="user")

    def stand_in(self) -> "Prompt":
        """What takes the place of a forgotten prompt, or its turn would join the one before."""
        return Prompt(
            id=stable_id(self.id),
            session=self.session,
            time=self.time,
            commit=self.commit,
            withheld="forgotten",
        )


class Tool(BaseStep):
    kind: Literal["tool"] = "tool"
    tool: str
    action: Action = "shell"
    outcome: Outcome = "unknown"
    exit_code: int | None = None
    failure: Failure | None = None
    background: bool = False
    duration_ms: int | None = Field(default=None, gt=-1e13, lt=1e13)
    command: FreeText[str | None] = None
    path: FilePath[str | None] = Field(
        default=None, description="The file that the call named, unless it succeeded"
    )
    pattern: FreeText[str | None] = Field(default=None, description="What it searched for")
    searches: int = Field(default=0, description="How many text searches it made")
    might_test: bool | None = Field(
        default=None,
        description="It ran a command that we could not read, and that could have been the tests. "
        "Null if that was not looked into.",
    )
    unknown: FreeText[str | None] = Field(default=None, description="That command")
    formats: bool = Field(default=False, description="It ran a formatter")
    might_write: bool = Field(
        default=False,
        description="It ran another program that could have changed files, with no hook to see it",
    )
    skill: str | None = None
    child: Safe[str | None] = Field(
        default=None, description="The session of the subagent that it started"
    )
    made_commit: bool = Field(default=False, description="It ran the commit that has this record")
    reads: list[Span] = []
    hits: list[Span] = []
    edits: list[Edit] = []

    def places(self) -> Iterator[Place]:
        yield from (*self.reads, *self.hits, *self.edits)

    def shown(self) -> Iterator[tuple[Way, Span | Location]]:
        yield from (("read", span) for span in self.reads)
        yield from (("search", span) for span in self.hits)


class Lookup(BaseStep):
    kind: Literal["lookup"] = "lookup"
    op: str
    symbol: FreeText[str | None] = None
    at: Location | None = None
    path: FilePath[str | None] = Field(
        default=None, description="The file, for a question with no position"
    )
    status: Literal["answered", "error", "cancelled", "unanswered", "unreadable"] = "answered"
    results: list[Location] = []
    related: list[Location] = Field(
        default=[],
        description="Incoming calls: the callers' definitions. Outgoing: the call sites.",
    )
    omitted: int = Field(default=0, description="Results past the limit")
    with_declaration: bool = Field(default=True, description="References only: it was asked for")
    signature: FreeText[str | None] = None
    error: FreeText[str | None] = None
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
    shows_all: bool = Field(default=False, description="The agent got every result")
    shared: JournalOnly[bool] = Field(default=False, description="Other sessions used that proxy")
    by_client: bool = Field(
        default=False, description="The client sent it by itself, with no tool call"
    )
    by_name: bool = Field(
        default=False, description="Our MCP server answered it, from several of the server's"
    )
    partial: bool = Field(default=False, description="That answer said that it was not whole")
    tool: str | None = None

    def places(self) -> Iterator[Location]:
        yield from (*([self.at] if self.at else []), *self.results, *self.related)

    def shown(self) -> Iterator[tuple[Way, Span | Location]]:
        return (("lookup", place) for place in self.results if place.shown)

    @property
    def server_name(self) -> str:
        return _without_version(self.server)

    @property
    def unwired_gap_id(self) -> str:
        """Of the gap that says that the proxy did not see this lookup."""
        return stable_id(self.id, "wire")

    @property
    def file(self) -> str | None:
        return self.at.path if self.at else self.path


class Diagnostics(BaseStep):
    """All that one server holds against one text. No items means clean."""

    kind: Literal["diagnostics"] = "diagnostics"
    path: FilePath[str]
    blob: Safe[BlobId | None] = None
    stale: bool = False
    final: bool = Field(default=False, description="The server's last word, and on the last text")
    server: str | None = None
    source: Literal["wire", "agent"] = "wire"
    items: list[Diagnostic] = []
    omitted: int = 0

    def places(self) -> Iterator[Location]:
        return iter(self.items)

    def shown(self) -> Iterator[tuple[Way, Span | Location]]:
        return (("diagnostic", item) for item in self.items if item.shown)

    @property
    def server_name(self) -> str:
        return _without_version(self.server)


def _without_version(server: str | None) -> str:
    """Notes store a server's name and version in one field."""
    return (server or "").partition(" ")[0]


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
    closes_a_turn = True

    kind: Literal["usage"] = "usage"
    model: str | None = None
    tokens: Tokens
    total_since: JournalOnly[float | None] = Field(
        default=None, description="The tokens are the program's own total since then"
    )


class Statement(BaseStep):
    """Something that the agent said: a claim, never a measurement."""

    longest_text = 800
    shared_from = "standard"
    closes_a_turn = True
    is_only_words = True

    kind: Literal["statement"] = "statement"
    topic: Literal["closing", "conclusion", "plan"]
    text: FreeText[str | None] = None
    claims: FreeText[list[str]] = Field(
        default=[], description="If the text is cut, the whole message's sentences that claim"
    )

    def claimed_text(self) -> str:
        """A sentence that the cut went through may have gone on to take its claim back."""
        text = self.text or ""
        if text.endswith("…"):
            text = text[: max(text.rfind("\n"), text.rfind(". "), 0)]
        return "\n".join(self.claims) or text


class CheckPart(Model):
    """One tool that a check's command ran."""

    tool: str
    category: Category
    outcome: Outcome = "unknown"


class Check(BaseStep):
    """A run of tests, a linter, a type checker or a build. Its output is not kept."""

    closes_a_turn = True

    kind: Literal["check"] = "check"
    name: str
    category: Category
    runner: str | None = Field(default=None, description="The test tool that printed the counts")
    call: Safe[str | None] = Field(default=None, description="The tool step that ran it")
    scope: list[str] = Field(default=[""], description="The paths it ran on; empty text is all")
    filter: FreeText[str | None] = None
    suite: FreeText[str | None] = Field(
        default=None, description="An option that brings in tests which a plain run leaves out"
    )
    parts: list[CheckPart] = Field(default=[], description="If it is a task or a script")
    outcome: Outcome = "unknown"
    reason: Reason | None = None
    passed: int | None = None
    failed: int | None = None
    skipped: int | None = None
    failing: FreeText[list[str]] = []
    names_a_test: bool = Field(default=False, description="Also if `failing` is not shared")
    failed_in: FilePath[list[str]] = Field(default=[], description="The failing files or packages")
    points_to: FilePath[list[str]] = Field(
        default=[], description="The files in which a failed run names a place that is wrong"
    )
    state: Safe[str | None] = Field(default=None, description="Equal for runs on the same files")
    on_other_files: bool = Field(default=False, description="Git swapped the files, as by a stash")
    head: Safe[str | None] = Field(default=None, description="The commit that was checked out")
    files: JournalOnly[dict[str, str | None]] = Field(default={}, description="What differed")
    differs: FilePath[list[str]] = Field(
        default=[], description="Files that the commit has in another state"
    )
    follows_commit: bool = Field(default=False, description="Run after it, with no edit between")

    @property
    def speaks_of_commit(self) -> bool:
        """A run after the commit does only if it had the committed code."""
        if not self.after_commit:
            return True
        return self.follows_commit and self.head is not None and not self.differs

    @property
    def ran(self) -> bool:
        """Whether it came to an end, on the session's own files."""
        return self.reason in (None, "hidden") and not self.on_other_files

    @property
    def is_test_run(self) -> bool:
        return self.category == "test" and self.ran

    @property
    def has_failing_test(self) -> bool:
        return self.names_a_test or bool(self.failing_tests())

    def failing_tests(self) -> list[str]:
        """Runners also list a file that they could not load, as if it were a test."""
        return [name for name in self.failing if not re.fullmatch(_NO_TEST, name)]

    def tools(self) -> list[CheckPart]:
        alone = CheckPart(
            tool=self.runner or self.name, category=self.category, outcome=self.outcome
        )
        return self.parts or [alone]

    def outcome_of(self, category: Category) -> Outcome | None:
        """How its tools of one category did. None if it has none."""
        outcomes = [part.outcome for part in self.tools() if part.category == category]
        worst_first: tuple[Outcome, ...] = ("failed", "unknown", "ok")
        return min(outcomes, key=worst_first.index, default=None)


class Annotation(BaseStep):
    """Stated through `annotate`."""

    closes_a_turn = True
    is_only_words = True

    kind: Literal["annotation"] = "annotation"
    by: Literal["agent", "person"] = "agent"
    summary: FreeText[str | None] = None
    subjects: FreeText[list[str]] = []
    area: Area | None = None
    action: Deed | None = None
    scope: FreeText[str | None] = None
    answers: FreeText[dict[str, str | None]] = Field(
        default={}, description="Null if given but not shared"
    )


class Activity(BaseStep):
    """One turn in brief. It holds no code, prompt, command or message."""

    kind: Literal["activity"] = "activity"
    agent: str
    ended: float = Field(ge=0, lt=1e11, description="When its last call began")
    area: Area | None = None
    action: Deed | None = None
    scope: FreeText[str | None] = None
    subjects: FreeText[list[str]] = []
    summary: FreeText[str | None] = None
    derived: list[str] = Field(default=[], description="The keys that come from the paths alone")
    paths: FilePath[dict[str, list[RepoPath]]] = Field(
        default={}, description="Changed, by area or `other`"
    )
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
    closes_a_turn = True
    is_only_words = True

    kind: Literal["verdict"] = "verdict"
    by: Literal["agent", "person"] = "agent"
    reviewer: str
    verdict: str
    note: FreeText[str | None] = None
    child: Safe[str | None] = Field(default=None, description="The reviewing subagent's session")


class Told(BaseStep):
    """What we said to the agent."""

    closes_a_turn = True
    is_only_words = True

    kind: Literal["told"] = "told"
    topic: Topic
    text: FreeText[str | None] = None
    findings: Safe[list[str]] = []


class Dismissal(BaseStep):
    is_of_a_turn = False

    kind: Literal["dismissal"] = "dismissal"
    finding: Safe[str]
    reason: FreeText[str | None] = None


class Contract(BaseStep):
    """The task that the commit was made under."""

    is_of_a_turn = False

    kind: Literal["contract"] = "contract"
    task: str
    goal: FreeText[str | None] = None
    base: Safe[str]
    allow: list[str] = []
    deny: list[str] = []
    acceptance: FreeText[list[str]] = []
    stop_when: FreeText[list[str]] = []


class Gate(BaseStep):
    """One of a task's gates, measured outside the agent."""

    is_of_a_turn = False

    kind: Literal["gate"] = "gate"
    task: str
    name: FreeText[str | None] = None
    exit_code: int


class Spoken(BaseStep):
    """Something that was said. An answer or a refusal also has what it was about."""

    closes_a_turn = True
    is_only_words = True

    text: FreeText[str | None] = None
    question: FreeText[str | None] = Field(
        default=None, description="The agent's, or the call that was refused"
    )
    about: FreeText[str | None] = Field(
        default=None, description="How the agent described the chosen option"
    )
    not_chosen: FreeText[list[str]] = []


class Message(Spoken):
    """A turn of the conversation, as Markdown. Only the transcript note holds these."""

    longest_text = 20_000
    shared_from = "transcript"

    kind: Literal["message"] = "message"
    role: Literal["user", "assistant"]
    act: Literal["steered", "decided", "refused", "plan"] | None = Field(
        default=None, description="If it is neither a prompt nor the agent's ordinary words"
    )


class Passage(Spoken):
    """A few sentences of one of the commit's own turns, word for word."""

    shared_from = "standard"

    kind: Literal["passage"] = "passage"
    role: Role
    reply: FreeText[str | None] = Field(
        default=None, description="The words that picked this option"
    )
    follows_on: bool = Field(default=False, description="A short prompt that needs the one before")
    sources: Safe[list[str]] = Field(default=[], description="The steps that its words are from")
    calls: Safe[list[str]] = Field(default=[], description="The edits whose file or code it names")
    common: Count = Field(default=0, description="How many words it has in common with the edits")

    @property
    def speaker(self) -> Literal["user", "agent"]:
        return "agent" if self.role in ("plan", "said", "closing") else "user"


class Seen(BaseStep):
    """What a session had been shown before the commit's window, in the commit's lines."""

    is_of_a_turn = False

    kind: Literal["seen"] = "seen"
    read: list[Span] = []
    search: list[Span] = []
    lookup: list[Span] = []
    diagnostic: list[Span] = []

    def places(self) -> Iterator[Place]:
        return (span for _, span in self.shown())

    def shown(self) -> Iterator[tuple[Way, Span]]:
        return ((way, span) for way, spans in self.by_way().items() for span in spans)

    def by_way(self) -> dict[Way, list[Span]]:
        return {
            "read": self.read,
            "search": self.search,
            "lookup": self.lookup,
            "diagnostic": self.diagnostic,
        }


Hidden = Literal["calls", "reading"]


class Gap(BaseStep):
    """Something that was not recorded. The reason is our own wording."""

    is_of_a_turn = False

    kind: Literal["gap"] = "gap"
    reason: str
    hides: Hidden | None = Field(
        default=None, description="Tool calls may be missing, or some of what the agent read"
    )


class Change(BaseStep):
    """A file changed, by whoever's hand. Journals keep these to tell which text was seen."""

    kind: Literal["change"] = "change"
    path: FilePath[str]
    before: Safe[str | None] = None
    after: Safe[str | None] = None
    by_others: bool = False  # uncommitted work that is not the session's


class Mark(BaseStep):
    """Journals only. `event` says what happened at this time.

    elsewhere   a call worked in another repository
    away        a prompt was typed in another repository
    forgotten   a turn began that is forgotten now
    compacted   the conversation was compacted
    continued   the session went on from an earlier one
    rewound     a prompt was typed that was rewound later
    """

    kind: Literal["mark"] = "mark"
    event: Literal["elsewhere", "away", "forgotten", "compacted", "continued", "rewound"] = (
        "elsewhere"
    )
    origin: JournalOnly[str | None] = None  # the earlier session, if it is known
    rewound_at: JournalOnly[float] = 0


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
    | Passage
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


def edits_in(steps: Iterable[Step]) -> list[tuple[Tool, Edit]]:
    """Each edit, with the call that made it."""
    return [(step, edit) for step in steps if isinstance(step, Tool) for edit in step.edits]
