"""Qwen Code."""

import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import ClassVar

from lsp_recorder.agents import hook_settings
from lsp_recorder.agents.adapter import (
    Problem,
    Setup,
    Transcript,
    is_filed_under,
    is_our_entry,
    mapping,
    seconds,
)
from lsp_recorder.agents.hook_events import HookAdapter, exited
from lsp_recorder.agents.printed_places import places_in
from lsp_recorder.agents.saved import Past, prompted, returned, said
from lsp_recorder.agents.user_files import read_json
from lsp_recorder.capture import layout
from lsp_recorder.model.base import Json, stable_id
from lsp_recorder.model.events import CallEnded, Event
from lsp_recorder.model.steps import Action, Message, Tokens, Usage

_SETTINGS, _SERVERS = ".qwen/settings.json", ".lsp.json"


class Qwen(HookAdapter):
    name = program = "qwen"
    title = "Qwen Code"
    install = "npm install -g @qwen-code/qwen-code"
    tested = ("0.24",)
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

    def connect(self, setup: Setup) -> list[str]:
        hooks, servers = setup.untracked(_SETTINGS), setup.untracked(_SERVERS)
        with setup.files.json(hooks) as settings:
            hook_settings.add_hooks(settings, hook_settings.hook_table(setup, self))
            hook_settings.remove_mcp_server(settings)
            if self.uses_mcp(setup):
                hook_settings.add_mcp_server(settings, setup.mcp_server)
        # It merges servers that share a command, so each gets a script of its own.
        for server in setup.servers:
            script = (
                f'#!/bin/sh\n[ "$1" = --version ] || exec {shlex.join(setup.proxied(server))}\n'
            )
            layout.write_whole(str(setup.folder / server.name), script.encode())
            (setup.folder / server.name).chmod(0o700)
        with setup.files.json(servers) as settings:
            _remove_servers(settings)
            settings |= {
                name: entry for name, entry in _servers(setup).items() if name not in settings
            }
        return [
            "Qwen Code uses language servers only when started as `qwen --experimental-lsp`.",
            "From 0.26 on, it runs hooks only after you trust this folder and approve them. "
            "Start it here, and accept both.",
        ]

    def disconnect(self, setup: Setup) -> list[str]:
        def remove(settings: Json) -> None:
            hook_settings.remove_hooks(settings)
            hook_settings.remove_mcp_server(settings)
            if not any(value for key, value in settings.items() if key != "$version"):
                settings.pop("$version", None)  # it stamps any settings file that it reads

        setup.files.restore_json(setup.repo.root / _SERVERS, _remove_servers)
        setup.files.restore_json(setup.repo.root / _SETTINGS, remove)
        return []

    def problems(self, setup: Setup) -> list[Problem]:
        root = setup.repo.root
        if not hook_settings.has_hooks(
            read_json(root / _SETTINGS), hook_settings.hook_table(setup, self)
        ):
            return [Problem(f"{_SETTINGS} lacks our hooks", link="agent hooks")]
        if read_json(root / _SETTINGS).get("disableAllHooks"):
            return [Problem("disableAllHooks is set", f"remove it from {_SETTINGS}", "agent hooks")]
        return setup.server_problems(
            _SERVERS, read_json(root / _SERVERS), _servers(setup), "extensionToLanguage"
        )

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
        return _Chat(session)

    def child_transcript(self, transcript: str, child: str) -> str:
        return str(_subagents(Path(transcript)) / f"agent-{layout.file_name(child)}.jsonl")

    def saved_transcripts(self) -> Iterable[Path]:
        return Path.home().glob(".qwen/projects/*/chats/*.jsonl")

    def may_be_from(self, transcript: Path, checkout: Path) -> bool:
        return is_filed_under(transcript.parents[1], checkout)

    def children(self, transcript: Path) -> Iterable[str]:
        files = _subagents(transcript).glob("agent-*.jsonl")
        return (file.stem.removeprefix("agent-") for file in files)

    def saved_events(self, rows: Iterable[Json]) -> Iterator[Past]:
        asked: dict[str, Json] = {}
        command = None  # as it was typed, if the next prompt is what it expands to
        for row in rows:
            time, context = seconds(row.get("timestamp")) or 0, {"cwd": row.get("cwd")}
            details = mapping(row.get("systemPayload"))
            if row.get("subtype") == "slash_command" and details.get("sentToModel"):
                command = details.get("rawCommand")
            elif row.get("type") == "user" and row.get("provenance") in (None, "real_user"):
                if text := command or details.get("displayText") or _text_of(row):
                    yield time, context | prompted(text)
                command = None

            for part in mapping(row.get("message")).get("parts", ()):
                if call := part.get("functionCall"):
                    named = {"tool_name": call["name"], "tool_use_id": call["id"]}
                    asked[call["id"]] = context | named | {"tool_input": call["args"]}
                elif payload := _as_payload(row["type"], part, asked):
                    yield time, context | payload


def _as_payload(speaker: str, part: Json, asked: dict[str, Json]) -> Json | None:
    if speaker == "assistant" and part.get("text") and not part.get("thought"):
        return said(part["text"])

    answer = part.get("functionResponse")
    if not answer or answer["id"] not in asked:
        return None
    error, output = answer["response"].get("error"), answer["response"].get("output")
    return returned(error, **asked[answer["id"]], error=error, tool_response={"llmContent": output})


def _text_of(row: Json) -> str:
    parts = mapping(row.get("message")).get("parts", ())
    return "".join(part.get("text", "") for part in parts if not part.get("thought"))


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


def _remove_servers(settings: Json) -> None:
    for name in [name for name, server in settings.items() if is_our_entry(server)]:
        del settings[name]


class _Chat(Transcript):
    def read(self, row: Json) -> Iterator[Event]:
        if row.get("type") != "assistant":
            return
        stamp: Json = {"session": self.session, "time": seconds(row.get("timestamp")) or 0}
        if usage := mapping(row.get("usageMetadata")):
            cached = usage.get("cachedContentTokenCount")
            tokens = Tokens(
                input=usage["promptTokenCount"] - (cached or 0),
                output=usage["candidatesTokenCount"],
                cache_read=cached,
            )
            yield Usage(**stamp, id=stable_id(row["uuid"]), model=row.get("model"), tokens=tokens)
        if text := _text_of(row):
            yield Message(**stamp, id=stable_id(row["uuid"], "text"), role="assistant", text=text)
