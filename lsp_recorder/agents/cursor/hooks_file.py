"""Our hooks in Cursor's `hooks.json`. One event that it does not know voids the whole file."""

from lsp_recorder.agents.adapter import Adapter
from lsp_recorder.agents.hook_settings import hint_command, hook_command, is_our_command
from lsp_recorder.agents.settings_files import Entries
from lsp_recorder.agents.setup import Problem, Setup
from lsp_recorder.capture.agent_habits import CURSOR_EVENTS
from lsp_recorder.model.base import Json, mapping


class CursorHooks(Entries):
    def __init__(self, setup: Setup, agent: Adapter) -> None:
        self._recording = {"command": hook_command(setup, agent.name)}
        self._hints = [{"command": command} for command in hint_command(setup, agent)]

    def add(self, settings: Json) -> None:
        settings.setdefault("version", 1)
        hooks = settings.setdefault("hooks", {})
        for event in CURSOR_EVENTS:
            hooks.setdefault(event, []).append(self._recording)
        hooks["sessionStart"] += self._hints

    def remove(self, settings: Json) -> None:
        hooks = mapping(settings.get("hooks"))
        for event, entries in list(hooks.items()):
            if entries and isinstance(entries, list):
                hooks[event] = [e for e in entries if not is_our_command(mapping(e).get("command"))]
                if not hooks[event]:
                    del hooks[event]

    def problems(self, file: str, settings: Json, setup: Setup) -> list[Problem]:
        hooks = mapping(settings.get("hooks"))
        if all(self._recording in (hooks.get(event) or ()) for event in CURSOR_EVENTS):
            return []
        return [Problem(f"{file} lacks our hooks", setup.command, "agent hooks")]
