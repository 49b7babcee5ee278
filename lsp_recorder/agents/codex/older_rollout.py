"""Up to 0.14x, Codex's calls are known only from what the model sent and got back."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from lsp_recorder.agents.codex.payloads import called, patched, usage_tokens
from lsp_recorder.agents.codex.scripts import (
    Result,
    Started,
    calls_in,
    joined,
    prints_in_order,
    results_in,
)
from lsp_recorder.agents.transcript import (
    lasted,
    prompted,
    said,
)
from lsp_recorder.model.base import Json, mapping, parse_line

_SHELLS = ("exec_command", "shell_command", "shell")
_HEADING = re.compile(
    r"(?:(?:Script|Chunk|Wall|Process|Exit|Original|Total|Command) .*\n){1,9}Output:\n"
)
_STILL_RUNNING = re.compile(r"(?m)^\w+ running with (session|cell) ID (\w+)")
_STATUS = re.compile(r"(?m)^(?:Process exited with code|Exit code:) (-?\d{1,3})$")


@dataclass
class _Command:
    id: str
    began: float
    line: str
    folder: str | None
    output: str = ""
    status: int | None = None


@dataclass
class _Request:
    """A function call or a script, with the commands that it starts or polls."""

    commands: list[_Command]
    is_in_order: bool = True  # it prints their results in that order
    pieces: list[str] = field(default_factory=list)  # printed so far


class OlderRollout:
    def __init__(self) -> None:
        self._asked: dict[str, _Request] = {}  # by the call that will bring its next output
        self._scripts: dict[str, _Request] = {}  # those still running, by their cell's id
        self._polled: dict[str, _Command] = {}  # by the id under which the model polls it
        self._unended: deque[_Command] = deque(maxlen=20)  # the last whose end was not told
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
                if request := self._asked.pop(payload["call_id"], None):
                    yield from self._output(request, payload["output"], time)

    def _usage(self, info: Json) -> Iterator[Json]:
        """The count is written again whenever the rate limits are."""
        if info and info.get("total_token_usage") != self._total:
            self._total = info.get("total_token_usage")
            yield {"hook_event_name": "Usage", "tokens": usage_tokens(info["last_token_usage"])}

    def _function(self, payload: Json, time: float) -> Iterator[Json]:
        name, tool = payload["call_id"], payload["name"]
        arguments = parse_line(payload["arguments"].encode(errors="replace")) or {}
        if tool in _SHELLS:
            words = arguments.get("cmd") or arguments.get("command") or ""
            line = words[-1] if isinstance(words, list) else words
            self._asked[name] = _Request([_Command(name, time, line, arguments.get("workdir"))])
        elif script := self._scripts.pop(str(arguments.get("cell_id")), None):
            self._asked[name] = script
        elif command := self._polled.get(str(arguments.get("session_id"))):
            self._asked[name] = _Request([command])
        else:
            yield called(name, tool, arguments, "")

    def _script(self, name: str, source: str, time: float) -> None:
        """Patches have rows of their own."""
        commands = []
        for number, call in enumerate(calls_in(source)):
            own_name = f"{name}.{number}" if number else name
            if isinstance(call, Started):
                commands.append(_Command(own_name, time, call.command, call.folder))
            else:
                commands.append(self._running_as(str(call)) or _Command(own_name, time, "", None))
        if commands:
            self._asked[name] = _Request(commands, len(commands) == 1 or prints_in_order(source))

    def _running_as(self, polled: str) -> _Command | None:
        """A script prints the id in any form, so only the poll tells which number it is."""
        if polled not in self._polled:
            for command in self._unended:
                if re.search(rf"\b{polled}\b", command.output[-200:]):
                    self._polled[polled] = command
        return self._polled.get(polled)

    def _output(self, request: _Request, output: Any, time: float) -> Iterator[Json]:
        first, *rest = [output] if isinstance(output, str) else _texts_of(output)
        heading = found[0] if (found := _HEADING.match(first)) else ""
        request.pieces += [*filter(None, [first.removeprefix(heading)]), *rest]

        running, commands = _STILL_RUNNING.search(heading), request.commands
        if running and running[1] == "cell":
            self._scripts[running[2]] = request
            yield from _told(commands[:1], time)
            return

        results = results_in(request.pieces, len(commands)) if request.is_in_order else None
        if results is None:
            commands, results = [_as_one(commands)], [Result(joined(request.pieces).output)]
        elif exited := _STATUS.search(heading):
            results[0].status = int(exited[1])
        elif running:
            results[0].running_as = running[2]

        for command, result in zip(commands, results, strict=True):
            self._take(command, result)
        yield from _told(commands, time)

    def _take(self, command: _Command, result: Result) -> None:
        command.output += result.output
        if result.status is not None:
            command.status = result.status
        elif result.running_as:
            self._polled[result.running_as] = command
        else:
            self._unended.append(command)


def _texts_of(parts: list[Json]) -> list[str]:
    return [part.get("text", "") for part in parts] or [""]


def _as_one(commands: list[_Command]) -> _Command:
    return replace(commands[0], line="\n".join(command.line for command in commands))


def _told(commands: list[_Command], time: float) -> Iterator[Json]:
    """A command that is polled later is told again, and the later telling stands."""
    for command in commands:
        if command.line.strip():
            arguments = {"command": command.line, "workdir": command.folder}
            call = called(command.id, "Bash", arguments, command.output)
            yield call | lasted(command.began, time) | {"exit_code": command.status}
