"""Up to 0.14x, Codex's calls are known only from what the model sent and got back."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from lsp_recorder.agents.codex.payloads import called, patched, usage_tokens
from lsp_recorder.agents.transcript import (
    lasted,
    prompted,
    said,
)
from lsp_recorder.model.base import Json, mapping, parse_line

_SHELLS = ("exec_command", "shell_command", "shell")
_STILL_RUNNING = re.compile(r"(?m)^\w+ running with (?:session|cell) ID (\w+)")
_STATUS = re.compile(r"(?m)^(?:Process exited with code|Exit code:) (-?\d{1,3})$")


@dataclass
class _Command:
    id: str
    began: float
    arguments: Json
    output: str = ""


class OlderRollout:
    def __init__(self) -> None:
        self._asked: dict[str, _Command] = {}  # by the call that will bring its next output
        self._running: dict[str, _Command] = {}  # by the id under which the model polls it
        self._total: Any = None

    def read(self, payload: Json, time: float) -> Iterator[Json]:
        match payload.get("type"):
            case "user_message":
                yield prompted(payload["message"])
            case "agent_message" if "message" in payload:
                yield said(payload["message"])
            case "token_count":
                yield from self._usage(mapping(payload.get("info")))
            case "patch_apply_end":
                yield patched(payload["call_id"], payload["changes"], payload["success"])
            case "function_call":
                yield from self._function(payload, time)
            case "custom_tool_call" if payload["name"] == "exec":
                self._script(payload["call_id"], payload["input"], time)
            case "function_call_output" | "custom_tool_call_output":
                if command := self._asked.pop(payload["call_id"], None):
                    yield from self._output(command, payload["output"], time)

    def _usage(self, info: Json) -> Iterator[Json]:
        """The count is written again whenever the rate limits are."""
        if info and info.get("total_token_usage") != self._total:
            self._total = info.get("total_token_usage")
            yield {"hook_event_name": "Usage", "tokens": usage_tokens(info["last_token_usage"])}

    def _function(self, payload: Json, time: float) -> Iterator[Json]:
        name, tool = payload["call_id"], payload["name"]
        arguments = parse_line(payload["arguments"].encode(errors="replace")) or {}
        polled = arguments.get("session_id") or arguments.get("cell_id")
        if tool in _SHELLS:
            words = arguments.get("cmd") or arguments.get("command") or ""
            command = words[-1] if isinstance(words, list) else words
            self._ask(name, command, arguments.get("workdir"), time)
        elif str(polled) in self._running:
            self._asked[name] = self._running.pop(str(polled))
        else:
            yield called(name, tool, arguments, "")

    def _script(self, name: str, source: str, time: float) -> None:
        """The model wraps its calls in JavaScript. Patches have rows of their own."""
        polled = re.search(r"session_id\"?: *(\d+)", source)
        if commands := _strings_after("cmd", source):
            folders = _strings_after("workdir", source)
            self._ask(name, "\n".join(commands), folders[0] if folders else None, time)
        elif polled and polled[1] in self._running:
            self._asked[name] = self._running.pop(polled[1])

    def _ask(self, name: str, command: str, folder: str | None, time: float) -> None:
        self._asked[name] = _Command(name, time, {"command": command, "workdir": folder})

    def _output(self, command: _Command, output: Any, time: float) -> Iterator[Json]:
        if not isinstance(output, str):
            output = "".join(part.get("text", "") for part in output)
        printed, status, polled = _result_of(output)
        command.output += printed

        # A command that is polled later is told again, and the later telling stands.
        if polled:
            self._running[polled] = command
        call = called(command.id, "Bash", command.arguments, command.output)
        yield call | lasted(command.began, time) | {"exit_code": status}


def _result_of(output: str) -> tuple[str, int | None, str | None]:
    """What a command printed, its exit status, and its id if it is still running."""
    heading, mark, printed = output.partition("Output:\n")
    if not mark:
        heading, printed = "", output

    fields = parse_line(printed.encode(errors="replace")) or {}
    if isinstance(fields.get("output"), str):  # the tool's whole result, as JSON
        status = fields.get("exit_code", mapping(fields.get("metadata")).get("exit_code"))
        return fields["output"], status, str(fields.get("session_id") or "") or None

    exited, running = _STATUS.search(heading), _STILL_RUNNING.search(heading)
    return printed, int(exited[1]) if exited else None, running[1] if running else None


def _strings_after(key: str, source: str) -> list[str]:
    """The values of an object's key, where they are spelled as in JSON."""
    string = r'"(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
    found = re.findall(rf'\b{key}"?: *({string})', source)
    return [json.loads(each, strict=False) for each in found]
