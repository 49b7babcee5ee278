"""What an adapter is given to connect its agent, and what it answers when something is amiss."""

import re
import shlex
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lsp_recorder.agents.user_files import UserFiles
from lsp_recorder.capture import layout
from lsp_recorder.git.repo import Repo
from lsp_recorder.model.base import Json, RecorderError, mapping
from lsp_recorder.model.settings import Settings

# What `init` puts into a store for an agent to start. The store may have moved since.
_IN_A_STORE = re.compile(r"(?s).*/lsp-recorder/(?:launcher|agents/[^/]+/[^/]+)")


@dataclass(frozen=True)
class ServerToConnect:
    name: str
    command: list[str]  # the server's own, without the proxy
    extensions: dict[str, str]


@dataclass
class Setup:
    repo: Repo | None  # None for all of the user's repositories
    folder: Path  # the adapter's own, beside the launcher
    launcher: Path
    files: UserFiles
    settings: Settings = field(default_factory=Settings)
    servers: list[ServerToConnect] = field(default_factory=list)

    def proxied(self, server: ServerToConnect) -> list[str]:
        return [str(self.launcher), "proxy", "--", *server.command]

    @property
    def mcp_server(self) -> Json:
        """As most agents' settings spell one."""
        return {"command": str(self.launcher), "args": ["mcp"]}

    @property
    def command(self) -> str:
        """The one that makes this set-up."""
        return "lsp-recorder init" if self.repo else "lsp-recorder init --global"

    def path(self, name: str | Path) -> Path:
        """Of an agent's file: from the repository's root, or in full if it is the user's."""
        return self.repo.root / name if self.repo else Path(name)

    def untracked(self, name: str | Path) -> Path:
        """A file of the agent's that we are about to change."""
        path = self.path(name)
        if self.repo and self.repo.is_tracked(path):
            raise RecorderError(
                f"{name} is tracked, and would get this machine's paths. "
                f"Run `git rm --cached {name}`, then `lsp-recorder init` again."
            )
        holder = None if self.repo else layout.find_worktree(str(path))
        if holder and Repo(holder).is_tracked(path.resolve()):
            raise RecorderError(
                f"{name} is tracked in {holder.root}, and would get this machine's paths. "
                "Stop tracking it, or run `lsp-recorder init` in each repository instead."
            )
        return path


@dataclass(frozen=True)
class Problem:
    cause: str
    fix: str
    link: str = "agent configuration"


def is_our_entry(entry: Any) -> bool:
    """Whether `init` wrote this entry for a server. Our name in another path does not count."""
    paths = [mapping(entry).get("command"), *mapping(mapping(entry).get("env")).values()]
    return any(_IN_A_STORE.fullmatch(str(path)) for path in paths)


def own_command() -> str:
    """The agent's PATH may not have us."""
    return (
        "lsp-recorder"
        if shutil.which("lsp-recorder")
        else f"{shlex.quote(sys.executable)} -P -m lsp_recorder"
    )
