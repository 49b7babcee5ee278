"""The shape of hook events that most agents share. An adapter adds its tools' names and results."""

import os
import re
from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from lsp_recorder.agents.adapter import Adapter
from lsp_recorder.agents.dialogue import refusal, told_by, words_of_refusal
from lsp_recorder.agents.printed_places import places_in_our_answer
from lsp_recorder.agents.transcript import SAID, UNREAD_ROW
from lsp_recorder.agents.typed_text import typed_in
from lsp_recorder.capture.agent_habits import FILE_KEYS
from lsp_recorder.capture.spelling import real_path
from lsp_recorder.model.base import Json, mapping, stable_id
from lsp_recorder.model.events import (
    Boundary,
    Call,
    CallBegan,
    CallEnded,
    Continued,
    Event,
    Identified,
)
from lsp_recorder.model.mcp_tools import op_of, parts_of
from lsp_recorder.model.plans import plan_in_prompt, planning_session
from lsp_recorder.model.steps import Action, Failure, Gap, Message, Prompt, Statement, Tokens, Usage

_OPERATIONS = {
    "goToDefinition": "definition",
    "findReferences": "references",
    "goToImplementation": "implementation",
    "workspaceSymbol": "symbol",
}
_FOLDER_KEYS = ("workdir", "directory", "dir_path")
_FAILURES: tuple[tuple[str, Failure], ...] = (
    (r"SyntaxError|syntax error", "syntax_error"),
    # A command that ended by itself did not time out, whatever its output says.
    (r"(?s)\AExit code 124|\A(?!Exit code (?!137|143)).*timed out", "timeout"),
    (r"\AExit code (?!127)", "exit_nonzero"),
    (r"not found|does not exist|No such file", "not_found"),
    (r"(?i)permission|denied|rejected|blocked", "denied"),
)


class HookAdapter(Adapter):
    actions: ClassVar[dict[str, Action]]
    event_names: ClassVar[dict[str, str]] = {}  # its own names for our events, where they differ

    @abstractmethod
    def finish(self, ended: CallEnded, payload: Json) -> None:
        """Fill in how a call ended, and what it showed."""

    def events(self, payload: Json, time: float) -> Iterator[Event]:
        ours = {theirs: name for name, theirs in self.event_names.items()}
        event: str = ours.get(payload["hook_event_name"]) or payload["hook_event_name"]
        root = payload["session_id"]
        session = payload.get("agent_id") or root
        model = payload.get("model") if isinstance(payload.get("model"), str) else None
        if session == root:
            yield Identified(root, model, transcript=payload.get("transcript_path"))
        else:
            yield Identified(root)
            yield Identified(session, model, payload.get("agent_type"))

        stamp: Json = {"id": stable_id(session, event, time), "session": session, "time": time}
        if event in ("PreToolUse", "PostToolUse", "PostToolUseFailure"):
            yield from self._of_a_call(event, payload, stamp)
        elif event == "Usage":
            yield Usage(**stamp, model=model, tokens=Tokens.model_validate(payload["tokens"]))
        elif event == SAID:
            stamp["time"] = payload["began"] / 1000 if payload.get("began") else time
            yield Message(**stamp, role="assistant", text=payload["text"])
        elif event == UNREAD_ROW:
            yield Gap(**stamp, reason="a row of the agent's transcript could not be read")
        else:
            yield from self._of_a_turn(event, payload, stamp, is_root=session == root)

    def _of_a_call(self, event: str, payload: Json, stamp: Json) -> Iterator[Event]:
        call = self.call(stamp["session"], payload)
        if event == "PreToolUse":
            yield CallBegan(call)
            if plan := plan_in(call.tool, mapping(payload.get("tool_input"))):
                yield Statement(**stamp, topic="plan", text=plan)
            return

        ended = CallEnded(call, "ok", duration_ms=payload.get("duration_ms"))
        if event == "PostToolUseFailure":
            ended.outcome, ended.failure = "failed", failure_of(str(payload.get("error")))
            if payload.get("is_interrupt"):
                ended.failure = "interrupted"
        if op_of(call.tool):
            ended.shown = places_in_our_answer(payload, call.cwd)
        else:
            self.finish(ended, payload)
        yield ended

        stamp = stamp | {"id": stable_id(call.id, "told")}
        if event == "PostToolUseFailure":
            if words := payload.get("feedback") or words_of_refusal(str(payload.get("error"))):
                yield refusal(call, words, stamp)
        elif call.action == "other":
            arguments = mapping(payload.get("tool_input"))
            yield from told_by(call.tool, arguments, payload.get("tool_response"), stamp)

    def _of_a_turn(self, event: str, payload: Json, stamp: Json, is_root: bool) -> Iterator[Event]:
        if event == "UserPromptSubmit" and is_root:
            typed = typed_in(self.as_submitted(payload))
            yield self.prompt(typed, stamp) if typed else Prompt(**stamp, origin="system")
            if plan := plan_in_prompt(typed):
                yield Continued(planning_session(plan))
        elif event == "UserPromptSubmit":
            yield Prompt(**stamp, text=payload["prompt"], origin="agent")
        elif event in ("Stop", "SubagentStop"):
            if words := payload.get("last_assistant_message"):
                yield Statement(**stamp, topic="closing" if is_root else "conclusion", text=words)
            yield Boundary(stamp["session"])
        elif event in ("SessionStart", "SessionEnd") and payload.get("source") != "compact":
            yield Boundary(stamp["session"])

    def as_submitted(self, payload: Json) -> str:
        """A prompt before the agent expanded its mentions and commands, where the agent tells."""
        prompt: str = payload["prompt"]
        return prompt

    def prompt(self, text: str, stamp: Json) -> Prompt:
        return Prompt(**stamp, text=text)

    def call(self, session: str, payload: Json) -> Call:
        tool, arguments = payload["tool_name"], mapping(payload.get("tool_input"))
        action = payload.get("action") or self.actions.get(tool, "other")
        folder = next(filter(None, map(arguments.get, _FOLDER_KEYS)), "")
        cwd = os.path.join(payload.get("cwd") or "/", folder)
        if "\0" in cwd:
            raise ValueError("no folder can have this name")

        call = Call(payload.get("tool_use_id") or "", session, tool, action, os.path.normpath(cwd))
        if not call.id:  # its start and end are then paired by what was asked
            call.id, call.id_repeats = stable_id(session, tool, sorted(arguments.items())), True
        if op := op_of(tool):
            call.action, call.op = "lookup", op
            call.pattern = parts_of(str(arguments.get("name") or ""))[-1] or None
        else:
            call.path = _file_in(arguments, cwd)
            _take_arguments(call, arguments)
        return call


def _file_in(arguments: Json, cwd: str) -> str | None:
    for key in FILE_KEYS:
        if isinstance(path := arguments.get(key), str):
            return real_path(os.path.join(cwd, path)) if path else None
    return None


def _take_arguments(call: Call, arguments: Json) -> None:
    operation = arguments.get("operation")
    if call.action == "shell":
        call.command = arguments.get("command", "")
    elif call.action == "skill":
        call.skill = arguments.get("skill") or arguments.get("name")
    elif call.action == "lookup" and "diagnostics" not in str(operation).lower():
        call.op = _OPERATIONS.get(arguments.get("operation", ""), operation)
        if call.op == "symbol":
            call.pattern = arguments.get("query")
        elif call.op != "documentSymbol" and "line" in arguments:
            call.position = (int(arguments["line"]), int(arguments.get("character", 1)))
    elif isinstance(arguments.get("pattern"), str):
        call.pattern = arguments["pattern"]


def plan_in(tool: str, arguments: Json) -> str | None:
    if isinstance(items := arguments.get("todos") or arguments.get("plan"), list):
        return "; ".join(
            str(mapping(item).get("content") or mapping(item).get("step")) for item in items
        )
    plan = arguments.get("subject") if tool == "TaskCreate" else items
    return plan if isinstance(plan, str) else None


def failure_of(error: str) -> Failure:
    return next((failure for sign, failure in _FAILURES if re.search(sign, error)), "other")


def exited(ended: CallEnded, status: int | None) -> None:
    """An exit status that was not reported is unknown."""
    ended.exit_code = status
    ended.outcome = "unknown" if status is None else "failed" if status else "ok"
    ended.failure = failure_of(f"Exit code {status}\n{ended.output}") if status else None
