"""Gemini CLI. Its hooks have other names and no call ids, and results are told only in prose."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import ClassVar

from lsp_recorder.agents import hook_settings
from lsp_recorder.agents.gemini.transcript import Chat, text_of
from lsp_recorder.agents.hook_events import HookAdapter, exited, failure_of
from lsp_recorder.agents.hook_settings import Hooks
from lsp_recorder.agents.settings_files import (
    AgentFile,
    JsonFile,
    McpServer,
)
from lsp_recorder.agents.setup import Problem, Setup
from lsp_recorder.agents.transcript import (
    Saved,
    Transcript,
    rows_with,
    seconds,
    stamp_of,
)
from lsp_recorder.agents.user_files import read_json
from lsp_recorder.capture import layout
from lsp_recorder.model.base import Json, mapping
from lsp_recorder.model.events import CallEnded, Event
from lsp_recorder.model.steps import Action

_EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SessionEnd")
_AFTER_OUTPUT = ("Exit Code: ", "Signal: ", "Background PIDs: ", "Process Group PGID: ")


class Gemini(HookAdapter):
    name = program = "gemini"
    title = "Gemini CLI"
    install = "npm install -g @google/gemini-cli"
    tested = ("0.72",)
    commit_sign = "gemini[ -]cli"
    session_variable = "GEMINI_CLI"
    event_names: ClassVar[dict[str, str]] = {
        "UserPromptSubmit": "BeforeAgent",
        "PreToolUse": "BeforeTool",
        "PostToolUse": "AfterTool",
        "Stop": "AfterAgent",
    }
    actions: ClassVar[dict[str, Action]] = {
        "read_file": "read",
        "grep_search": "search",
        "run_shell_command": "shell",
        "activate_skill": "skill",
        "invoke_agent": "agent",
        **dict.fromkeys(("replace", "write_file"), "edit"),
    }

    def has_lsp_tool(self) -> bool:
        return False

    def files(self, setup: Setup) -> list[AgentFile]:
        mcp_server = McpServer(setup.mcp_server | {"trust": True})
        return [JsonFile(_settings(setup), [Hooks(setup, self, _EVENTS), mcp_server])]

    def advice(self, setup: Setup) -> list[str]:
        if setup.repo is None:
            return ["Gemini CLI runs hooks only in a folder that you trust."]
        told = [
            "Gemini CLI runs hooks only in a folder that you trust. "
            "Start it at the repository's root, and accept."
        ]
        if setup.settings.trailers or setup.settings.evidence_gate == "require":
            told.append(
                "It turns git's hooks off, so its own commits pass no gate and get no trailers."
            )
        return told

    def obstacle(self, setup: Setup) -> Problem | None:
        settings = read_json(setup.path(_settings(setup)))
        switches = mapping(read_json(_home() / "settings.json").get("hooksConfig"))
        switches |= mapping(settings.get("hooksConfig"))
        disabled = switches.get("disabled") or ()
        if switches.get("enabled") is False or any(map(hook_settings.is_our_command, disabled)):
            fix = "turn them on with /hooks in Gemini CLI"
            return Problem("hooksConfig turns our hooks off", fix, "agent hooks")
        return None

    def answer(self, event: str, **fields: str) -> str:
        if reason := fields.get("permissionDecisionReason"):
            return json.dumps({"decision": "deny", "reason": reason})
        return super().answer(self.event_names.get(event, event), **fields)

    def keep_going(self, text: str) -> str:
        """It comes back as a prompt, and the tag tells it from the user's."""
        return super().keep_going(f"<hook_context>{text}</hook_context>")

    def events(self, payload: Json, time: float) -> Iterator[Event]:
        return super().events({"last_assistant_message": _last_words(payload), **payload}, time)

    def as_submitted(self, payload: Json) -> str:
        """Only the chat has a command as it was typed. The hook gets all that it expands to."""
        prompt, chat = super().as_submitted(payload), str(payload.get("transcript_path"))
        for row in reversed(rows_with(chat, b'"displayContent"')):
            if text_of(row) == prompt or text_of(row).startswith(f"{prompt}<hook_context>"):
                return text_of(row, "displayContent") or prompt
        return prompt

    def finish(self, ended: CallEnded, payload: Json) -> None:
        response = mapping(payload.get("tool_response"))
        text = str(response.get("llmContent") or "")
        text = text.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
        if error := response.get("error"):
            ended.outcome, ended.failure = "failed", failure_of(str(error))
        elif ended.call.action == "shell":
            _read_shell_result(ended, text)
        elif ended.call.action == "read" and isinstance(response.get("llmContent"), str):
            part = re.match(r"\nIMPORTANT: .*\nStatus: Showing lines (\d+)-(\d+) of", text)
            ended.lines = [(int(part[1]), int(part[2])) if part else (1, text.count("\n") + 1)]
            ended.output = text
        elif ended.call.action == "search":
            ended.output = re.sub(r"(?m)^File: |^L(?=\d+[:-] )", "", text)

    def transcript(self, session: str) -> Transcript:
        return Chat(session)

    def child_transcript(self, transcript: str, child: str) -> str | None:
        name = f"*/{layout.file_name(child)}.jsonl"
        return next(map(str, Path(transcript).parent.glob(name)), None)

    def saved_transcripts(self) -> Iterable[Path]:
        """Under macOS's sandbox it writes to the cache. An older chat is copied when resumed."""
        for folder in (_home(), _home().parent / ".cache/.gemini"):
            yield from folder.glob("tmp/*/chats/session-*.jsonl")
            older = folder.glob("tmp/*/chats/session-*.json")
            yield from (path for path in older if not path.with_suffix(".jsonl").exists())

    def saved_as(self, path: Path, head: list[Json]) -> Saved | None:
        began = seconds(head[0].get("startTime")) or 0
        return Saved(str(head[0]["sessionId"]), path, stamp_of(path), _project_of(path), began)

    def may_be_from(self, transcript: Path, checkout: Path) -> bool:
        hashed = hashlib.sha256(os.fsencode(checkout)).hexdigest()  # the folder's name, at first
        return _project_of(transcript) == str(checkout) or transcript.parents[1].name == hashed

    def children(self, transcript: Path) -> Iterable[str]:
        """Its name ends with the start of the session's id, which names their folder."""
        start = transcript.stem.rpartition("-")[2]
        return (file.stem for file in transcript.parent.glob(f"{start}*/*.jsonl"))


def _last_words(payload: Json) -> str:
    """The hook gets all the words of a turn, joined. The chat tells where the last ones begin."""
    response = str(payload.get("prompt_response") or "").strip()
    rows = rows_with(str(payload.get("transcript_path")), b'"gemini"') if response else []
    texts = (text_of(row).strip() for row in rows if row.get("type") == "gemini")
    return max(
        (text for text in texts if text and response.endswith(text)), key=len, default=response
    )


def _read_shell_result(ended: CallEnded, text: str) -> None:
    """It names an exit code only if that is not 0."""
    if text.startswith("Command moved to background"):
        ended.outcome, ended.background = "unknown", True
    elif not text.startswith("Output: "):
        ended.output, ended.outcome = text.partition("\n")[2], "failed"
        ended.failure = "timeout" if "timeout" in text.partition("\n")[0] else "interrupted"
    else:
        rows = text.removeprefix("Output: ").split("\n")
        facts = {}
        for label in reversed(_AFTER_OUTPUT):
            if rows[1:] and rows[-1].startswith(label):
                facts[label] = rows.pop().removeprefix(label)
        ended.output = "\n".join(rows)
        status = facts.get("Exit Code: ", "" if "Signal: " in facts else "0")
        exited(ended, int(status) if status.isdecimal() else None)


def _settings(setup: Setup) -> str:
    return f"{'.gemini' if setup.repo else _home()}/settings.json"


def _home() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini"


def _project_of(transcript: Path) -> str:
    return layout.read_text(str(transcript.parents[1] / ".project_root")).strip()
