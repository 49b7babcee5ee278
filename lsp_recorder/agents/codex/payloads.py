"""Hook payloads and token counts, as both forms of a rollout give them."""

from typing import Any
from urllib.parse import unquote

from lsp_recorder.agents.transcript import (
    returned,
)
from lsp_recorder.model.base import Json, mapping


def usage_tokens(usage: Json) -> Json:
    cached, written = usage.get("cached_input_tokens"), usage.get("cache_write_input_tokens")
    return {
        "input": usage["input_tokens"] - (cached or 0) - (written or 0),
        "output": usage["output_tokens"],
        "cache_read": cached,
        "cache_write": written,
    }


def called(name: str, tool: str, arguments: Json, response: Any, failed: bool = False) -> Json:
    return returned(
        failed, tool_use_id=name, tool_name=tool, tool_input=arguments, tool_response=response
    )


def patched(name: str, changes: Json, is_applied: bool) -> Json:
    moved_to = (mapping(change).get("move_path") for change in changes.values())
    headings = "".join(f"*** Update File: {path}\n" for path in (*changes, *moved_to) if path)
    arguments = {"command": headings, "changes": changes}
    return called(name, "apply_patch", arguments, None, failed=not is_applied)


def path_in(cwd: object) -> str:
    """Codex writes it as a path in some rows, and as a URL in others."""
    text = str(cwd or "")
    return unquote(text.removeprefix("file://")) if text.startswith("file://") else text
