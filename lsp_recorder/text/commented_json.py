"""Reads and changes JSON that has comments. What stays keeps its text, and no comment goes."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from lsp_recorder.model.base import Json, parse_line

_STRING = r'"(?:[^"\\]|\\.)*"'
_COMMENT = r"//[^\n]*|/\*.*?\*/"
_STRING_OR_COMMENT = re.compile(rf"({_STRING})|{_COMMENT}", re.S)
_BETWEEN = re.compile(rf"(?:[\s,:]|{_COMMENT})*", re.S)
_SCALAR = re.compile(rf"{_STRING}|[\w.+-]+", re.S)
_STRING_OR_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[}}\]])", re.S)
_GONE = object()


def without_comments(text: str) -> str:
    """Line ends stay, so that an error names the right line."""
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)


def json_with_comments(content: bytes) -> Json:
    """As checkers read their settings: a list may end with a comma. Empty if it is not valid."""
    text = without_comments(content.decode("utf-8-sig", errors="replace"))
    return parse_line(_STRING_OR_LAST_COMMA.sub(r"\1", text).encode()) or {}


def comments_in(text: str) -> list[str]:
    return [found[0].strip() for found in _STRING_OR_COMMENT.finditer(text) if not found[1]]


def changed_to(text: str, value: Any) -> str:
    """`text` must be valid."""
    old = _read(text, 0)
    return f"{old.before}{_written(old, value, 0)}{text[old.end :]}"


@dataclass
class _Node:
    before: str  # space, comments and punctuation since the node before it
    text: str
    end: int
    inside: list["_Node"] = field(default_factory=list)  # of an object, keys and values in turn
    last_remarks: str = ""

    @property
    def value(self) -> Any:
        return json.loads(without_comments(self.text))


def _read(text: str, position: int) -> _Node:
    start = _end_of(_BETWEEN, text, position)
    if text[start] not in "[{":
        end = _end_of(_SCALAR, text, start)
        return _Node(text[position:start], text[start:end], end)

    inside, end = [], start + 1
    while text[closing := _end_of(_BETWEEN, text, end)] not in "]}":
        inside.append(_read(text, end))
        end = inside[-1].end
    whole = text[start : closing + 1]
    return _Node(text[position:start], whole, closing + 1, inside, text[end:closing])


def _end_of(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position


def _written(old: _Node, value: Any, depth: int) -> str:
    was = old.value
    if was == value:
        return old.text
    if isinstance(was, dict) and isinstance(value, dict):
        return "{" + _joined(old, *_members(old, value, depth + 1), depth) + "}"
    if isinstance(was, list) and isinstance(value, list):
        return "[" + _joined(old, *_items(old, value, depth + 1), depth) + "]"
    return _fresh(value, depth)


_Entries = list[tuple[str, str]]  # what stands before each, and its text; none if it is removed


def _members(old: _Node, value: dict[str, Any], depth: int) -> tuple[_Entries, list[str]]:
    entries, new = [], dict(value)
    for key, member in zip(old.inside[::2], old.inside[1::2], strict=True):
        now = new.pop(key.value, _GONE)
        text = "" if now is _GONE else key.text + member.before + _written(member, now, depth)
        entries.append((key.before, text))
    return entries, [f"{json.dumps(key)}: {_fresh(each, depth)}" for key, each in new.items()]


def _items(old: _Node, value: list[Any], depth: int) -> tuple[_Entries, list[str]]:
    entries, new = [], list(value)
    for item in old.inside:
        is_kept = new[:1] == [item.value]
        entries.append((item.before, item.text if is_kept else ""))
        if is_kept:
            del new[0]
    return entries, [_fresh(each, depth) for each in new]


def _joined(old: _Node, entries: _Entries, added: list[str], depth: int) -> str:
    margin = "\n" + "  " * depth
    entries.append((old.last_remarks, ""))
    entries += [(f"{margin}  ", text) for text in added]

    left = sum(bool(text) for _, text in entries)
    pieces = []
    for before, text in entries:
        remarks = re.sub(rf"({_COMMENT})|,", r"\1", before, flags=re.S)
        if text:
            left -= 1
            pieces.append(remarks + text + ("," if left else ""))
        elif remarks.strip():
            pieces.append(remarks.rstrip() + "\n")
    return "".join(pieces).rstrip("\n") + margin


def _fresh(value: Any, depth: int) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False).replace("\n", "\n" + "  " * depth)
