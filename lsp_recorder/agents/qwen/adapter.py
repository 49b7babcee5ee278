"""Qwen Code."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import ClassVar

from lsp_recorder.agents.hook_events import HookAdapter, exited
from lsp_recorder.agents.hook_settings import Hooks
from lsp_recorder.agents.printed_places import places_in
from lsp_recorder.agents.qwen.transcript import Chat
from lsp_recorder.agents.settings_files import (
    AgentFile,
    JsonFile,
    LanguageServers,
    McpServer,
)
from lsp_recorder.agents.setup import Problem, Setup
from lsp_recorder.agents.transcript import (
    Transcript,
    is_filed_under,
)
from lsp_recorder.agents.user_files import read_json
from lsp_recorder.capture import layout
from lsp_recorder.model.base import Json, mapping
from lsp_recorder.model.events import CallEnded, Event
from lsp_recorder.model.steps import Action


class Qwen(HookAdapter):
    name = program = "qwen"
    title = "Qwen Code"
    install = "npm install -g @qwen-code/qwen-code"
    tested = ("0.24",)
    commit_sign = "qwen"
    session_variable = "QWEN_CODE_SESSION_ID"
    actions: ClassVar[dict[str, Action]] = {
        "read_file": "read",
        "grep_search": "search",
        "run_shell_command": "shell",
        "lsp": "lookup",
        "skill": "skill",
        **dict.fromkeys(("agent", "task"), "agent"),
        **dict.fromkeys(("edit", "write_file"), "edit"),
    }

    def files(self, setup: Setup) -> list[AgentFile]:
        entries = [Hooks(setup, self), McpServer(setup.mcp_server, self.uses_mcp(setup))]
        settings = JsonFile(_settings(setup), entries, stamp="$version")
        servers = LanguageServers(_servers(setup), "extensionToLanguage")
        return [settings, JsonFile(".lsp.json", [servers])] if setup.repo else [settings]

    def uses_mcp(self, setup: Setup) -> bool:
        """At its start, it takes servers only from a project's own file."""
        return setup.repo is None or super().uses_mcp(setup)

    def connect(self, setup: Setup) -> list[str]:
        told = super().connect(setup)
        # It merges servers that share a command, so each gets a script of its own.
        for server in setup.servers if setup.repo else ():
            script = (
                f'#!/bin/sh\n[ "$1" = --version ] || exec {shlex.join(setup.proxied(server))}\n'
            )
            layout.write_whole(str(setup.folder / server.name), script.encode())
            (setup.folder / server.name).chmod(0o700)
        return told

    def advice(self, setup: Setup) -> list[str]:
        if setup.repo is None:
            return []
        return [
            "Qwen Code uses language servers only when started as `qwen --experimental-lsp`.",
            "From 0.26 on, it runs hooks only after you trust this folder and approve them. "
            "Start it here, and accept both.",
        ]

    def obstacle(self, setup: Setup) -> Problem | None:
        name = _settings(setup)
        if read_json(setup.path(name)).get("disableAllHooks"):
            return Problem("disableAllHooks is set", f"remove it from {name}", "agent hooks")
        return None

    def events(self, payload: Json, time: float) -> Iterator[Event]:
        """It also reports each batch of tool results as a prompt, an empty one."""
        is_empty = payload["hook_event_name"] == "UserPromptSubmit" and not payload["prompt"]
        return iter(()) if is_empty else super().events(payload, time)

    def as_submitted(self, payload: Json) -> str:
        return payload.get("submitted_prompt") or super().as_submitted(payload)

    def finish(self, ended: CallEnded, payload: Json) -> None:
        call = ended.call
        text = str(
            payload.get("error") or mapping(payload.get("tool_response")).get("llmContent") or ""
        )
        ended.output = text
        if call.action == "shell":
            printed, _, rest = text.partition("\nOutput: ")[2].rpartition("\nError: ")
            ended.output = printed
            if status := re.search(r"(?m)^Exit Code: (\d{1,3})$", rest):
                exited(ended, int(status[1]))
            elif ended.outcome == "ok":
                exited(ended, None)
        elif call.action == "read":
            part = re.match(r"Showing lines (\d+)-(\d+) of", text)
            ended.lines = [(int(part[1]), int(part[2])) if part else (1, text.count("\n") + 1)]
        elif call.action == "search":
            ended.output = re.sub(r"(?m)^File: |^L(?=\d+: )", "", text)
        elif call.op:
            ended.shown = places_in(text, call)

    def transcript(self, session: str) -> Transcript:
        return Chat(session)

    def child_transcript(self, transcript: str, child: str) -> str:
        return str(_subagents(Path(transcript)) / f"agent-{layout.file_name(child)}.jsonl")

    def saved_transcripts(self) -> Iterable[Path]:
        folder = Path(os.environ.get("QWEN_RUNTIME_DIR") or _home()).expanduser()
        return folder.glob("projects/*/chats/**/*.jsonl")

    def may_be_from(self, transcript: Path, checkout: Path) -> bool:
        return is_filed_under(transcript.parents[1], checkout)

    def children(self, transcript: Path) -> Iterable[str]:
        files = _subagents(transcript).glob("agent-*.jsonl")
        return (file.stem.removeprefix("agent-") for file in files)


def _settings(setup: Setup) -> str:
    return f"{'.qwen' if setup.repo else _home()}/settings.json"


def _home() -> Path:
    return Path(os.environ.get("QWEN_HOME") or "~/.qwen").expanduser()


def _subagents(transcript: Path) -> Path:
    return transcript.parents[1] / "subagents" / transcript.stem


def _servers(setup: Setup) -> Json:
    return {
        next(iter(server.extensions.values())): {
            "command": str(setup.folder / server.name),
            "args": [],
            "extensionToLanguage": server.extensions,
        }
        for server in setup.servers
    }
