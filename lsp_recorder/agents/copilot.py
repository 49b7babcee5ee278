"""GitHub Copilot CLI. Hooks named as Claude Code names them get payloads of the common shape."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import ClassVar

from lsp_recorder.agents import hook_settings
from lsp_recorder.agents.adapter import (
    Problem,
    Setup,
    Transcript,
    is_our_entry,
    mapping,
    rows_with,
    seconds,
)
from lsp_recorder.agents.hook_events import HookAdapter, exited
from lsp_recorder.agents.printed_places import places_in
from lsp_recorder.agents.saved import Past, Saved, prompted, returned, stamp_of
from lsp_recorder.agents.user_files import read_json
from lsp_recorder.capture import layout
from lsp_recorder.model.base import Json, json_line, stable_id
from lsp_recorder.model.events import CallEnded, Event, Identified
from lsp_recorder.model.steps import Action, Message, Statement, Tokens, Usage

_HOOKS, _SERVERS = ".github/hooks/lsp-recorder.json", ".github/lsp.json"
_MCP = ".github/mcp.json"
_SHORTEST_EXPANSION = 100  # a short prompt can stand inside an earlier one by chance


class Copilot(HookAdapter):
    name = program = "copilot"
    title = "Copilot CLI"
    install = "npm install -g @github/copilot"
    tested = ("1.0",)
    takes_flat_answers = True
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

    def connect(self, setup: Setup) -> list[str]:
        hooks, servers = setup.untracked(_HOOKS), setup.untracked(_SERVERS)
        setup.files.write(hooks, json_line(self._hooks(setup)).decode())
        with setup.files.json(servers) as settings:
            _remove_servers(settings)
            settings["lspServers"] = _servers(setup) | mapping(settings.get("lspServers"))
        if self.uses_mcp(setup):
            with setup.files.json(setup.untracked(_MCP)) as settings:
                hook_settings.add_mcp_server(settings, setup.mcp_server | {"tools": ["*"]})
        else:
            setup.files.restore_json(setup.repo.root / _MCP, hook_settings.remove_mcp_server)
        return [
            "Copilot CLI runs hooks only in a folder that you trust. Start it at the "
            "repository's root and accept, or pass --trust-folder."
        ]

    def disconnect(self, setup: Setup) -> list[str]:
        setup.files.restore_json(setup.repo.root / _SERVERS, _remove_servers)
        setup.files.restore_json(setup.repo.root / _MCP, hook_settings.remove_mcp_server)
        setup.files.restore(setup.repo.root / _HOOKS)
        return []

    def problems(self, setup: Setup) -> list[Problem]:
        if read_json(setup.repo.root / _HOOKS) != self._hooks(setup):
            return [Problem(f"{_HOOKS} is missing or out of date", link="agent hooks")]
        return setup.server_problems(
            _SERVERS,
            mapping(read_json(setup.repo.root / _SERVERS).get("lspServers")),
            _servers(setup),
            "fileExtensions",
        )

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
                return str(message.get("content")) if _is_typed(message) else ""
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
        return _Events(session)

    def saved_transcripts(self) -> Iterable[Path]:
        return _saved_folder().glob("*/events.jsonl")

    def saved_as(self, path: Path, head: list[Json]) -> Saved | None:
        cwd = str(head[0]["data"]["context"]["cwd"])
        began = seconds(head[0].get("timestamp")) or 0
        return Saved(path.parent.name, path, stamp_of(path), cwd, began)

    def saved_events(self, rows: Iterable[Json]) -> Iterator[Past]:
        asked = {}
        for row in rows:
            data, time = mapping(row.get("data")), seconds(row.get("timestamp")) or 0
            child = {"agent_id": row.get("agentId")}
            if row.get("type") == "user.message" and (row.get("agentId") or _is_typed(data)):
                yield time, child | prompted(data["content"])
            elif row.get("type") == "tool.execution_start":
                asked[data["toolCallId"]] = {
                    "tool_name": data["toolName"],
                    "tool_input": data["arguments"],
                }
            elif row.get("type") == "tool.execution_complete" and (
                call := asked.get(data["toolCallId"])
            ):
                result = {"text_result_for_llm": mapping(data.get("result")).get("content")}
                yield time, returned(not data["success"], tool_result=result, **call, **child)


def _is_typed(message: Json) -> bool:
    return message.get("source") in (None, "user") and not message.get("isAutopilotContinuation")


def _saved_folder() -> Path:
    return Path(os.environ.get("COPILOT_HOME") or Path.home() / ".copilot") / "session-state"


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


def _remove_servers(settings: Json) -> None:
    servers = mapping(settings.get("lspServers"))
    for name in [name for name, server in servers.items() if is_our_entry(server)]:
        del servers[name]


class _Events(Transcript):
    def read(self, row: Json) -> Iterator[Event]:
        data, session = mapping(row.get("data")), row.get("agentId") or self.session
        stamp: Json = {
            "id": stable_id(row.get("id")),
            "session": session,
            "time": seconds(row.get("timestamp")) or 0,
        }
        if row.get("type") == "session.usage_record":
            usage = data["usage"]
            cached, written = usage.get("cacheReadTokens"), usage.get("cacheWriteTokens")
            fresh = usage["inputTokens"] - (cached or 0) - (written or 0)
            yield Identified(session, usage.get("model"))
            yield Usage(
                **stamp,
                model=usage.get("model"),
                tokens=Tokens(
                    input=fresh,
                    output=usage["outputTokens"],
                    cache_read=cached,
                    cache_write=written,
                ),
            )
        elif row.get("type") == "assistant.message" and data.get("content"):
            yield Message(**stamp, role="assistant", text=data["content"])
            if not data.get("toolRequests") and session == self.session:  # its hook lacks these
                stamp["id"] = stable_id(stamp["id"])
                yield Statement(**stamp, topic="closing", text=data["content"])
