"""Codex. It has no LSP tool, so it asks our MCP server, or the cclsp bridge if there is one."""

import json
import os
import re
import shutil
import tomllib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from lsp_recorder.agents import hook_settings
from lsp_recorder.agents.adapter import (
    Problem,
    Setup,
    Transcript,
    is_our_entry,
    mapping,
    rows_of,
    seconds,
)
from lsp_recorder.agents.codex_saved import item_of, saved_events, text_of, usage_tokens
from lsp_recorder.agents.hook_events import HookAdapter, exited
from lsp_recorder.agents.printed_places import places_in
from lsp_recorder.agents.saved import Past, Saved, stamp_of
from lsp_recorder.agents.user_files import read_json, write_json
from lsp_recorder.capture import layout
from lsp_recorder.capture.spelling import real_path
from lsp_recorder.model.base import Json, RecorderError, stable_id
from lsp_recorder.model.events import Call, CallEnded, Event
from lsp_recorder.model.mcp_tools import SERVER
from lsp_recorder.model.steps import Action, Message, Tokens, Usage

if TYPE_CHECKING:
    from tomlkit import TOMLDocument

_HOOKS, _CONFIG = ".codex/hooks.json", ".codex/config.toml"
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
_TRUST = "start `codex` here, trust the folder, and accept ours under 'Hooks need review'"


class Codex(HookAdapter):
    name = program = "codex"
    title = "Codex"
    install = "npm install -g @openai/codex"
    tested = ("0.177",)
    session_variable = "CODEX_SESSION_ID"
    actions: ClassVar[dict[str, Action]] = {
        "Bash": "shell",
        "apply_patch": "edit",
        **dict.fromkeys(("spawn_agent", "collaborationspawn_agent"), "agent"),
    }

    def has_lsp_tool(self) -> bool:
        return False

    def connect(self, setup: Setup) -> list[str]:
        hooks, config = setup.untracked(_HOOKS), setup.untracked(_CONFIG)
        document = _document(config)
        with setup.files.json(hooks) as settings:
            hook_settings.add_hooks(settings, hook_settings.hook_table(setup, self, _EVENTS))

        servers = {SERVER: setup.mcp_server | {"startup_timeout_sec": 30}}
        if shutil.which("cclsp"):
            servers["cclsp"] = _bridge(setup)
        for name, entry in servers.items():
            entry["default_tools_approval_mode"] = "approve"
            document.setdefault("mcp_servers", {})[name] = entry
        setup.files.write(config, document.as_string())
        return [
            "Codex's sandbox keeps .git read-only. To let it commit and state its reasons, "
            "add these to ~/.codex/rules/default.rules:",
            *(f'  prefix_rule(pattern={json.dumps(rule)}, decision="allow")' for rule in _RULES),
        ]

    def disconnect(self, setup: Setup) -> list[str]:
        setup.files.restore_json(setup.repo.root / _HOOKS, hook_settings.remove_hooks)
        config = setup.repo.root / _CONFIG
        document = _document(config)
        servers = mapping(document.get("mcp_servers"))
        ours = [name for name in (SERVER, "cclsp") if is_our_entry(servers.get(name))]
        if not ours:
            return []

        before = tomllib.loads((setup.files.original(config) or "").removeprefix("\ufeff"))
        for name in ours:
            del servers[name]
            if name in mapping(before.get("mcp_servers")):
                servers[name] = before["mcp_servers"][name]
        if {"mcp_servers": {}, **document.unwrap()} == {"mcp_servers": {}, **before}:
            setup.files.restore(config)
        else:
            config.write_text(document.as_string(), "utf-8")
        return []

    def problems(self, setup: Setup) -> list[Problem]:
        hooks = setup.repo.root / _HOOKS
        if not hook_settings.has_hooks(
            read_json(hooks), hook_settings.hook_table(setup, self, _EVENTS)
        ):
            return [Problem(f"{_HOOKS} lacks our hooks", link="agent hooks")]
        if f"{hooks}:post_tool_use" not in layout.read_text(str(_home() / "config.toml")):
            return [Problem("Codex skips hooks until you trust them", _TRUST, "agent hooks")]
        if SERVER not in mapping(_document(setup.repo.root / _CONFIG).get("mcp_servers")):
            return [Problem(f"{_CONFIG} lacks our MCP server")]
        return []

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
        return _Rollout(session)

    def child_transcript(self, transcript: str, child: str) -> str | None:
        name = f"*{layout.file_name(child)}.jsonl"
        folder = Path(transcript).parent
        is_archived = folder.name == "archived_sessions"
        found = folder.glob(name) if is_archived else folder.parents[2].glob(f"*/*/*/{name}")
        return next(map(str, found), None)

    def saved_transcripts(self) -> Iterable[Path]:
        return [*_home().glob("sessions/*/*/*/*.jsonl"), *_home().glob("archived_sessions/*.jsonl")]

    def saved_as(self, path: Path, head: list[Json]) -> Saved | None:
        first = head[0]["payload"]
        if "subagent" in mapping(first.get("source")):
            return None
        commit = mapping(first.get("git")).get("commit_hash")
        began = seconds(head[0].get("timestamp")) or 0
        return Saved(str(first["id"]), path, stamp_of(path), str(first["cwd"]), began, commit)

    def children(self, transcript: Path) -> Iterable[str]:
        for row in rows_of(transcript, b"agent_thread_id"):
            if child := (item_of(row) or mapping(row.get("payload"))).get("agent_thread_id"):
                yield child

    def saved_events(self, rows: Iterable[Json]) -> Iterator[Past]:
        return saved_events(rows)


def _bridge(setup: Setup) -> Json:
    """Writes cclsp's own settings, and gives Codex's entry for it."""
    servers = []
    for server in setup.servers:
        extensions = [extension[1:] for extension in server.extensions]
        servers.append({"extensions": extensions, "command": setup.proxied(server), "rootDir": "."})
    write_json(setup.folder / "cclsp.json", {"servers": servers})
    return {"command": "cclsp", "env": {"CCLSP_CONFIG_PATH": str(setup.folder / "cclsp.json")}}


def _output_in(response: object) -> str:
    if isinstance(response, str):
        return response
    return "\n".join(part.get("text", "") for part in mapping(response).get("content") or ())


def _home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def _document(path: Path) -> "TOMLDocument":
    import tomlkit  # not at the top, where each commit would wait for it

    try:
        return tomlkit.parse(path.read_text("utf-8-sig") if path.exists() else "")
    except ValueError as error:
        raise RecorderError(
            f"{path} is not valid TOML: {error}. Correct it and try again."
        ) from None


@lru_cache(maxsize=4)
def _exit_statuses(path: str, size: int) -> dict[str, int]:
    items = map(item_of, rows_of(Path(path), b"exit_code"))
    return {
        item["id"]: item["exit_code"] for item in items if isinstance(item.get("exit_code"), int)
    }


class _Rollout(Transcript):
    def read(self, row: Json) -> Iterator[Event]:
        payload, time = mapping(row.get("payload")), seconds(row.get("timestamp")) or 0
        if row.get("type") == "token_usage_record":
            tokens = Tokens(**usage_tokens(payload["usage"]))
            yield Usage(
                id=stable_id(payload["response_id"]),
                session=self.session,
                time=time,
                model=payload.get("model"),
                tokens=tokens,
            )
        elif (item := item_of(row)).get("type") == "AgentMessage":
            yield Message(
                id=stable_id(item["id"]),
                session=self.session,
                time=time,
                role="assistant",
                text=text_of(item),
            )
