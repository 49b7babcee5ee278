"""A record: sessions and their steps, for commits or for work that is not committed yet."""

from dataclasses import dataclass, field
from typing import Literal, TypeVar

from pydantic import Field

from lsp_recorder.model.base import Model
from lsp_recorder.model.fates import Safe
from lsp_recorder.model.findings import Finding, WeighedClaim
from lsp_recorder.model.gate import QUESTIONS, Standing
from lsp_recorder.model.places import Diagnostic, Edit
from lsp_recorder.model.step_base import Privacy
from lsp_recorder.model.steps import (
    Annotation,
    Check,
    Diagnostics,
    Gap,
    Lookup,
    Prompt,
    Step,
    Tokens,
    Tool,
    Usage,
    Verdict,
    edits_in,
)
from lsp_recorder.model.symbols import Symbols

Kind = TypeVar("Kind", bound=Step)


class Session(Model):
    id: Safe[str]
    agent: str
    parent: Safe[str | None] = None
    role: str | None = Field(default=None, description="A subagent's type")
    model: str | None = None
    reason: str | None = Field(default=None, description="Why the session is linked to the commit")
    files: Safe[list[str]] = Field(
        default=[], description="The commit's files that hold changes of its making"
    )
    doubtful: bool = Field(
        default=False, description="It may have written none of the commit, so it has no words here"
    )
    privacy: Privacy | None = None
    local: bool = Field(default=False, description="Imported, and not to be sent by `sync`")


class Totals(Model):
    tool_calls: int = 0
    failed_calls: int = 0
    lookups: int = 0
    searches: int = 0
    files_read: int = 0
    files_written: int = 0
    duration_s: float = 0
    tokens: Tokens = Field(default_factory=Tokens)


@dataclass
class FileStat:
    path: str
    added: int | None
    removed: int | None
    old_path: str | None = None
    remark: str = ""  # such as "deleted"


@dataclass
class Commit:
    id: str
    subject: str
    files: list[FileStat]
    recorded: bool = False
    time: float = 0
    author: str = ""
    authored: float = 0
    absence: str | None = None  # why it has no record, and what to do


TestState = Literal[
    "passed",
    "some passed",
    "gates",
    "failed",
    "no pass",  # the last run failed before it came to any test
    "no result",
    "outdated",
    "unread",
    "none",
    "no code",
]


@dataclass
class Checked:
    """What the checks say of the code that a record ends with."""

    tests: TestState = "none"
    scope: list[str] = field(default_factory=list)  # the paths, if only their tests ran
    # Failed runs that no later one replaced and that prove nothing against this code
    other_failures: list[Check] = field(default_factory=list)
    not_run: list[str] = field(default_factory=list)  # the checks of CI that the record lacks

    @property
    def tests_passed(self) -> bool:
        return self.tests in ("passed", "some passed", "gates")


@dataclass
class Record:
    commits: list[Commit] = field(default_factory=list)
    sessions: list[Session] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    unexplained: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    branch: str | None = None  # of a range
    of_session: bool = False
    is_uncommitted: bool = False  # its one commit stands for the working tree
    findings: list[Finding] = field(default_factory=list)
    claims: list[WeighedClaim] = field(default_factory=list)
    parts: list["Record"] = field(default_factory=list)  # of a range, each commit's own record
    origins: dict[str, str | None] = field(default_factory=dict)  # of remapped steps, their commits
    standing: dict[str, Standing] = field(default_factory=dict)  # of the gate's answers
    symbols: Symbols = field(default_factory=Symbols)
    checked: Checked = field(default_factory=Checked)

    def of(self, kind: type[Kind]) -> list[Kind]:
        return [step for step in self.steps if isinstance(step, kind)]

    def edits(self) -> list[tuple[Tool, Edit]]:
        return edits_in(self.steps)

    def explained(self) -> set[str]:
        """The files that hold a session's work."""
        return {path for session in self.sessions for path in session.files}

    def roots(self) -> list[Session]:
        """The sessions that are not subagents."""
        return [session for session in self.sessions if session.parent is None]

    def root_ids(self) -> dict[str, str]:
        """From each session to the one that a person talked to."""
        return {session.id: session.parent or session.id for session in self.sessions}

    def family(self, root: str) -> "Record":
        """One session with its subagents, and their steps."""
        sessions = [each for each in self.sessions if root in (each.id, each.parent)]
        names = {each.id for each in sessions}
        steps = [step for step in self.steps if step.session in names]
        return Record(sessions=sessions, steps=steps)

    def commit_of(self, step: Step) -> str | None:
        """The one that it led to, also where its lines were mapped on to a range's end."""
        return self.origins.get(step.id, step.commit)

    def has_agent(self) -> bool:
        return any(session.agent != PERSON for session in self.sessions)

    def lacks_some_reading(self) -> bool:
        return any(gap.hides == "reading" for gap in self.of(Gap))

    def requests(self) -> list[Prompt]:
        return [prompt for prompt in self.turn_starts() if not prompt.withheld]

    def turn_starts(self) -> list[Prompt]:
        return [prompt for prompt in self.of(Prompt) if prompt.origin == "user"]

    def summary(self) -> str | None:
        return next((said.summary for said in reversed(self.of(Annotation)) if said.summary), None)

    def subjects(self) -> list[str]:
        return next((said.subjects for said in reversed(self.of(Annotation)) if said.subjects), [])

    def answers(self) -> dict[str, tuple[Annotation, str | None]]:
        """The last answer to each of the gate's questions."""
        given = {
            key: (said, text) for said in self.of(Annotation) for key, text in said.answers.items()
        }
        return {key: given[key] for key in QUESTIONS if key in given}

    def verdicts(self) -> list[Verdict]:
        return list({(each.reviewer, each.by): each for each in self.of(Verdict)}.values())

    def files_read(self) -> list[str]:
        return sorted({span.path for tool in self.of(Tool) for span in tool.reads})

    def files_written(self) -> list[str]:
        return sorted(
            {path for _, edit in self.edits() for path in (edit.path, edit.old_path) if path}
        )

    def skills(self) -> list[str]:
        return [s.skill for s in self.steps if isinstance(s, Prompt | Tool) and s.skill]

    def diagnostics(self) -> list[Diagnostic]:
        """Each diagnostic once, where it was last seen."""
        return list({item.key: item for s in self.of(Diagnostics) for item in s.items}.values())

    def totals(self) -> Totals:
        tools = [tool for tool in self.of(Tool) if tool.tool not in NOT_CALLS]
        lookups = [lookup for lookup in self.of(Lookup) if not lookup.by_client]
        asked = [lookup for lookup in lookups if lookup.tool]
        return Totals(
            tool_calls=len(tools) + len(asked),
            failed_calls=sum(tool.outcome == "failed" for tool in tools)
            + sum(lookup.status == "error" for lookup in asked),
            lookups=len(lookups),
            searches=sum(tool.searches for tool in tools),
            files_read=len(self.files_read()),
            files_written=len(self.files_written()),
            duration_s=round(self._working_seconds(), 1),
            tokens=sum((usage.tokens for usage in self.of(Usage)), Tokens()),
        )

    def _working_seconds(self) -> float:
        """From each prompt to the last thing done for it. Waiting for the person is left out."""
        total = 0.0
        reached: dict[str, float] = {}
        roots = self.root_ids()
        for step in self.steps:
            if step.kind not in ("prompt", "tool", "lookup", "statement"):
                continue
            root = roots.get(step.session, step.session)
            begins_turn = isinstance(step, Prompt) and step.session == root
            since = step.time if begins_turn else reached.get(root, step.time)
            end = step.time + (getattr(step, "duration_ms", None) or 0) / 1000
            reached[root] = max(since, end)
            total += reached[root] - since
        return total


# The `tool` of an edit that only the proxy saw.
WIRE_EDIT = "didChange"
# The `tool` of a read that the agent's program made for the model, as for an @ mention.
ATTACHED = "attachment"
NOT_CALLS = (WIRE_EDIT, ATTACHED)
# The `agent` of the session that holds what a person added to a commit with no record.
PERSON = "person"
