"""Prepares a checkout for its server, by the toolchain of the server's language."""

from collections.abc import Callable
from copy import deepcopy
from pathlib import Path

from lsp_recorder.servers.launch import Launch, bare_environment
from lsp_recorder.servers.table import Choice
from lsp_recorder.servers.toolchains import go, node, python, rust
from lsp_recorder.servers.trust import Trust

_TOOLCHAINS: dict[str, Callable[[Launch], None]] = {
    ".py": python.prepare,
    ".ts": node.prepare,
    ".js": node.prepare,
    ".go": go.prepare,
    ".rs": rust.prepare,
}


def launch_for(choice: Choice, root: Path, files: list[str], trust: Trust) -> Launch:
    """`root` holds a commit's files, and may be changed. A folder is made beside it."""
    server = choice.server
    tools = root.with_name(f"{root.name}.tools")
    tools.mkdir()

    command = [str(choice.program), *server.command[1:]]
    launch = Launch(server, command, root, list(files), tools, trust)
    launch.options = deepcopy(server.options)
    launch.env = bare_environment(server, trust, tools)

    for extension, prepare in _TOOLCHAINS.items():
        if extension in server.extensions:
            prepare(launch)
            break
    return launch
