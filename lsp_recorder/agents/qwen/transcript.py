"""Reads Qwen Code's chat."""

from collections.abc import Iterator

from lsp_recorder.agents.row_tree import RowTree
from lsp_recorder.agents.transcript import Past, prompted, returned, said, time_of
from lsp_recorder.agents.typed_text import typed_in
from lsp_recorder.model.base import Json, mapping, stable_id
from lsp_recorder.model.events import Event
from lsp_recorder.model.steps import Message, Tokens, Usage


class Chat(RowTree):
    def __init__(self, session: str) -> None:
        super().__init__(session)
        self._asked: dict[str, Json] = {}
        self._command: str | None = None  # as it was typed, if the next prompt is its expansion

    def read(self, row: Json) -> Iterator[Past | Event]:
        self.follow_tree(row)
        for payload in (*self._prompt_in(row), *self._parts_of(row)):
            yield Past(time_of(row), {"cwd": row.get("cwd")} | payload)

        stamp: Json = {"session": self.session, "time": time_of(row)}
        if row.get("subtype") == "mid_turn_user_message":
            text = typed_in(_text_of(row))
            yield Message(
                **stamp, id=stable_id(row["uuid"], "text"), role="user", act="steered", text=text
            )
        if row.get("type") != "assistant":
            return

        if usage := mapping(row.get("usageMetadata")):
            cached = usage.get("cachedContentTokenCount")
            tokens = Tokens(
                input=usage["promptTokenCount"] - (cached or 0),
                output=usage["candidatesTokenCount"],
                cache_read=cached,
            )
            yield Usage(**stamp, id=stable_id(row["uuid"]), model=row.get("model"), tokens=tokens)
        if text := _text_of(row):
            yield Message(**stamp, id=stable_id(row["uuid"], "text"), role="assistant", text=text)

    def _prompt_in(self, row: Json) -> Iterator[Json]:
        details = mapping(row.get("systemPayload"))
        if row.get("subtype") == "slash_command" and details.get("sentToModel"):
            self._command = details.get("rawCommand")
        elif row.get("type") == "user" and row.get("provenance") in (None, "real_user"):
            if text := self._command or details.get("displayText") or _text_of(row):
                yield prompted(text)
            self._command = None

    def _parts_of(self, row: Json) -> Iterator[Json]:
        for part in mapping(row.get("message")).get("parts", ()):
            call, answer = part.get("functionCall"), part.get("functionResponse")
            if call:
                named = {"tool_name": call["name"], "tool_use_id": call["id"]}
                self._asked[call["id"]] = named | {
                    "tool_input": call["args"],
                    "cwd": row.get("cwd"),
                }
            elif row["type"] == "assistant" and part.get("text") and not part.get("thought"):
                yield said(part["text"])
            elif answer and answer["id"] in self._asked:
                error = answer["response"].get("error")
                response = {"llmContent": answer["response"].get("output")}
                yield returned(
                    error, **self._asked[answer["id"]], error=error, tool_response=response
                )


def _text_of(row: Json) -> str:
    parts = mapping(row.get("message")).get("parts", ())
    return "".join(part.get("text", "") for part in parts if not part.get("thought"))
