"""What an edit tool was told to do to files. Only an import needs this: hooks see the files."""

import os
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lsp_recorder.capture.spelling import real_path
from lsp_recorder.model.base import Json, mapping
from lsp_recorder.model.events import Call

_HEADING = re.compile(r"(?m)^\*\*\* (Add|Update|Delete) File: (.+)\n(?:\*\*\* Move to: (.+)\n)?")
_HUNK = re.compile(r"(?m)^@@(?: -(\d{1,9})\S* \+(\d{1,9}))?.*\n")


class Replacement(NamedTuple):
    old: str
    new: str
    everywhere: bool = False
    line: int = 1  # `old` is looked for from here on


@dataclass
class FileWrite:
    path: str
    before: str | None = None  # the whole text, if the transcript has it
    content: str | None = None  # the whole new text
    replacements: list[Replacement] = field(default_factory=list)
    creates: bool = False
    deletes: bool = False
    moved_to: str | None = None

    def applied_to(self, text: str) -> str | None:
        """None if this cannot have been done to that text."""
        if self.content is not None:
            return self.content
        if not self.replacements and not self.moved_to:
            return None

        for old, new, everywhere, line in self.replacements:
            if old not in text:
                text = text.replace("\r\n", "\n").removesuffix("\n") + "\n"
            start = len("".join(text.splitlines(keepends=True)[: line - 1])) if line > 1 else 0
            if old not in text[start:]:
                return None
            text = text[:start] + text[start:].replace(old, new, -1 if everywhere and old else 1)
        return text

    def undone_in(self, text: str) -> str | None:
        """The text before, if this one has the whole result."""
        back = [Replacement(each.new, each.old) for each in reversed(self.replacements)]
        is_telling = all(each.old.strip() and text.count(each.old) == 1 for each in back)
        return FileWrite(self.path, replacements=back).applied_to(text) if is_telling else None


def writes_of(call: Call, payload: Json) -> list[FileWrite]:
    """For an edit call that succeeded. Agents differ in little but the names of the arguments."""
    given = payload.get("tool_input")
    arguments = mapping(given)
    patch = given if isinstance(given, str) else _text(arguments, "command", "patchText", "input")

    if changes := mapping(arguments.get("changes")):
        writes = [_from_change(path, mapping(change)) for path, change in changes.items()]
    elif call.path and call.tool == "Delete":
        writes = [FileWrite(call.path, deletes=True)]
    elif call.path:
        writes = [_from_arguments(call.path, arguments, mapping(payload.get("tool_response")))]
    else:
        writes = _from_patch(patch or "")

    for write in writes:
        write.path = real_path(os.path.join(call.cwd, write.path))
        if write.moved_to:
            write.moved_to = real_path(os.path.join(call.cwd, write.moved_to))
    return writes


def _from_arguments(path: str, arguments: Json, response: Json) -> FileWrite:
    write = FileWrite(path, _text(response, "originalFile", "originalFileContents"))
    write.content = _text(arguments, "content", "contents", "file_text")
    write.creates = response.get("type") == "create"

    # Claude Code's result has the strings as it matched them, which the model's may differ from.
    edits = [response] if "oldString" in response else arguments.get("edits") or [arguments]
    for edit in map(mapping, edits):
        old = _text(edit, "old_string", "oldString", "old_str")
        new = _text(edit, "new_string", "newString", "new_str")
        everywhere = bool(edit.get("replace_all") or edit.get("replaceAll"))
        if old is not None and new is not None:
            write.replacements.append(Replacement(old, new, everywhere))
    return write


def _from_change(path: str, change: Json) -> FileWrite:
    """As Codex reports a patch that it applied."""
    content = _text(change, "content")
    if change.get("type") == "add":
        return FileWrite(path, content=content)
    if change.get("type") == "delete":
        return FileWrite(path, before=content, deletes=True)
    replacements = _hunks(_text(change, "unified_diff") or "")
    return FileWrite(path, replacements=replacements, moved_to=_text(change, "move_path"))


def _from_patch(patch: str) -> list[FileWrite]:
    """The `apply_patch` format: a heading for each file, and hunks with no line numbers."""
    writes = []
    parts = _HEADING.split(patch)
    for index in range(1, len(parts), 4):
        verb, path, moved_to, body = parts[index : index + 4]
        write = FileWrite(path, deletes=verb == "Delete", moved_to=moved_to)
        if verb == "Add":
            write.content = _side(body, "+")
        else:
            write.replacements = _hunks(body)
        writes.append(write)
    return writes


def _hunks(diff: str) -> list[Replacement]:
    parts = [None, None, *_HUNK.split(diff)]
    replacements = []
    for line, body in zip(parts[1::3], parts[2::3], strict=True):
        old, new = _side(body or "", " -"), _side(body or "", " +")
        if old != new:
            replacements.append(Replacement(old, new, line=int(line or 1)))
    return replacements


def _side(hunk: str, marks: str) -> str:
    rows = (row for row in hunk.split("\n") if row and row[0] in marks)
    return "".join(f"{row[1:]}\n" for row in rows)


def _text(fields: Json, *names: str) -> str | None:
    values: list[Any] = [fields.get(name) for name in names]
    return next((value for value in values if isinstance(value, str)), None)
