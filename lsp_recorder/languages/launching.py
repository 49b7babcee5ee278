"""Prepares a checkout for its server, by the server's language."""

from copy import deepcopy
from pathlib import Path

from lsp_recorder.languages.language import Language
from lsp_recorder.languages.registry import LANGUAGES
from lsp_recorder.servers.launch import Launch, bare_environment
from lsp_recorder.servers.table import Choice
from lsp_recorder.servers.trust import Trust


def language_served(choice: Choice) -> Language:
    served = (each for each in LANGUAGES if choice.server.extensions.keys() & each.suffixes)
    return next(served, Language())


def launch_for(choice: Choice, root: Path, files: list[str], trust: Trust) -> Launch:
    """`root` holds a commit's files, and may be changed. A folder is made beside it."""
    launch = bare_launch(choice, root, files, trust)
    language_served(choice).prepare(launch)
    return launch


def bare_launch(choice: Choice, root: Path, files: list[str], trust: Trust) -> Launch:
    server = choice.server
    tools = root.with_name(f"{root.name}.tools")
    tools.mkdir()

    command = [str(choice.program), *server.command[1:]]
    launch = Launch(server, command, root, list(files), tools, trust)
    launch.options = deepcopy(server.options)
    launch.env = bare_environment(server, trust, tools)
    return launch
