"""The locations in a lookup's result, as the model read them."""

import os
import re
from collections.abc import Iterator

from lsp_recorder.capture import layout
from lsp_recorder.capture.spelling import real_path
from lsp_recorder.model.base import Json
from lsp_recorder.model.events import Call

Printed = list[tuple[str, int, int | None]]  # path, line and column


def places_in(prose: str, call: Call) -> Printed:
    """From an agent's own LSP tool, or a bridge."""

    def resolved(name: str) -> str:
        return real_path(os.path.join(call.cwd, name))

    found: Printed = []
    path = call.path or ""
    for whole_row in prose.split("\n"):
        row = whole_row[:1000]
        if heading := re.fullmatch(r" *(\S.*\.\w{1,10}):", row):
            path = resolved(heading[1])
        elif calls := re.search(r"\[calls at: ([\d:, ]+)\]$", row):
            found += [(path, *_position(*at)) for at in re.findall(r"(\d+):(\d+)", calls[1])]
        elif line := re.search(r"(?: Line |^ +(?=\d+:\d+$))(\d{1,9})(?::(\d{1,9}))?", row):
            found.append((path, *_position(line[1], line[2])))
        elif full := re.search(r"(\S+\.\w{1,10}):(\d{1,9})(?::(\d{1,9}))?(?: \[.*\])?$", row):
            # A name with spaces reaches back to the start of the row, or to its lead-in.
            whole = re.sub(r"^(?:Defined in |\d+\. |.*\) - |.*\d: | +)", "", row[: full.end(1)])
            name = whole if os.path.exists(resolved(whole)) else full[1]
            found.append((resolved(name), *_position(full[2], full[3])))
    return found


def _position(line: str, column: str | None) -> tuple[int, int | None]:
    return int(line), int(column) if column else None


def places_in_our_answer(payload: Json, cwd: str) -> Printed:
    """They stand in for the MCP server's own record, which an imported session lacks."""
    worktree = layout.find_worktree(cwd)
    root = worktree.root if worktree else cwd
    text = "\n".join(_texts_in(payload.get("tool_response") or payload.get("tool_result")))
    rows = re.findall(r"(?m)^ *(\S.{0,500}?):(\d{1,9})  ", text)
    return list(dict.fromkeys((os.path.join(root, path), int(line), None) for path, line in rows))


def _texts_in(value: object) -> Iterator[str]:
    """Each agent wraps an MCP result in its own way."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(part)
