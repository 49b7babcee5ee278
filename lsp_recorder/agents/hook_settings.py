"""Our entries in the settings of an agent that lists its hooks and MCP servers as JSON."""

import re
import shlex
from collections.abc import Iterable
from typing import Any

from lsp_recorder.agents.adapter import Adapter, Setup, is_our_entry, mapping
from lsp_recorder.agents.hook_events import HookAdapter
from lsp_recorder.model.base import Json
from lsp_recorder.model.mcp_tools import SERVER

EVENTS = (
    *("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure"),
    *("SubagentStart", "SubagentStop", "Stop", "SessionEnd"),
)
_OURS = re.compile(r"(?s)set -- hook .*/lsp-recorder/launcher'?|echo .* # lsp-recorder")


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
    return [f"echo {shlex.quote(text)} # lsp-recorder"]


def hook_table(
    setup: Setup, agent: HookAdapter, events: Iterable[str] = EVENTS, **options: Any
) -> Json:
    """Where the agent has its own name for an event, the command tells the hot path ours."""
    table = {}
    for event in events:
        name = agent.event_names.get(event, event)
        words = [agent.name] if name == event else [agent.name, event]
        commands = [hook_command(setup, *words)]
        if event == "SessionStart":
            commands += hint_command(setup, agent)
        handlers = [{"type": "command", "command": each, **options} for each in commands]
        table[name] = [{"hooks": handlers}]
    return table


def add_hooks(settings: Json, table: Json) -> None:
    remove_hooks(settings)
    for event, groups in table.items():
        settings.setdefault("hooks", {}).setdefault(event, []).extend(groups)


def remove_hooks(settings: Json) -> None:
    hooks = mapping(settings.get("hooks"))
    for event, groups in list(hooks.items()):
        if groups and isinstance(groups, list):
            hooks[event] = [rest for group in groups for rest in _without_ours(group)]
            if not hooks[event]:
                del hooks[event]


def _without_ours(group: Any) -> list[Any]:
    """The user's own hooks may run lsp-recorder too, and may share a group with ours."""
    handlers = mapping(group).get("hooks")
    if not handlers or not isinstance(handlers, list):
        return [group]
    theirs = [h for h in handlers if not is_our_command(mapping(h).get("command"))]
    return [group | {"hooks": theirs}] if theirs else []


def has_hooks(settings: Json, table: Json) -> bool:
    """Those that record. The hint is not needed for that."""
    for event, [ours] in table.items():
        groups = mapping(settings.get("hooks")).get(event) or ()
        if not any(ours["hooks"][0] in (mapping(each).get("hooks") or ()) for each in groups):
            return False
    return True


def add_mcp_server(settings: Json, entry: Json) -> None:
    settings.setdefault("mcpServers", {})[SERVER] = entry


def remove_mcp_server(settings: Json) -> None:
    """One that the user added, by another command, stays."""
    servers = mapping(settings.get("mcpServers"))
    if is_our_entry(servers.get(SERVER)):
        del servers[SERVER]


def has_mcp_server(settings: Json) -> bool:
    return SERVER in mapping(settings.get("mcpServers"))
