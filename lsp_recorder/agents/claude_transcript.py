"""Reads from Claude Code's transcript what its hooks do not tell."""

import os
from collections.abc import Callable, Iterator
from typing import Any

from lsp_recorder.agents.adapter import Transcript, mapping, seconds
from lsp_recorder.agents.claude_saved import as_payload, usage_tokens
from lsp_recorder.agents.hook_events import failure_of
from lsp_recorder.capture.spelling import real_path
from lsp_recorder.model.base import Json, stable_id
from lsp_recorder.model.events import Call, CallRefused, Continued, Event, Identified, TextGiven
from lsp_recorder.model.places import Diagnostic
from lsp_recorder.model.plans import plan_in_prompt, planning_session
from lsp_recorder.model.steps import Diagnostics, Mark, Message, Prompt, Tokens, Usage

_PATH_KEYS = ("filePath", "filename", "path")
_TEXT_KEYS = ("content", "snippet")


class ClaudeTranscript(Transcript):
    def __init__(self, session: str, call_of: Callable[[str, Json], Call]) -> None:
        super().__init__(session)
        self._call_of = call_of
        self._calls: dict[str, tuple[Json, Json]] = {}

    @property
    def is_between_calls(self) -> bool:
        return not self._calls

    def read(self, row: Json) -> Iterator[Event]:
        if row.get("type") == "cost-state":
            yield from self._totals(row)
        time = seconds(row.get("timestamp"))
        if time is None:
            return
        stamp: Json = {"id": stable_id(row.get("uuid")), "session": self.session, "time": time}
        message = mapping(row.get("message"))
        if row.get("type") == "assistant":
            yield from self._assistant(row, message, stamp)
        elif row.get("type") == "user":
            yield from self._user(row, message.get("content"), stamp)
        elif row.get("subtype") == "compact_boundary":
            yield Mark(**stamp, event="compacted")
        elif attached := mapping(row.get("attachment")):
            yield from _attached(attached, stamp)

    def _totals(self, row: Json) -> Iterator[Event]:
        """All that the program has spent since it began. Only this counts a compaction's tokens."""
        for model, spent in mapping(row.get("modelUsage")).items():
            tokens = Tokens(
                input=spent.get("inputTokens"),
                output=spent.get("outputTokens"),
                cache_read=spent.get("cacheReadInputTokens"),
                cache_write=spent.get("cacheCreationInputTokens"),
            )
            yield Usage(
                id=stable_id(self.session, model, row["startTime"]),
                session=self.session,
                time=(row["startTime"] + row["totalDuration"]) / 1000,
                model=model,
                tokens=tokens,
                total_since=row["startTime"] / 1000,
            )

    def _assistant(self, row: Json, message: Json, stamp: Json) -> Iterator[Event]:
        if message.get("model") == "<synthetic>":
            return
        yield Identified(self.session, model=message.get("model"))
        if usage := mapping(message.get("usage")):
            # Each block of a message is a row that repeats its usage. The same id counts once.
            tokens = Tokens(**usage_tokens(usage))
            once = {**stamp, "id": stable_id(message["id"])}
            yield Usage(**once, model=message.get("model"), tokens=tokens)
        for block in message["content"]:
            if block["type"] == "tool_use":
                self._calls[block["id"]] = (block, row)
            elif block["type"] == "text":
                yield Message(**stamp, role="assistant", text=block["text"])

    def _user(self, row: Json, content: Any, stamp: Json) -> Iterator[Event]:
        if isinstance(content, str):
            self._calls.clear()
            if plan := plan_in_prompt(content):
                yield Continued(planning_session(plan))
            if row.get("isSidechain") and row.get("parentUuid") is None:
                yield Prompt(**stamp, text=content, origin="agent")
            return
        for block in content or ():
            asked = self._calls.pop(block.get("tool_use_id"), None)
            if asked and block.get("is_error"):
                use, context = asked
                paths = {k: v for k, v in mapping(use["input"]).items() if "path" in k.lower()}
                payload = {**as_payload(use), "tool_input": paths, "cwd": context.get("cwd")}
                call = self._call_of(self.session, payload)
                yield CallRefused(call, failure_of(str(block.get("content"))), stamp["time"])


def _attached(attached: Json, stamp: Json) -> Iterator[Event]:
    """An @ mention, an editor's selection, a file that changed and the project's instructions all
    have a path and a text, each at a depth of its own."""
    if attached.get("type") == "diagnostics":
        for file in attached["files"]:
            yield _diagnostics(file, {**stamp, "id": stable_id(stamp["id"], file["uri"])})
        return

    content, listed = mapping(attached.get("content")), attached.get("files")
    holders = [
        attached,
        content,
        content.get("file"),
        *(listed if isinstance(listed, list) else ()),
    ]
    for holder in map(mapping, holders):
        path, text = _first_text(holder, _PATH_KEYS), _first_text(holder, _TEXT_KEYS)
        if path and text and os.path.isabs(path):
            name, first = (
                stable_id(stamp["id"], path),
                holder.get("startLine") or holder.get("lineStart"),
            )
            yield TextGiven(
                name, stamp["session"], stamp["time"], real_path(path), text, first or 1
            )


def _first_text(holder: Json, keys: tuple[str, ...]) -> str | None:
    return next((holder[key] for key in keys if isinstance(holder.get(key), str)), None)


def _diagnostics(file: Json, stamp: Json) -> Diagnostics:
    path = real_path(file["uri"].removeprefix("file://"))
    items = [
        Diagnostic(
            path=path,
            line=item["range"]["start"]["line"] + 1,
            column=item["range"]["start"]["character"] + 1,
            text="unknown",
            severity={"info": "information"}.get(word := item["severity"].lower(), word),  # type: ignore[arg-type]
            message=item["message"],
            code=None if item.get("code") is None else str(item["code"]),
            key="",
        )
        for item in file["diagnostics"]
    ]
    return Diagnostics(**stamp, path=path, source="agent", items=items)
