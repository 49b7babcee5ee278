"""How one server is started on one checkout.

A stranger writes a branch, and we review it, perhaps beside a token that can write. No code from it
may run, and the server must not reach the network or the environment's secrets. We trust the user's
programs and settings, and no file that git tracks in any worktree. So for every server:

- Its checkout has only its sources and the files that its row `reads`. All others are empty, so
  settings that we do not know cannot name a program.
- No file there is executable, and no link leads out: it could put a private file into an error.
- A `.venv` or `node_modules` with any tracked file runs nothing, and is taken off PATH, as are
  relative folders. Checking out a branch overwrites ignored files.
- It starts in a folder of ours, because version managers choose a program by the folder's files.
- It gets HOME, PATH and its toolchain's locations, and no other variable.

Each language's `toolchain.py` limits what its servers may run:

    pyright, jedi, pyrefly    the base interpreter, with no .pth file and nothing of the repository
    ty, TypeScript 7, clangd  nothing
    typescript-language-server  a copy of the user's TypeScript, with no plugin and no fetching
    gopls                     the `go` on PATH, with no other toolchain, download or cgo
    rust-analyzer             `cargo` and `rustc`, offline, with no build script or procedural macro
"""

import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from lsp_recorder.capture.inbox import is_secret_name
from lsp_recorder.model.base import Json, RecorderError
from lsp_recorder.model.dialect import Server
from lsp_recorder.servers.trust import Trust

# All that a known server gets of the user's environment, besides what its toolchain adds.
_PASSED_ON = (
    *("HOME", "USER", "LOGNAME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"),
    *("ASDF_DIR", "ASDF_DATA_DIR", "MISE_DATA_DIR", "PYENV_ROOT", "PYENV_VERSION", "VOLTA_HOME"),
)
_SEARCH_PATHS = ("PATH", "LD_LIBRARY_PATH")
_TOOL_SECONDS = 30


class NoAnswerError(RecorderError):
    def __init__(self, server: str, what: str) -> None:
        super().__init__(f"{server} {what}".lstrip())
        self.what = what  # for where the server is named already


class ServerError(NoAnswerError):
    """The server cannot start, or is gone. One refused request is a `RefusedError`."""


class RefusedError(NoAnswerError):
    """The server turned one request down, and may answer the next."""


@dataclass
class Launch:
    server: Server
    command: list[str]
    root: Path
    files: list[str]  # the checkout's regular files
    tools: Path  # a folder of ours beside the checkout
    trust: Trust
    options: Json = field(default_factory=dict)
    settings: Json = field(default_factory=dict)
    env: dict[str, str] = field(default_factory=dict)
    wants_diagnostics: bool = True

    @property
    def cwd(self) -> Path:
        """Never the checkout, for a known server: version managers pick a program by the folder."""
        return self.tools if self.server.is_confined else self.root

    def pass_on(self, *names: str) -> None:
        self.env |= {name: os.environ[name] for name in names if name in os.environ}

    def put_first_on_path(self, folder: Path) -> None:
        self.env["PATH"] = os.pathsep.join(filter(None, [str(folder), self.env.get("PATH")]))

    def ask_tool(self, program: Path | None, *arguments: str) -> str | None:
        """What a trusted program prints, outside the checkout. None if it is missing or fails."""
        if program is None:
            return None
        try:
            done = subprocess.run(
                [program, *arguments],
                cwd=self.tools,
                env=self.env,
                input=b"",
                capture_output=True,
                timeout=_TOOL_SECONDS,
                check=True,
            )
        except (OSError, subprocess.SubprocessError):
            return None
        return os.fsdecode(done.stdout).strip()


def bare_environment(server: Server, trust: Trust, tools: Path) -> dict[str, str]:
    """It has no secret, and no search path that leads into the repository's files."""
    if server.is_confined:
        names = [name for name in _PASSED_ON if name in os.environ]
    else:  # we cannot know what the user's own server needs
        names = [name for name in os.environ if not is_secret_name(name.upper())]
    env = {name: os.environ[name] for name in names if name not in _SEARCH_PATHS}

    for name in _SEARCH_PATHS:
        if folders := trust.folders(name):
            env[name] = os.pathsep.join(folders)

    # Messages are read in English, and whatever the server leaves behind goes with our folder.
    return env | {"LANG": "C.UTF-8", "TMPDIR": str(tools)}
