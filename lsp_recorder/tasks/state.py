"""What is kept of a task: the checkpoint that people see, and the store's own copy with the pin."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from lsp_recorder.model import formats
from lsp_recorder.model.base import Model
from lsp_recorder.model.settings import OneOrMany

Status = Literal["planned", "running", "blocked", "needs-review", "accepted"]
Blobs = Annotated[list[str], OneOrMany]


class Checkpoint(Model):
    model_config = ConfigDict(extra="allow")  # a person's own keys stay

    sessionId: str
    status: Status = "planned"
    baseCommit: str | None = None
    headCommit: str | None = None
    completed: Blobs = []
    next: Blobs = []
    evidence: Blobs = []
    blockedBy: str | None = None
    risks: Blobs = []
    preview: dict[str, str] = {}


class GateRun(Model):
    """The last run of the gates."""

    head: str
    contract: str  # a hash of the text that it was run under
    results: list[tuple[str, int]]
    changed: list[str]
    outside: list[str]
    failures: list[str]
    risks: list[str]
    findings: list[str]


class TaskState(Model):
    v: int = formats.TASK_FILES.version
    checkpoint: Checkpoint
    pin: str | None = Field(default=None, description="The contract's text, as a person pinned it")
    base: str | None = None
    agent: tuple[int, float] | None = None  # pid and start time
    set_up_by: list[str] = []  # the commands that last prepared the worktree
    verdict: GateRun | None = None
    written: float = 0  # a checkpoint file that is newer was edited by hand
