"""GitHub Copilot CLI. Hooks named as Claude Code names them get payloads of the common shape."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import ClassVar

from lsp_recorder.agents import hook_settings
from lsp_recorder.agents.copilot.transcript import Events, is_typed
from lsp_recorder.agents.hook_events import HookAdapter, exited
from lsp_recorder.agents.printed_places import places_in
from lsp_recorder.agents.settings_files import (
    AgentFile,
    JsonFile,
    LanguageServers,
    McpServer,
    OwnFile,
)
from lsp_recorder.agents.setup import Setup
from lsp_recorder.agents.transcript import Saved, Transcript, rows_with, stamp_of, time_of
from lsp_recorder.capture import layout
from lsp_recorder.model.base import Json, json_line, mapping
from lsp_recorder.model.events import CallEnded, Event, Identified
from lsp_recorder.model.steps import Action

_SHORTEST_EXPANSION = 100  # a short prompt can stand inside an earlier one by chance


class Copilot(HookAdapter):
    name = program = "copilot"
    title = "Copilot CLI"
    install = "npm install -g @github/copilot"
    tested = ("1.0",)
    takes_flat_answers = True
    commit_sign = "copilot"
    session_variable = "COPILOT_AGENT_SESSION_ID"
    # Hooks use the first names, and the transcript the second.
    actions: ClassVar[dict[str, Action]] = {
        **dict.fromkeys(("Read", "view"), "read"),
        **dict.fromkeys(("Grep", "grep", "rg"), "search"),
        **dict.fromkeys(("Bash", "bash"), "shell"),
        **dict.fromkeys(("LSP", "lsp"), "lookup"),
        **dict.fromkeys(("Skill", "skill"), "skill"),
        **dict.fromkeys(("Agent", "Task", "task"), "agent"),
        **dict.fromkeys(("Edit", "Write", "edit", "create", "apply_patch"), "edit"),
    }

    def files(self, setup: Setup) -> list[AgentFile]:
        hooks = json_line(self._hooks(setup)).decode()
        servers = LanguageServers(_servers(setup), "fileExtensions", table="lspServers")
        mcp_server = McpServer(setup.mcp_server | {"tools": ["*"]}, self.uses_mcp(setup))
        folder, suffix = (".github", "") if setup.repo else (_home(), "-config")
        return [
            OwnFile(f"{folder}/hooks/lsp-recorder.json", hooks, link="agent hooks"),
            JsonFile(f"{folder}/lsp{suffix}.json", [servers]),
            JsonFile(f"{folder}/mcp{suffix}.json", [mcp_server]),
        ]

    def advice(self, setup: Setup) -> list[str]:
        if setup.repo is None:
            return []
        return [
            "Copilot CLI runs hooks only in a folder that you trust. Start it at the "
            "repository's root and accept, or pass --trust-folder."
        ]

    def _hooks(self, setup: Setup) -> Json:
        record = hook_settings.hook_command(setup, self.name)
        commands = {event: [record] for event in hook_settings.EVENTS if event != "SubagentStart"}
        commands["sessionStart"] = hook_settings.hint_command(setup, self)
        entries = {
            e: [{"type": "command", "bash": c, "timeoutSec": 60} for c in each]
            for e, each in commands.items()
            if each
        }
        return {"version": 1, "hooks": entries}

    def events(self, payload: Json, time: float) -> Iterator[Event]:
        payload = {**payload, "session_id": payload.get("parent_agent_id") or payload["session_id"]}
        yield from super().events(payload, time)
        yield Identified(payload["session_id"], transcript=str(_transcript(payload["session_id"])))

    def as_submitted(self, payload: Json) -> str:
        """The hook gets what a mode, skill or command expands to. The transcript has both."""
        prompt = super().as_submitted(payload).removeprefix("[[PLAN]] ")
        rows = rows_with(str(_transcript(payload["session_id"])), b'"user.message"')
        for message in (mapping(row.get("data")) for row in reversed(rows)):
            is_expansion = len(prompt) > _SHORTEST_EXPANSION and prompt in str(
                message.get("transformedContent")
            )
            if is_expansion or message.get("content") == prompt:
                return str(message.get("content")) if is_typed(message) else ""
        return prompt

    def keep_going(self, text: str) -> str:
        """It comes back as a prompt, and the tag tells it from the user's."""
        return super().keep_going(f"<hook_context>{text}</hook_context>")

    def finish(self, ended: CallEnded, payload: Json) -> None:
        call = ended.call
        ended.output = mapping(payload.get("tool_result")).get("text_result_for_llm") or ""
        if ended.outcome == "failed":
            return
        if call.action == "shell":
            status = re.search(r"\n?<[^<>\n]*exit code (\d{1,3})>\s*\Z", ended.output[-200:])
            exited(ended, int(status[1]) if status else None)
        elif call.action == "read":
            first = (mapping(payload.get("tool_input")).get("view_range") or [1])[0]
            ended.lines = [(first, first + ended.output.rstrip("\n").count("\n"))]
        elif call.op:
            ended.shown = places_in(ended.output, call)

    def transcript(self, session: str) -> Transcript:
        return Events(session)

    def saved_transcripts(self) -> Iterable[Path]:
        return _saved_folder().glob("*/events.jsonl")

    def saved_as(self, path: Path, head: list[Json]) -> Saved | None:
        cwd = str(head[0]["data"]["context"]["cwd"])
        began = time_of(head[0])
        return Saved(path.parent.name, path, stamp_of(path), cwd, began)


def _home() -> Path:
    return Path(os.environ.get("COPILOT_HOME") or Path.home() / ".copilot")


def _saved_folder() -> Path:
    return _home() / "session-state"


def _transcript(session: str) -> Path:
    return _saved_folder() / layout.file_name(session) / "events.jsonl"


def _servers(setup: Setup) -> Json:
    return {
        f"lsp-recorder-{server.name}": {
            "command": str(setup.launcher),
            "args": setup.proxied(server)[1:],
            "fileExtensions": server.extensions,
        }
        for server in setup.servers
    }
