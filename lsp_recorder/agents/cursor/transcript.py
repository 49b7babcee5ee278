"""Reads Cursor's transcript. It has no results, and only a prompt has a time, to the minute."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta, timezone

from lsp_recorder.agents.transcript import SAID, Past, prompted, returned, said
from lsp_recorder.agents.typed_text import without_program_blocks
from lsp_recorder.model.base import Json, mapping

_TIMESTAMP = re.compile(
    r"<timestamp>\w+, (\w+ \d+, \d+, \d+:\d+ [AP]M) \(UTC(?:([+-])(\d+)(?::(\d+))?)?\)"
)
_QUERY = re.compile(r"(?s)<user_query>(.*)</user_query>")
_STEP = 0.002  # seconds that keep a turn's rows in their order


def time_in(row: Json) -> float | None:
    found = _TIMESTAMP.search(_text_of(row)) if row.get("role") == "user" else None
    if found is None:
        return None
    offset = timedelta(hours=int(found[3] or 0), minutes=int(found[4] or 0))
    zone = timezone(-offset if found[2] == "-" else offset)
    return datetime.strptime(found[1], "%b %d, %Y, %I:%M %p").replace(tzinfo=zone).timestamp()


def as_hooks(rows: Iterable[Json]) -> Iterator[Past]:
    time = 0.0
    for number, row in enumerate(rows):
        time = max(time, time_in(row) or 0)
        for payload in _payloads_of(row, number):
            time += _STEP
            yield Past(time, payload)


def _payloads_of(row: Json, number: int) -> Iterator[Json]:
    if row.get("role") == "user":
        if query := _QUERY.search(without_program_blocks(_text_of(row))):
            yield prompted(query[1].strip())
        return

    for index, block in enumerate(_blocks(row)):
        # It stands where the model's thinking was.
        if text := str(block.get("text") or "").replace("[REDACTED]", "").strip():
            yield {"hook_event_name": SAID, "text": text}
            yield said(text)
        elif block.get("type") == "tool_use":
            call = {"tool_name": block["name"], "tool_input": block["input"]}
            yield returned(False, **call, tool_use_id=f"{number}.{index}")


def _blocks(row: Json) -> list[Json]:
    return list(map(mapping, mapping(row.get("message")).get("content") or ()))


def _text_of(row: Json) -> str:
    return "\n".join(str(block.get("text") or "") for block in _blocks(row))
