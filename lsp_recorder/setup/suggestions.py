"""Settings that would make the record better, from what recent sessions did."""

import shlex
from collections import Counter
from dataclasses import dataclass

import tomlkit

from lsp_recorder.model.settings import Settings
from lsp_recorder.model.steps import HOOK_CHECK
from lsp_recorder.record.query.listing import SessionRow

_OFTEN, _MOST = 3, 3


@dataclass
class UnknownCommand:
    command: str
    runs: int
    setting: str  # the line for the settings file


def unknown_commands(recent: list[SessionRow], settings: Settings) -> list[UnknownCommand]:
    """Those that keep coming up, and that could be the tests."""
    known = [command for commands in settings.checks.values() for command in commands]
    counts = Counter(command for row in recent for command in row.unknown_commands)
    del counts[HOOK_CHECK.format("commit")]

    found = []
    for command, runs in counts.most_common():
        if runs >= _OFTEN and not any(_begins_with(command, each) for each in known):
            commands = [*settings.checks.get("test", []), command]
            found.append(UnknownCommand(command, runs, tomlkit.dumps({"test": commands}).strip()))
    return found[:_MOST]


def _begins_with(command: str, known: str) -> bool:
    words = [word.removeprefix("./") for word in shlex.split(known)]
    return [word.removeprefix("./") for word in command.split()][: len(words)] == words
