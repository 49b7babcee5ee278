"""Reads a saved Claude Code transcript, of version 2.0 or later, as hook events."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from lsp_recorder.agents.adapter import mapping, or_unread, seconds
from lsp_recorder.agents.saved import Past, lasted, prompted, returned, said
from lsp_recorder.agents.typed_text import typed_in
from lsp_recorder.model.base import Json

# Rows that stand as the user's, though the program wrote them and they begin no turn.
_NO_PROMPT = re.compile(
    r"\s*(?:<(?:local-command-|bash-|command-name>|user-prompt-submit-hook>)"
    r"|\[Request interrupted by user)"
)
_NUMBERED = re.compile(r"(?m)^ *(\d{1,9})[→\t](.*)$")


def saved_events(rows: Iterable[Json]) -> Iterator[Past]:
    reader = _Reader()
    for row in rows:
        data, child = mapping(row.get("data")), None
        if data.get("type") == "agent_progress":  # a subagent's row, within its parent's transcript
            row, child = (
                {"cwd": row.get("cwd"), **mapping(data.get("message"))},
                data.get("agentId"),
            )
        yield from or_unread(reader.read(row, child), row)


def as_payload(use: Json) -> Json:
    return {"tool_name": use["name"], "tool_input": use["input"], "tool_use_id": use["id"]}


def usage_tokens(usage: Json) -> Json:
    return {
        "input": usage.get("input_tokens"),
        "output": usage.get("output_tokens"),
        "cache_read": usage.get("cache_read_input_tokens"),
        "cache_write": usage.get("cache_creation_input_tokens"),
    }


class _Reader:
    def __init__(self) -> None:
        self._asked: dict[str, Past] = {}
        self._counted: set[str] = set()  # messages of subagents

    def read(self, row: Json, child: str | None) -> Iterator[Past]:
        time = seconds(row.get("timestamp")) or 0
        message = mapping(row.get("message"))
        context = {"cwd": row.get("cwd")}
        if child:
            context["agent_id"] = child

        payloads: Iterable[Json] = ()
        if row.get("type") == "assistant" and message.get("model") != "<synthetic>":
            payloads = self._assistant(message, time, context)
        elif row.get("type") == "user":
            payloads = self._user(row, _blocks(message.get("content")), time)
        elif (attached := mapping(row.get("attachment"))).get("commandMode") == "prompt":
            payloads = _prompts(_blocks(attached.get("prompt")))  # typed while the agent worked

        for payload in payloads:
            yield time, context | payload

    def _assistant(self, message: Json, time: float, context: Json) -> Iterator[Json]:
        for block in _blocks(message.get("content")):
            if block.get("type") == "tool_use":
                self._asked[block["id"]] = (time, context | as_payload(block))
            elif block.get("type") == "text" and block["text"].strip():
                yield said(block["text"])

        # All other tokens are read as for a recorded session.
        if "agent_id" in context and "usage" in message and message["id"] not in self._counted:
            self._counted.add(message["id"])
            tokens = usage_tokens(message["usage"])
            yield {"hook_event_name": "Usage", "model": message.get("model"), "tokens": tokens}

    def _user(self, row: Json, blocks: list[Json], time: float) -> Iterator[Json]:
        results = [block for block in blocks if block.get("type") == "tool_result"]
        for block in results:
            if asked := self._asked.pop(block["tool_use_id"], None):
                began, call = asked
                yield from _ending(call | lasted(began, time), block, row.get("toolUseResult"))

        is_written_for_it = any(map(row.get, ("isMeta", "isSidechain", "isCompactSummary")))
        if not results and not is_written_for_it:
            yield from _prompts(blocks)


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
