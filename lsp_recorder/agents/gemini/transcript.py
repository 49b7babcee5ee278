"""Reads Gemini CLI's chat."""

from collections.abc import Iterable, Iterator

from lsp_recorder.agents.transcript import (
    Past,
    Rewind,
    Transcript,
    lasted,
    prompted,
    returned,
    said,
    time_of,
)
from lsp_recorder.agents.typed_text import typed_in
from lsp_recorder.model.base import Json, mapping, stable_id
from lsp_recorder.model.events import Event, Identified
from lsp_recorder.model.steps import Message, Tokens, Usage

# Its chat has these as the user's rows, with no mark.
_NOT_TYPED = (
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "I ran the following shell command:\n",
    "System: Potential loop detected",
)
_AT_LEAST_LATER = 1  # seconds from the last message to a rewind


class Chat(Transcript):
    def as_hooks(self, rows: Iterable[Json]) -> Iterator[Past]:
        """A message is written again whenever it grows."""
        messages = {row["id"]: row for row in rows if isinstance(row.get("id"), str)}
        return super().as_hooks(messages.values())

    def read(self, row: Json) -> Iterator[Past | Event]:
        self.may_have_rewound |= "$rewindTo" in row
        time, text = time_of(row), text_of(row)
        if row.get("type") == "user" and not text.startswith(_NOT_TYPED):
            if asked := typed_in(text_of(row, "displayContent") or text):
                yield Past(time, prompted(asked))
        elif row.get("type") == "gemini":
            yield from self._of_the_model(row, time, text)

    def rewinds(self, rows: list[Json]) -> Iterator[Rewind]:
        """A rewind names the first message that it drops. It has no time of its own."""
        messages: dict[str, Json] = {}
        for row in rows:
            if row.get("$rewindTo") in messages:
                dropped = list(messages)[list(messages).index(row["$rewindTo"]) :]
                dead = [messages.pop(name) for name in dropped]
                time = max(map(time_of, dead)) + _AT_LEAST_LATER
                yield from (Rewind(prompt, time) for prompt in self.prompt_times(dead))
            elif isinstance(row.get("id"), str):
                messages[row["id"]] = row

    def _of_the_model(self, row: Json, time: float, text: str) -> Iterator[Past | Event]:
        stamp: Json = {"session": self.session, "time": time}
        if text:
            yield Past(time, said(text))
            yield Message(**stamp, id=stable_id(row["id"], "text"), role="assistant", text=text)
        for call in row.get("toolCalls") or ():
            if call.get("result"):
                yield _ending(call, time)

        if counts := mapping(row.get("tokens")):
            tokens = Tokens(
                input=counts["input"] - counts["cached"],
                output=counts["output"] + (counts.get("thoughts") or 0),
                cache_read=counts["cached"],
            )
            yield Identified(self.session, row.get("model"))
            yield Usage(**stamp, id=stable_id(row["id"]), model=row.get("model"), tokens=tokens)


def _ending(call: Json, began: float) -> Past:
    result = call["result"][0]["functionResponse"]["response"]
    ended = time_of(call) or began
    response = {"llmContent": result.get("output"), "error": result.get("error")}
    named = {"tool_name": call["name"], "tool_use_id": call["id"], "tool_input": call["args"]}
    return Past(ended, returned(False, **named, tool_response=response, **lasted(began, ended)))


def text_of(row: Json, key: str = "content") -> str:
    content = row.get(key) or ""
    if isinstance(content, str):
        return content
    return "".join(part.get("text", "") for part in content if not part.get("thought"))
