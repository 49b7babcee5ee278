"""Cursor. Its hooks tell what was run and changed, but little of what the model was shown."""

import json
import math
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import ClassVar

from lsp_recorder.agents.cursor import transcript
from lsp_recorder.agents.cursor.hooks_file import CursorHooks
from lsp_recorder.agents.hook_events import HookAdapter, exited
from lsp_recorder.agents.settings_files import AgentFile, JsonFile, McpServer
from lsp_recorder.agents.setup import Setup
from lsp_recorder.agents.transcript import Past, Saved, closing_words_only, rows_of, stamp_of
from lsp_recorder.capture import layout
from lsp_recorder.capture.agent_habits import CURSOR, CURSOR_EVENTS
from lsp_recorder.model.base import Json, mapping, parse_line, stable_id
from lsp_recorder.model.events import CallEnded, Event
from lsp_recorder.model.mcp_tools import OPS, SERVER
from lsp_recorder.model.steps import Action, Gap, Statement

_NOT_TOLD = "Cursor does not tell which lines its searches and reads showed"
_FAILED = re.compile(r"Command failed with exit code (\d{1,3})")


class Cursor(HookAdapter):
    name = CURSOR
    title = "Cursor"
    program = "cursor-agent"
    install = ""  # the editor need not be on PATH
    commit_sign = "cursoragent"
    time_step = math.inf  # a call has the time of its prompt
    session_variable = "CURSOR_CONVERSATION_ID"
    event_names: ClassVar[dict[str, str]] = {ours: its for its, ours in CURSOR_EVENTS.items()}
    # Hooks call every edit Write. The transcript has the model's own names.
    actions: ClassVar[dict[str, Action]] = {
        "Shell": "shell",
        "Grep": "search",
        "Task": "agent",
        **dict.fromkeys(("Read", "ReadFile"), "read"),
        **dict.fromkeys(("Write", "StrReplace", "ApplyPatch", "Delete"), "edit"),
    }

    def is_installed(self) -> bool:
        return any(map(shutil.which, (self.program, "cursor"))) or _home().is_dir()

    def has_lsp_tool(self) -> bool:
        return False

    def files(self, setup: Setup) -> list[AgentFile]:
        folder = ".cursor" if setup.repo else _home()
        server = setup.mcp_server | {"args": ["mcp", "${workspaceFolder}"]}
        return [
            JsonFile(f"{folder}/hooks.json", [CursorHooks(setup, self)], stamp="version"),
            JsonFile(f"{folder}/mcp.json", [McpServer(server)]),
        ]

    def answer(self, event: str, **fields: str) -> str:
        if reason := fields.get("permissionDecisionReason"):
            return json.dumps(
                {"permission": "deny", "user_message": reason, "agent_message": reason}
            )
        return json.dumps({"additional_context": fields.get("additionalContext", "")})

    def keep_going(self, text: str) -> str:
        """It comes back as a prompt, and the tag tells it from the user's."""
        return json.dumps({"followup_message": f"<hook_context>{text}</hook_context>"})

    def events(self, payload: Json, time: float) -> Iterator[Event]:
        payload = _in_common_shape(payload)
        session = payload["session_id"]
        turn = payload.get("generation_id") or time
        for event in super().events(payload, time):
            yield event
            if isinstance(event, CallEnded) and _hides_reading(event):
                name = stable_id(session, turn, "reading")
                yield Gap(id=name, session=session, time=time, reason=_NOT_TOLD, hides="reading")

        if payload["hook_event_name"] == "afterAgentResponse":  # `stop` has no words
            name = stable_id(session, turn, "closing")
            yield Statement(
                id=name, session=session, time=time, topic="closing", text=payload["text"]
            )

    def finish(self, ended: CallEnded, payload: Json) -> None:
        result = mapping(payload.get("tool_response"))
        if ended.call.action == "read":
            ended.length = result.get("content_length")
        elif ended.call.action != "shell":
            return
        elif ended.outcome == "ok":
            ended.output, ended.background = result.get("output") or "", "pid" in result
            exited(ended, result.get("exitCode"))
        elif payload.get("failure_type") == "error" and not payload.get("is_interrupt"):
            silent = _FAILED.fullmatch(payload["error"])  # otherwise the status is not told
            ended.output, ended.failure = "" if silent else payload["error"], "exit_nonzero"
            ended.exit_code = int(silent[1]) if silent else None

    def saved_transcripts(self) -> Iterable[Path]:
        return _transcripts("*")

    def saved_session(self, session: str, transcript: str | None) -> Saved | None:
        paths = _transcripts(layout.file_name(session))
        return next((Saved(session, path, stamp="") for path in paths), None)

    def saved_as(self, path: Path, head: list[Json]) -> Saved | None:
        """Its folder's name cannot be turned back into a path, so its edits must tell the place."""
        began = next(filter(None, map(transcript.time_in, head)), None)
        if began is None:
            raise ValueError("it has no times")
        return Saved(path.stem, path, stamp_of(path), "", began)

    def may_be_from(self, transcript: Path, checkout: Path) -> bool:
        return re.sub(r"[^A-Za-z0-9]+", "-", str(checkout)).strip("-") in transcript.parts

    def past(self, saved: Saved) -> Iterator[Past]:
        return closing_words_only(transcript.as_hooks(rows_of(saved.path)))


def _in_common_shape(payload: Json) -> Json:
    shaped = {"session_id": payload.get("conversation_id"), **payload}
    if "tool_name" not in payload:
        return shaped

    tool, arguments = payload["tool_name"], payload.get("tool_input")
    if tool.startswith("MCP:"):  # the server is not named
        name = tool.removeprefix("MCP:")
        shaped["tool_name"] = f"mcp__{SERVER}__{name}" if name in OPS else f"mcp__{name}"
    elif folder := mapping(arguments).get("cwd") or mapping(arguments).get("working_directory"):
        shaped["tool_input"] = mapping(arguments) | {"workdir": folder}
    if isinstance(output := payload.get("tool_output"), str):
        shaped["tool_response"] = parse_line(output.encode(errors="replace")) or output
    return shaped | {"error": payload.get("error_message"), "duration_ms": payload.get("duration")}


def _hides_reading(ended: CallEnded) -> bool:
    is_untold = ended.call.action == "read" and ended.length is None
    return ended.outcome == "ok" and (is_untold or ended.call.action == "search")


def _home() -> Path:
    return Path.home() / ".cursor"


def _transcripts(name: str) -> list[Path]:
    """The command line writes the first form, and the editor the second."""
    forms = (f"{name}.jsonl", f"{name}/{name}.jsonl")
    return [path for form in forms for path in _home().glob(f"projects/*/agent-transcripts/{form}")]
