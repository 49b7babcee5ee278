"""What an adapter makes of an agent's hooks and transcript. Paths here are absolute."""

from dataclasses import field
from typing import Annotated

from pydantic import ConfigDict, Field
from pydantic.dataclasses import dataclass

from lsp_recorder.model.ranges import Ranges
from lsp_recorder.model.steps import Action, Failure, Outcome, Step

# Every value comes from an agent, and one of the wrong type must not reach a journal.
_CHECKED = ConfigDict(validate_assignment=True, defer_build=True)
Milliseconds = Annotated[float, Field(ge=0, lt=1e10)]


@dataclass(config=_CHECKED)
class Call:
    id: str
    session: str
    tool: str
    action: Action
    cwd: str
    command: str | None = None
    path: str | None = None
    pattern: str | None = None
    skill: str | None = None
    op: str | None = None
    id_repeats: bool = False  # the agent gives no id, and an equal call gets the same one
    targets: list[str] = field(default_factory=list)  # of a patch
    position: tuple[int, int] | None = None  # line and column, from 1


@dataclass(config=_CHECKED)
class CallBegan:
    call: Call


@dataclass(config=_CHECKED)
class CallEnded:
    call: Call
    outcome: Outcome
    exit_code: int | None = None
    failure: Failure | None = None
    background: bool = False
    runs_on_ms: Milliseconds | None = None  # how long its command may go on in the background
    duration_ms: Milliseconds | None = None
    output: str = ""  # what the agent was shown
    printed: str = ""  # all of it, if that is more
    lines: Ranges | None = None  # of a read
    length: int | None = None  # of a read, in characters, where the agent tells no lines
    shown: list[tuple[str, int, int | None]] = field(default_factory=list)  # of a lookup
    shows_all: bool = False  # the model got the server's whole answer
    child: str | None = None


@dataclass(config=_CHECKED)
class CallRefused:
    """The transcript tells of a failed call, which the hooks may not have seen."""

    call: Call
    failure: Failure
    time: float


@dataclass(config=_CHECKED)
class Identified:
    """Something learned about a session."""

    session: str
    model: str | None = None
    role: str | None = None
    transcript: str | None = None
    agent: str | None = None


@dataclass(config=_CHECKED)
class Boundary:
    """No call of the session outlives this."""

    session: str


@dataclass(config=_CHECKED)
class TextGiven:
    """The agent's program put a file's text before the model, with no call."""

    id: str
    session: str
    time: float
    path: str
    text: str
    first_line: int = 1


@dataclass(config=_CHECKED)
class Continued:
    """The session goes on from an earlier one, by a plan that it wrote or a copy of its history."""

    origin: str | None = None  # that session's id, if it is told


Event = CallBegan | CallEnded | CallRefused | Identified | Boundary | TextGiven | Continued | Step
