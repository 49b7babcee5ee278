"""Gemini CLI. Its hooks have other names and no call ids, and results are told only in prose."""

import json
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
    mapping,
    or_unread,
    rows_with,
    seconds,
)
from lsp_recorder.agents.hook_events import HookAdapter, exited, failure_of
from lsp_recorder.agents.saved import Past, Saved, lasted, prompted, returned, said, stamp_of
from lsp_recorder.agents.typed_text import typed_in
from lsp_recorder.agents.user_files import read_json
from lsp_recorder.capture import layout
from lsp_recorder.model.base import Json, stable_id
from lsp_recorder.model.events import CallEnded, Event, Identified
from lsp_recorder.model.steps import Action, Message, Tokens, Usage

_SETTINGS = ".gemini/settings.json"
_EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SessionEnd")
# Its chat has these as the user's rows, with no mark.
_NOT_TYPED = (
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "I ran the following shell command:\n",
    "System: Potential loop detected",
)
_AFTER_OUTPUT = ("Exit Code: ", "Signal: ", "Background PIDs: ", "Process Group PGID: ")


class Gemini(HookAdapter):
    name = program = "gemini"
    title = "Gemini CLI"
    install = "npm install -g @google/gemini-cli"
    tested = ("0.72",)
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

    def connect(self, setup: Setup) -> list[str]:
        with setup.files.json(setup.untracked(_SETTINGS)) as settings:
            hook_settings.add_hooks(settings, hook_settings.hook_table(setup, self, _EVENTS))
            hook_settings.add_mcp_server(settings, setup.mcp_server | {"trust": True})
        told = [
            "Gemini CLI runs hooks only in a folder that you trust. "
            "Start it at the repository's root, and accept."
        ]
        if setup.settings.trailers or setup.settings.evidence_gate == "require":
            told.append(
                "It turns git's hooks off, so its own commits pass no gate and get no trailers."
            )
        return told

    def disconnect(self, setup: Setup) -> list[str]:
        def remove(settings: Json) -> None:
            hook_settings.remove_hooks(settings)
            hook_settings.remove_mcp_server(settings)

        setup.files.restore_json(setup.repo.root / _SETTINGS, remove)
        return []

    def problems(self, setup: Setup) -> list[Problem]:
        settings = read_json(setup.repo.root / _SETTINGS)
        if not hook_settings.has_hooks(settings, hook_settings.hook_table(setup, self, _EVENTS)):
            return [Problem(f"{_SETTINGS} lacks our hooks", link="agent hooks")]

        switches = mapping(read_json(_home() / "settings.json").get("hooksConfig"))
        switches |= mapping(settings.get("hooksConfig"))
        disabled = switches.get("disabled") or ()
        if switches.get("enabled") is False or any(map(hook_settings.is_our_command, disabled)):
            fix = "turn them on with /hooks in Gemini CLI"
            return [Problem("hooksConfig turns our hooks off", fix, "agent hooks")]
        if not hook_settings.has_mcp_server(settings):
            return [Problem(f"{_SETTINGS} lacks our MCP server")]
        return []

    def answer(self, event: str, **fields: str) -> str:
        if reason := fields.get("permissionDecisionReason"):
            return json.dumps({"decision": "deny", "reason": reason})
        return super().answer(self.event_names.get(event, event), **fields)

    def keep_going(self, text: str) -> str:
        """It comes back as a prompt, and the tag tells it from the user's."""
        return super().keep_going(f"<hook_context>{text}</hook_context>")

    def events(self, payload: Json, time: float) -> Iterator[Event]:
        return super().events(
            {"last_assistant_message": payload.get("prompt_response"), **payload}, time
        )

    def as_submitted(self, payload: Json) -> str:
        """Only the chat has a command as it was typed. The hook gets all that it expands to."""
        prompt, chat = super().as_submitted(payload), str(payload.get("transcript_path"))
        for row in reversed(rows_with(chat, b'"displayContent"')):
            if _text_of(row) == prompt or _text_of(row).startswith(f"{prompt}<hook_context>"):
                return _text_of(row, "displayContent") or prompt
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
        return _Chat(session)

    def child_transcript(self, transcript: str, child: str) -> str | None:
        name = f"*/{layout.file_name(child)}.jsonl"
        return next(map(str, Path(transcript).parent.glob(name)), None)

    def saved_transcripts(self) -> Iterable[Path]:
        return _home().glob("tmp/*/chats/session-*.jsonl")

    def saved_as(self, path: Path, head: list[Json]) -> Saved | None:
        began = seconds(head[0].get("startTime")) or 0
        return Saved(str(head[0]["sessionId"]), path, stamp_of(path), _project_of(path), began)

    def may_be_from(self, transcript: Path, checkout: Path) -> bool:
        return _project_of(transcript) == str(checkout)

    def children(self, transcript: Path) -> Iterable[str]:
        """Its name ends with the start of the session's id, which names their folder."""
        start = transcript.stem.rpartition("-")[2]
        return (file.stem for file in transcript.parent.glob(f"{start}*/*.jsonl"))

    def saved_events(self, rows: Iterable[Json]) -> Iterator[Past]:
        """A message is written again whenever it grows."""
        messages = {row["id"]: row for row in rows if isinstance(row.get("id"), str)}
        for row in messages.values():
            yield from or_unread(_events_in(row), row)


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


def _events_in(row: Json) -> Iterator[Past]:
    time, text = seconds(row.get("timestamp")) or 0, _text_of(row)
    if row.get("type") == "user" and not text.startswith(_NOT_TYPED):
        if asked := typed_in(_text_of(row, "displayContent") or text):
            yield time, prompted(asked)
    elif row.get("type") == "gemini" and text:
        yield time, said(text)

    for call in row.get("toolCalls") or ():
        if not call.get("result"):
            continue
        result = call["result"][0]["functionResponse"]["response"]
        ended = seconds(call.get("timestamp")) or time
        response = {"llmContent": result.get("output"), "error": result.get("error")}
        named = {"tool_name": call["name"], "tool_use_id": call["id"], "tool_input": call["args"]}
        yield ended, returned(False, **named, tool_response=response, **lasted(time, ended))


def _text_of(row: Json, key: str = "content") -> str:
    content = row.get(key) or ""
    if isinstance(content, str):
        return content
    return "".join(part.get("text", "") for part in content if not part.get("thought"))


def _home() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini"


def _project_of(transcript: Path) -> str | None:
    return layout.read_text(str(transcript.parents[1] / ".project_root")).strip() or None


class _Chat(Transcript):
    def read(self, row: Json) -> Iterator[Event]:
        if row.get("type") != "gemini":
            return
        stamp: Json = {"session": self.session, "time": seconds(row.get("timestamp")) or 0}
        if counts := mapping(row.get("tokens")):
            tokens = Tokens(
                input=counts["input"] - counts["cached"],
                output=counts["output"] + (counts.get("thoughts") or 0),
                cache_read=counts["cached"],
            )
            yield Identified(self.session, row.get("model"))
            yield Usage(**stamp, id=stable_id(row["id"]), model=row.get("model"), tokens=tokens)
        if text := _text_of(row):
            yield Message(**stamp, id=stable_id(row["id"], "text"), role="assistant", text=text)
