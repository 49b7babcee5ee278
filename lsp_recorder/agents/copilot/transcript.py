"""Reads Copilot CLI's `events.jsonl`, which has the rows of its subagents too."""

from collections.abc import Iterator

from lsp_recorder.agents.transcript import Past, Transcript, prompted, returned, time_of
from lsp_recorder.model.base import Json, mapping, stable_id
from lsp_recorder.model.events import Event, Identified
from lsp_recorder.model.steps import Message, Statement, Tokens, Usage


class Events(Transcript):
    def __init__(self, session: str) -> None:
        super().__init__(session)
        self._asked: dict[str, Json] = {}

    def read(self, row: Json) -> Iterator[Past | Event]:
        data, time, child = mapping(row.get("data")), time_of(row), row.get("agentId")
        stamp: Json = {
            "id": stable_id(row.get("id")),
            "session": child or self.session,
            "time": time,
        }
        match row.get("type"):
            case "user.message" if child or is_typed(data):
                yield Past(time, {"agent_id": child} | prompted(data["content"]))
            case "tool.execution_start":
                call = {"tool_name": data["toolName"], "tool_input": data["arguments"]}
                self._asked[data["toolCallId"]] = call
            case "tool.execution_complete" if data["toolCallId"] in self._asked:
                result = {"text_result_for_llm": mapping(data.get("result")).get("content")}
                call = self._asked[data["toolCallId"]] | {"tool_result": result, "agent_id": child}
                yield Past(time, returned(not data["success"], **call))
            case "session.usage_record":
                usage = data["usage"]
                yield Identified(stamp["session"], usage.get("model"))
                yield Usage(**stamp, model=usage.get("model"), tokens=_tokens(usage))
            case "assistant.message" if data.get("content"):
                yield Message(**stamp, role="assistant", text=data["content"])
                if not data.get("toolRequests") and stamp["session"] == self.session:
                    stamp["id"] = stable_id(stamp["id"])  # its hook lacks the closing words
                    yield Statement(**stamp, topic="closing", text=data["content"])


def is_typed(message: Json) -> bool:
    return message.get("source") in (None, "user") and not message.get("isAutopilotContinuation")


def _tokens(usage: Json) -> Tokens:
    cached, written = usage.get("cacheReadTokens"), usage.get("cacheWriteTokens")
    fresh = usage["inputTokens"] - (cached or 0) - (written or 0)
    return Tokens(input=fresh, output=usage["outputTokens"], cache_read=cached, cache_write=written)
