"""Reads Codex's rollout, which has an item for each thing that happened."""

from collections.abc import Iterable, Iterator
from itertools import dropwhile

from lsp_recorder.agents.codex.older_rollout import OlderRollout
from lsp_recorder.agents.codex.payloads import called, patched, path_in, usage_tokens
from lsp_recorder.agents.dialogue import told_by
from lsp_recorder.agents.transcript import (
    Past,
    Rewind,
    Transcript,
    prompted,
    said,
    time_of,
)
from lsp_recorder.agents.typed_text import typed_in
from lsp_recorder.model.base import Json, mapping, parse_line, stable_id
from lsp_recorder.model.events import Event
from lsp_recorder.model.steps import Message, Tokens, Usage

_ROLLED_BACK = "thread_rolled_back"
_ITEMS = ("UserMessage", "AgentMessage", "CommandExecution")


class Rollout(Transcript):
    def __init__(self, session: str) -> None:
        super().__init__(session)
        self._context: Json = {}  # what all payloads of a turn share
        self._older: OlderRollout | None = None
        self._turn: str | None = None  # of the last prompt
        self._questions: dict[str, Json] = {}  # of the call that waits for its answers

    @property
    def is_between_calls(self) -> bool:
        return not self._questions

    def as_hooks(self, rows: Iterable[Json]) -> Iterator[Past]:
        own = _without_copied_history(list(rows))
        if not any(item_of(row).get("type") in _ITEMS for row in own):
            self._older = OlderRollout()
        return super().as_hooks(own)

    def read(self, row: Json) -> Iterator[Past | Event]:
        time, payload, item = time_of(row), mapping(row.get("payload")), item_of(row)
        self.may_have_rewound |= payload.get("type") == _ROLLED_BACK
        if row.get("type") in ("session_meta", "turn_context"):
            self._context = {"cwd": path_in(payload.get("cwd")), "model": payload.get("model")}
        for each in self._older.read(payload, time) if self._older else _from_item(item):
            yield Past(time, self._context | each)

        stamp: Json = {"session": self.session, "time": time}
        if row.get("type") == "token_usage_record":
            name, tokens = stable_id(payload["response_id"]), usage_tokens(payload["usage"])
            yield Usage(**stamp, id=name, model=payload.get("model"), tokens=Tokens(**tokens))
        elif item.get("type") == "AgentMessage":
            yield Message(**stamp, id=stable_id(item["id"]), role="assistant", text=_text_of(item))
        elif row.get("type") == "event_msg" and payload.get("type") == "agent_message":
            name = stable_id(self.session, time, payload["message"])
            yield Message(**stamp, id=name, role="assistant", text=payload["message"])
        elif item.get("type") == "UserMessage":
            if payload.get("turn_id") and payload["turn_id"] == self._turn:
                text = typed_in(_text_of(item))
                yield Message(
                    **stamp, id=stable_id(item["id"]), role="user", act="steered", text=text
                )
            self._turn = payload.get("turn_id")
        elif item.get("type") == "Plan":
            yield Message(
                **stamp, id=stable_id(item["id"]), role="assistant", act="plan", text=item["text"]
            )
        else:
            yield from self._answers(payload, stamp)

    def rewinds(self, rows: list[Json]) -> Iterator[Rewind]:
        """A rollback says how many of the last prompts it drops."""
        live = self.prompt_times(rows)
        for row in rows:
            payload, time = mapping(row.get("payload")), time_of(row)
            if payload.get("type") == _ROLLED_BACK:
                earlier = [prompt for prompt in live if prompt <= time]
                for prompt in earlier[::-1][: payload["num_turns"]]:
                    live.remove(prompt)
                    yield Rewind(prompt, time)

    def _answers(self, payload: Json, stamp: Json) -> Iterator[Message]:
        """No item tells of a question to the user."""
        if payload.get("name") == "request_user_input":
            arguments = parse_line(payload["arguments"].encode(errors="replace"))
            self._questions = {payload["call_id"]: arguments or {}}
        elif asked := self._questions.pop(payload.get("call_id", ""), None):
            stamp["id"] = stable_id(payload["call_id"], "told")
            yield from told_by("", asked, payload.get("output"), stamp)


def item_of(row: Json) -> Json:
    return mapping(mapping(row.get("payload")).get("item"))


def _text_of(item: Json) -> str:
    return "\n".join(part.get("text", "") for part in item["content"])


def _without_copied_history(rows: list[Json]) -> list[Json]:
    """A fork starts with its origin's rows, dated anew. Ids sort by time, and tell them apart."""
    first = mapping(rows[0].get("payload")) if rows else {}
    if not first.get("forked_from_id"):
        return rows

    def is_copied(row: Json) -> bool:
        return bool((mapping(row.get("payload")).get("turn_id") or "") < first["id"])

    return [rows[0], *dropwhile(is_copied, rows)]


def _from_item(item: Json) -> Iterator[Json]:
    match item.get("type"):
        case "UserMessage":
            yield prompted(_text_of(item))
        case "AgentMessage":
            yield said(_text_of(item))
        case "CommandExecution":
            folder = path_in(item.get("cwd"))
            arguments = {"command": item["command"][-1], "workdir": folder}
            yield called(item["id"], "Bash", arguments, item.get("aggregated_output"))
        case "FileChange":
            yield patched(item["id"], item["changes"], item.get("status") in (None, "completed"))
        case "McpToolCall":
            tool = f"mcp__{item['server']}__{item['tool']}"
            yield called(item["id"], tool, item["arguments"], item.get("result"))
