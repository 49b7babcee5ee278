"""Our hooks, in the settings of an agent that lists them as Claude Code does."""

import re
import shlex
from collections.abc import Iterable
from typing import Any

from lsp_recorder.agents.adapter import Adapter
from lsp_recorder.agents.hook_events import HookAdapter
from lsp_recorder.agents.settings_files import Entries
from lsp_recorder.agents.setup import Problem, Setup
from lsp_recorder.model.base import Json, mapping

EVENTS = (
    *("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure"),
    *("SubagentStart", "SubagentStop", "Stop", "SessionEnd"),
)
_OURS = re.compile(r"(?s)set -- hook .*/lsp-recorder/launcher'?|.*echo .*(?: #|; :) lsp-recorder")


def hook_command(setup: Setup, *words: str) -> str:
    """With the store gone it still exits 0: some agents deny a tool whose hook is missing."""
    launcher = shlex.quote(str(setup.launcher))
    return f"set -- hook {' '.join(words)}; [ ! -r {launcher} ] || . {launcher}"


def is_our_command(command: object) -> bool:
    return bool(_OURS.fullmatch(str(command)))


def hint_command(setup: Setup, agent: Adapter) -> list[str]:
    hint = agent.hint(setup)
    if hint is None:
        return []
    text = agent.answer("SessionStart", additionalContext=hint)
    # Our mark is no comment, because Cursor appends the event to a command, as a here-document.
    command = f"echo {shlex.quote(text)}; : lsp-recorder"
    if setup.repo is None and agent.uses_mcp(setup):  # its tools need a repository
        command = f"! git rev-parse --git-dir >/dev/null 2>&1 || {command}"
    return [command]


class Hooks(Entries):
    def __init__(
        self, setup: Setup, agent: HookAdapter, events: Iterable[str] = EVENTS, **options: Any
    ) -> None:
        """Where the agent has its own name for an event, the command tells the hot path ours."""
        self.table: Json = {}
        for event in events:
            name = agent.event_names.get(event, event)
            words = [agent.name] if name == event else [agent.name, event]
            commands = [hook_command(setup, *words)]
            if event == "SessionStart":
                commands += hint_command(setup, agent)
            handlers = [{"type": "command", "command": each, **options} for each in commands]
            self.table[name] = [{"hooks": handlers}]

    def add(self, settings: Json) -> None:
        for event, groups in self.table.items():
            settings.setdefault("hooks", {}).setdefault(event, []).extend(groups)

    def remove(self, settings: Json) -> None:
        hooks = mapping(settings.get("hooks"))
        for event, groups in list(hooks.items()):
            if groups and isinstance(groups, list):
                hooks[event] = [rest for group in groups for rest in _without_ours(group)]
                if not hooks[event]:
                    del hooks[event]

    def problems(self, file: str, settings: Json, setup: Setup) -> list[Problem]:
        """With those that record. The hint is not needed for that."""
        for event, [ours] in self.table.items():
            groups = mapping(settings.get("hooks")).get(event) or ()
            if not any(ours["hooks"][0] in (mapping(each).get("hooks") or ()) for each in groups):
                return [Problem(f"{file} lacks our hooks", setup.command, "agent hooks")]
        return []


def _without_ours(group: Any) -> list[Any]:
    """The user's own hooks may run lsp-recorder too, and may share a group with ours."""
    handlers = mapping(group).get("hooks")
    if not handlers or not isinstance(handlers, list):
        return [group]
    theirs = [h for h in handlers if not is_our_command(mapping(h).get("command"))]
    return [group | {"hooks": theirs}] if theirs else []
