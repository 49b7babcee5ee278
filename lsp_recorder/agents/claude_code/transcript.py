"""Reads Claude Code's transcript, of version 2.0 or later."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from lsp_recorder.agents.claude_code.attachments import given_by
from lsp_recorder.agents.dialogue import refusal, words_of_refusal
from lsp_recorder.agents.hook_events import failure_of
from lsp_recorder.agents.row_tree import RowTree
from lsp_recorder.agents.transcript import (
    Past,
    lasted,
    prompted,
    returned,
    said,
    time_of,
)
from lsp_recorder.agents.typed_text import typed_in
from lsp_recorder.model.base import Json, mapping, stable_id
from lsp_recorder.model.events import Call, CallRefused, Continued, Event, Identified
from lsp_recorder.model.plans import plan_in_prompt, planning_session
from lsp_recorder.model.steps import Mark, Message, Prompt, Tokens, Usage

# Rows that stand as the user's, though the program wrote them and they begin no turn.
_NO_PROMPT = re.compile(
    r"\s*(?:<(?:local-command-|bash-|command-name>|user-prompt-submit-hook>)"
    r"|\[Request interrupted by user)"
)
_NUMBERED = re.compile(r"(?m)^ *(\d{1,9})[→\t](.*)$")


class ClaudeTranscript(RowTree):
    def __init__(self, session: str, call_of: Callable[[str, Json], Call]) -> None:
        super().__init__(session)
        self._call_of = call_of
        self._asked: dict[str, Past] = {}  # calls that have no result yet
        self._awaited: set[str] = set()  # those of this session and this turn
        self._counted: set[str] = set()  # messages of subagents
        self._queued: list[str] = []  # what waits for the agent; empty where nobody typed it

    @property
    def is_between_calls(self) -> bool:
        return not self._awaited and not any(self._queued)

    def read(self, row: Json) -> Iterator[Past | Event]:
        self.follow_tree(row)
        data = mapping(row.get("data"))
        if data.get("type") == "agent_progress":  # a subagent's row, within its parent's transcript
            context = {"cwd": row.get("cwd"), "agent_id": data.get("agentId")}
            told = self._read(mapping(data.get("message")), context)
            for each in told:
                if isinstance(each, Past):
                    yield each
                elif isinstance(each, Message) and context["agent_id"]:
                    yield each.clone(session=context["agent_id"])
        elif row.get("type") == "queue-operation":
            yield from self._queue(row)
        elif row.get("type") == "cost-state":
            yield from self._totals(row)
        else:
            yield from self._read(row, {"cwd": row.get("cwd")})

    def _read(self, row: Json, context: Json) -> Iterator[Past | Event]:
        """`context` is what all of the row's payloads share."""
        time, message = time_of(row), mapping(row.get("message"))
        stamp: Json = {"id": stable_id(row.get("uuid")), "session": self.session, "time": time}
        attached = mapping(row.get("attachment"))

        told: Iterable[Json | Event] = ()
        if row.get("type") == "assistant" and message.get("model") != "<synthetic>":
            told = self._assistant(message, stamp, context)
        elif row.get("type") == "user":
            told = self._user(row, message.get("content"), stamp, context)
        elif row.get("subtype") == "compact_boundary":
            told = [Mark(**stamp, event="compacted")]
        elif attached.get("commandMode") == "prompt":  # typed while the agent worked
            told = _prompts(_blocks(attached.get("prompt")))
        elif attached:
            told = given_by(attached, stamp)

        for each in told:
            if isinstance(each, dict):
                yield Past(time, context | each)
            elif time:
                yield each

    def _queue(self, row: Json) -> Iterator[Message]:
        """What is removed reaches the model in mid-turn. The rest is a prompt, or taken back."""
        text, operation = (
            typed_in("\n".join(_texts(_blocks(row.get("content"))))),
            row.get("operation"),
        )
        if operation == "enqueue":
            self._queued.append("" if text.startswith(("/", "{")) else text)  # a command, a notice
        elif operation == "popAll":
            self._queued.clear()
        elif self._queued and ("content" not in row or text in self._queued):
            text = self._queued.pop(self._queued.index(text) if "content" in row else 0)
            if text and operation == "remove":
                name, time = stable_id(self.session, row["timestamp"], text), time_of(row)
                yield Message(
                    id=name, session=self.session, time=time, role="user", act="steered", text=text
                )

    def _totals(self, row: Json) -> Iterator[Event]:
        """All that the program has spent since it began. Only this counts a compaction's tokens."""
        for model, spent in mapping(row.get("modelUsage")).items():
            tokens = Tokens(
                input=spent.get("inputTokens"),
                output=spent.get("outputTokens"),
                cache_read=spent.get("cacheReadInputTokens"),
                cache_write=spent.get("cacheCreationInputTokens"),
            )
            yield Usage(
                id=stable_id(self.session, model, row["startTime"]),
                session=self.session,
                time=(row["startTime"] + row["totalDuration"]) / 1000,
                model=model,
                tokens=tokens,
                total_since=row["startTime"] / 1000,
            )

    def _assistant(self, message: Json, stamp: Json, context: Json) -> Iterator[Json | Event]:
        model, is_own = message.get("model"), "agent_id" not in context
        yield Identified(self.session, model=model)
        for block in _blocks(message.get("content")):
            if block.get("type") == "tool_use":
                call = {
                    "tool_name": block["name"],
                    "tool_input": block["input"],
                    "tool_use_id": block["id"],
                }
                self._asked[block["id"]] = Past(stamp["time"], context | call)
                if is_own:
                    self._awaited.add(block["id"])
            elif block.get("type") == "text":
                yield Message(**stamp, role="assistant", text=block["text"])
                if block["text"].strip():
                    yield said(block["text"])

        # Each block of a message is a row that repeats its usage. The same id counts once.
        usage = mapping(message.get("usage"))
        if usage and is_own:
            once = {**stamp, "id": stable_id(message["id"])}
            yield Usage(**once, model=model, tokens=Tokens(**_tokens(usage)))
        elif usage and message["id"] not in self._counted:
            self._counted.add(message["id"])
            yield {"hook_event_name": "Usage", "model": model, "tokens": _tokens(usage)}

    def _user(self, row: Json, content: Any, stamp: Json, context: Json) -> Iterator[Json | Event]:
        blocks = _blocks(content)
        results = [block for block in blocks if block.get("type") == "tool_result"]
        for block in results:
            yield from self._result(block, row, stamp["time"])

        is_written_for_it = any(map(row.get, ("isMeta", "isSidechain", "isCompactSummary")))
        if not results and not is_written_for_it:
            yield from _prompts(blocks)

        if isinstance(content, str) and "agent_id" not in context:
            self._awaited.clear()
            self._queued.clear()
            if plan := plan_in_prompt(content):
                yield Continued(planning_session(plan))
            if row.get("isSidechain") and row.get("parentUuid") is None:
                yield Prompt(**stamp, text=content, origin="agent")

    def _result(self, result: Json, row: Json, time: float) -> Iterator[Json | Event]:
        self._awaited.discard(result["tool_use_id"])
        asked = self._asked.pop(result["tool_use_id"], None)
        if asked is None:
            return
        yield from _ending(
            asked.payload | lasted(asked.time, time), result, row.get("toolUseResult")
        )

        if result.get("is_error"):  # no hook tells of a call that was refused
            arguments = mapping(asked.payload["tool_input"])
            paths = {key: value for key, value in arguments.items() if "path" in key.lower()}
            call = self._call_of(self.session, asked.payload | {"tool_input": paths})
            yield CallRefused(call, failure_of(str(result.get("content"))), time)
            error = "\n".join(_texts(_blocks(result.get("content"))))
            if words := words_of_refusal(error) or (row.get("holdsPersonsWords") and error):
                stamp = {"id": stable_id(call.id, "told"), "session": self.session, "time": time}
                yield refusal(call, words, stamp)


def _tokens(usage: Json) -> Json:
    return {
        "input": usage.get("input_tokens"),
        "output": usage.get("output_tokens"),
        "cache_read": usage.get("cache_read_input_tokens"),
        "cache_write": usage.get("cache_creation_input_tokens"),
    }


def _ending(call: Json, result: Json, response: Any) -> Iterator[Json]:
    text = "\n".join(_texts(_blocks(result.get("content"))))
    if not isinstance(response, dict):
        response = _response_from(call["tool_name"], text)

    if child := response.get("agentId"):
        role = mapping(call["tool_input"]).get("subagent_type")
        yield {"hook_event_name": "SubagentStart", "agent_id": child, "agent_type": role}
        if conclusion := "\n".join(_texts(_blocks(response.get("content")))):
            yield {"agent_id": child, **said(conclusion)}
    yield returned(result.get("is_error"), **call, tool_response=response, error=text)


def _response_from(tool: str, text: str) -> Json:
    """A subagent's rows have only the text that the model got."""
    if tool == "Read" and (rows := _NUMBERED.findall(text)):
        content = "\n".join(line for _, line in rows)
        return {"file": {"startLine": int(rows[0][0]), "numLines": len(rows), "content": content}}
    if tool == "LSP":
        return {"result": text, "resultCount": None}
    return {"stdout": text, "content": text}


def _prompts(blocks: list[Json]) -> Iterator[Json]:
    """A user's own slash command opens with its message, and a built-in one with its name."""
    typed = []
    for text in _texts(blocks):
        if text.lstrip().startswith("<command-message>"):
            name = _tagged("command-name", text).removeprefix("/")
            typed.append(f"/{name} {_tagged('command-args', text)}".strip())
        elif not _NO_PROMPT.match(text) and (typed_in(text) or "<task-notification>" in text):
            typed.append(text)
    if typed or any(block.get("type") in ("image", "document") for block in blocks):
        yield prompted("\n".join(typed))


def _tagged(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()


def _blocks(content: Any) -> list[Json]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return list(map(mapping, content)) if isinstance(content, list) else []


def _texts(blocks: list[Json]) -> list[str]:
    return [block["text"] for block in blocks if block.get("type") == "text"]
