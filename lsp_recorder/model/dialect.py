"""Where one language server departs from the protocol, or from the others."""

import os
from fnmatch import fnmatchcase
from typing import Literal

from pydantic import ConfigDict, Field

from lsp_recorder.model.base import Json, Model


class Dialect(Model):
    model_config = ConfigDict(extra="forbid")

    # Positions
    encoding: Literal["utf-8", "utf-16", "utf-32"] | None = None  # whatever it negotiated
    lone_cr_ends_line: bool = True
    u2028_ends_line: bool = False
    counts_bom: Literal["always", "when-open", "never"] = "always"

    # Readiness: the answers are complete after a log message, or after the first diagnostics.
    ready_log: str | None = None
    ready_on_diagnostics: bool = False
    ready_on_status: bool = False  # our client can ask it for `experimental/serverStatus`
    ready_seconds: float = 0  # for one that gives no signal: after the first file is opened
    early_answers_hold: bool = False  # before then, if they are not empty and not project-wide

    version_log: str | None = None  # a pattern whose first group is the server's version

    # For how long after a text is replaced diagnostics without a version can still be about it.
    late_diagnostics_seconds: float = 10


class Server(Model):
    """A row of the table of servers."""

    model_config = ConfigDict(extra="forbid")

    name: str = Field(pattern=r"^[\w.-]+$")
    command: list[str] = Field(min_length=1)
    extensions: dict[str, str]  # to LSP language ids
    install: str = ""
    markers: list[str] = []  # files by which a project says that it uses this server
    least_major: int = 0  # of the npm package that has the command
    dialect: Dialect = Field(default_factory=Dialect)

    # For our own client, on a temporary checkout
    diagnostics: Literal["pull", "push", "tsserver"] = "push"
    checks_types: bool = True  # else its diagnostics are only a part of what a checker finds
    options: Json = {}  # initializationOptions
    lazy_projects: list[str] = []  # files that mark a package which loads only when opened
    reads_pyright_config: bool = False
    path_variables: list[str] = []  # that can give it the checkout's source roots
    runs_tsserver: bool = False
    builds_project: bool = False  # as an agent starts it, so the global set-up leaves it out
    # The names of the files that it may read, besides its sources. It finds all others empty.
    reads: list[str] | None = None
    harmless_keys: list[str] | None = None  # of its own settings, if others can name a program

    @property
    def is_confined(self) -> bool:
        """Whether we know what it reads, and so can keep it from running a branch's code."""
        return self.reads is not None

    def may_read(self, path: str) -> bool:
        if self.reads is None or os.path.splitext(path)[1] in self.extensions:
            return True
        return any(fnmatchcase(os.path.basename(path), pattern) for pattern in self.reads)
