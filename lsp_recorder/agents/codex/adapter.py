"""Codex. It has no LSP tool, so it asks our MCP server, or the cclsp bridge if there is one."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import ClassVar

from lsp_recorder.agents import hook_settings
from lsp_recorder.agents.codex.config import Config
from lsp_recorder.agents.codex.payloads import path_in
from lsp_recorder.agents.codex.transcript import Rollout, item_of
from lsp_recorder.agents.dialogue import decision
from lsp_recorder.agents.hook_events import HookAdapter, exited
from lsp_recorder.agents.hook_settings import Hooks
from lsp_recorder.agents.printed_places import places_in
from lsp_recorder.agents.settings_files import (
    AgentFile,
    JsonFile,
)
from lsp_recorder.agents.setup import Problem, Setup
from lsp_recorder.agents.transcript import (
    Saved,
    Transcript,
    rows_of,
    stamp_of,
    time_of,
)
from lsp_recorder.capture import layout
from lsp_recorder.capture.spelling import real_path
from lsp_recorder.model.base import Json, mapping, stable_id
from lsp_recorder.model.events import Call, CallEnded, Event
from lsp_recorder.model.steps import Action

_EVENTS = tuple(event for event in hook_settings.EVENTS if event != "PostToolUseFailure")
_LOOKUPS = {
    "find_definition": "definition",
    "find_references": "references",
    "find_implementation": "implementation",
    "find_workspace_symbols": "symbol",
    "get_hover": "hover",
    "get_incoming_calls": "incomingCalls",
    "get_outgoing_calls": "outgoingCalls",
    "prepare_call_hierarchy": "prepareCallHierarchy",
}
# What these match runs outside the sandbox, so `task check`, which runs commands, is not here.
_RULES = (
    ["git", ["add", "commit"]],
    ["lsp-recorder", "annotate"],
    ["lsp-recorder", "task", ["checkpoint", "block"]],
)
_ANSWERS = re.compile(r"(?s)\s*<send_user_message_question_reply>(.*)</\w+>\s*")
_TRUST = "start `codex` in a folder that you trust, and accept ours under 'Hooks need review'"


class Codex(HookAdapter):
    name = program = "codex"
    title = "Codex"
    install = "npm install -g @openai/codex"
    tested = ("0.177",)
    commit_sign = r"@openai\.com>|\bcodex\b"
    session_variable = "CODEX_SESSION_ID"
    actions: ClassVar[dict[str, Action]] = {
        "Bash": "shell",
        "apply_patch": "edit",
        **dict.fromkeys(("spawn_agent", "collaborationspawn_agent"), "agent"),
    }

    def has_lsp_tool(self) -> bool:
        return False

    def files(self, setup: Setup) -> list[AgentFile]:
        return [
            JsonFile(f"{_folder(setup)}/hooks.json", [Hooks(setup, self, _EVENTS)]),
            Config(f"{_folder(setup)}/config.toml"),
        ]

    def advice(self, setup: Setup) -> list[str]:
        return [
            "Codex's sandbox keeps .git read-only. To let it commit and state its reasons, "
            "add these to ~/.codex/rules/default.rules:",
            *(f'  prefix_rule(pattern={json.dumps(rule)}, decision="allow")' for rule in _RULES),
        ]

    def obstacle(self, setup: Setup) -> Problem | None:
        trusted = layout.read_text(str(_home() / "config.toml"))
        if f"{setup.path(_folder(setup))}/hooks.json:post_tool_use" not in trusted:
            return Problem("Codex skips hooks until you trust them", _TRUST, "agent hooks")
        return None

    def events(self, payload: Json, time: float) -> Iterator[Event]:
        """The answers to a question that did not block come as a prompt, in JSON."""
        wrapped = _ANSWERS.fullmatch(str(payload.get("prompt")))
        answers = list(map(mapping, json.loads(wrapped[1]))) if wrapped else []
        if answers:
            payload = payload | {"prompt": ", ".join(str(each["answer"]) for each in answers)}
        yield from super().events(payload, time)

        session = payload["session_id"]
        for number, each in enumerate(answers):
            stamp = {"id": stable_id(session, time, number), "session": session, "time": time}
            yield decision(each, [str(each["answer"])], stamp)

    def call(self, session: str, payload: Json) -> Call:
        call, arguments = super().call(session, payload), mapping(payload.get("tool_input"))
        if call.tool == "apply_patch":
            named = re.findall(
                r"(?m)^\*\*\* (?:\w+ File|Move to): (.+)", arguments.get("command", "")
            )
            call.targets = [real_path(os.path.join(call.cwd, name)) for name in named]
        elif op := _LOOKUPS.get(call.tool.removeprefix("mcp__cclsp__")):
            call.action, call.op = "lookup", op
            call.pattern = arguments.get("symbol_name") or arguments.get("query")
            call.position = (
                (arguments["line"], arguments["character"]) if "line" in arguments else None
            )
        return call

    def finish(self, ended: CallEnded, payload: Json) -> None:
        response = payload.get("tool_response")
        ended.output = _output_in(response)
        if ended.call.action == "shell":
            # The hook has the output only. The status is in the transcript.
            path = payload.get("transcript_path") or ""
            statuses = _exit_statuses(path, os.path.getsize(path)) if os.path.isfile(path) else {}
            exited(ended, statuses.get(ended.call.id, payload.get("exit_code")))
        elif mapping(response).get("isError") or (
            ended.call.op and ended.output.startswith("Error")
        ):
            ended.outcome, ended.failure = "failed", "other"
        elif ended.call.op:
            ended.shown = places_in(ended.output, ended.call)

    def transcript(self, session: str) -> Transcript:
        return Rollout(session)

    def child_transcript(self, transcript: str, child: str) -> str | None:
        name = f"*{layout.file_name(child)}.jsonl*"
        folder = Path(transcript).parent
        is_archived = folder.name == "archived_sessions"
        found = folder.glob(name) if is_archived else folder.parents[2].glob(f"*/*/*/{name}")
        return next(map(str, found), None)

    def saved_transcripts(self) -> Iterable[Path]:
        found = [*_home().glob("sessions/**/*.jsonl*"), *_home().glob("archived_sessions/*.jsonl*")]
        packed = (path for path in found if path.suffix == ".zst")
        plain = [path for path in found if path.suffix == ".jsonl"]
        return [*plain, *(path for path in packed if not path.with_suffix("").exists())]

    def saved_as(self, path: Path, head: list[Json]) -> Saved | None:
        first = head[0]["payload"]
        if "subagent" in mapping(first.get("source")):
            return None
        commit = mapping(first.get("git")).get("commit_hash")
        began = time_of(head[0])
        return Saved(str(first["id"]), path, stamp_of(path), path_in(first["cwd"]), began, commit)

    def children(self, transcript: Path) -> Iterable[str]:
        for row in rows_of(transcript, b"agent_thread_id"):
            if child := (item_of(row) or mapping(row.get("payload"))).get("agent_thread_id"):
                yield child


def _output_in(response: object) -> str:
    if isinstance(response, str):
        return response
    return "\n".join(part.get("text", "") for part in mapping(response).get("content") or ())


def _folder(setup: Setup) -> str:
    return ".codex" if setup.repo else str(_home())


def _home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


@lru_cache(maxsize=4)
def _exit_statuses(path: str, size: int) -> dict[str, int]:
    items = map(item_of, rows_of(Path(path), b"exit_code"))
    return {
        item["id"]: item["exit_code"] for item in items if isinstance(item.get("exit_code"), int)
    }
