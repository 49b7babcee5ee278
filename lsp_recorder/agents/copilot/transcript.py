"""Reads Copilot CLI's `events.jsonl`, which has the rows of its subagents too."""

from collections.abc import Iterator

from lsp_recorder.agents.dialogue import decision, refusal
from lsp_recorder.agents.transcript import Past, Transcript, prompted, returned, time_of
from lsp_recorder.agents.typed_text import typed_in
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
            case "user.message" if data.get("delivery") == "steering" and is_typed(data):
                yield Message(**stamp, role="user", act="steered", text=typed_in(data["content"]))
            case "human_response.recorded":
                yield from _responded(mapping(data.get("response")), stamp)
            case "permission.completed" if mapping(data.get("result")).get("feedback"):
                tool = self._asked.get(data["toolCallId"], {}).get("tool_name", "A call")
                yield refusal(tool, data["result"]["feedback"], stamp)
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


def _responded(response: Json, stamp: Json) -> Iterator[Message]:
    """To a plan, or to a form whose fields are the questions."""
    if response.get("responseKind") == "exit_plan_mode" and response.get("approved"):
        plan = response.get("planContent") or response.get("summary")
        yield Message(**stamp, role="assistant", act="plan", text=plan)
    elif response.get("responseKind") == "exit_plan_mode" and response.get("feedback"):
        yield refusal("The plan", response["feedback"], stamp)

    fields = mapping(mapping(response.get("requestedSchema")).get("properties"))
    for name, value in mapping(response.get("content")).items():
        field = mapping(fields.get(name))
        titles = {str(each): str(each) for each in field.get("enum") or ()}
        titles |= {str(each["const"]): each["title"] for each in field.get("oneOf") or ()}
        asked = [response.get("message"), field.get("title") if len(fields) > 1 else None]
        question = {
            "question": " ".join(filter(None, asked)),
            "options": [{"label": title} for title in titles.values()],
        }
        chosen = [
            titles.get(str(each), str(each))
            for each in (value if isinstance(value, list) else [value])
        ]
        yield decision(question, chosen, stamp | {"id": stable_id(stamp["id"], name)})


def is_typed(message: Json) -> bool:
    return message.get("source") in (None, "user") and not message.get("isAutopilotContinuation")


def _tokens(usage: Json) -> Tokens:
    cached, written = usage.get("cacheReadTokens"), usage.get("cacheWriteTokens")
    fresh = usage["inputTokens"] - (cached or 0) - (written or 0)
    return Tokens(input=fresh, output=usage["outputTokens"], cache_read=cached, cache_write=written)
