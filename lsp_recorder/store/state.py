"""What the worker remembers about a session from one run to the next."""

import re
from typing import Literal

from pydantic import ConfigDict, Field

from lsp_recorder.model.base import Model, stable_id
from lsp_recorder.model.notes import Linked
from lsp_recorder.model.steps import Lookup, Tool

_WRITTEN_BY_TOOLS = r"\.snap$|snapshots|\.golden$|\.lock$|-lock\.|go\.(?:sum|mod)$"


# What became of a call's claim to a change that another session's call claimed too.
Dispute = Literal["lost", "doubtful"]


class MayWrite(Model):
    """Which changes to files can be a call's doing."""

    targets: list[str] = []  # absolute files and folders that it says it writes
    anything: bool = False  # it runs a program that might write anywhere
    commits: bool = False
    mentions: list[str] = []  # hashes of the file names in its text, which may hold a secret
    only_tests: bool = False  # the programs that it runs are tests, which seldom write source
    rewrites: bool = False  # it is there to change files that it does not name, as a formatter is
    generates: bool = False  # it is there to make new files
    blurred: bool = False  # it might write, and git also brings lines: nothing tells them apart

    def names_file(self, path: str) -> bool:
        """By its own name, or by that of a folder that it is in."""
        *folders, name = path.split("/")
        names = [name, *(f"{folder}/" for folder in folders)] if self.mentions else []
        return any(stable_id(each) in self.mentions for each in names)

    def is_unlikely_to_write(self, path: str) -> bool:
        """A file that changes during a test run was more likely saved by a person."""
        return self.only_tests and not re.search(_WRITTEN_BY_TOOLS, path)

    def points_to(self, path: str, is_new: bool) -> bool:
        is_its_job = self.rewrites or (self.generates and is_new)
        return is_its_job or self.names_file(path) or bool(re.search(_WRITTEN_BY_TOOLS, path))


class OpenCall(Model):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    step: Tool | Lookup
    since: float  # by the file system's clock
    cwd: str  # where it began; a `cd` has moved the agent by its end
    may_write: MayWrite = Field(validation_alias="claim", serialization_alias="claim")
    files: dict[str, str | None] = {}  # the blobs of the files it named, before it ran
    until: float | None = None  # its call has ended, and its command may run on until then


class Link(Model):
    """A commit holds some of the session's edits."""

    commit: str
    time: float
    first_edit: float
    steps: list[str] = []  # those whose edits it holds
    files: list[str] = []
    reason: str
    doubted: list[str] = []  # those of the files that it is not sure to have written
    renames: dict[str, str] = {}
    call: str | None = None  # that made the commit: empty if none did, None if the steps must tell
    opens: float | None = None  # the session's commit before, if that may have no link here

    @property
    def is_doubtful(self) -> bool:
        return bool(self.doubted) and self.doubted == self.files


class SessionState(Model):
    sessions: dict[str, Linked] = {}
    started: float | None = None
    consumed: list[str] = []  # the last batch of inbox files, in case they outlive a crash
    open: dict[str, OpenCall] = {}
    adapter: str | None = None
    transcript: str | None = None
    offsets: dict[str, int] = {}
    last_row: str | None = None  # of the transcript, at its offset
    links: list[Link] = []
    disputed: dict[str, Dispute] = {}  # by call and path
    settled: dict[str, float] = {}  # by worktree and path: edits up to then are all committed
    stashed: dict[str, list[float]] = {}  # the times of earlier edits that wait all the same

    def root(self) -> str | None:
        return next((name for name, session in self.sessions.items() if not session.parent), None)

    def running(self) -> list[Tool | Lookup]:
        """The calls that have not ended."""
        return [call.step for call in self.open.values() if call.until is None]
