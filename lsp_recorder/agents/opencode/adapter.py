"""OpenCode 1 and 2. One plugin sets the servers, and turns its events into the common shape."""

import json
import re
from collections.abc import Iterator
from importlib.resources import files as resources
from typing import ClassVar

from lsp_recorder.agents.adapter import LSP_HINT, MCP_HINT
from lsp_recorder.agents.hook_events import HookAdapter, exited
from lsp_recorder.agents.opencode import saved as database
from lsp_recorder.agents.settings_files import AgentFile, OwnFile
from lsp_recorder.agents.setup import Setup
from lsp_recorder.agents.transcript import (
    SAID,
    Past,
    Saved,
    closing_words_only,
)
from lsp_recorder.capture import layout
from lsp_recorder.model.base import Json, mapping, stable_id
from lsp_recorder.model.events import CallEnded, Event
from lsp_recorder.model.places import Diagnostic
from lsp_recorder.model.ranges import Ranges
from lsp_recorder.model.steps import Action, Diagnostics

# Under these ids our command replaces the built-in server, which would otherwise run beside it.
_BUILT_IN = {".py": "pyright", ".ts": "typescript", ".go": "gopls", ".rs": "rust", ".c": "clangd"}
_OTHER_BUILT_IN = (
    *("astro", "bash", "biome", "clojure-lsp", "csharp", "dart", "deno", "dockerfile", "eslint"),
    *("elixir-ls", "fsharp", "gleam", "haskell-language-server", "jdtls", "julials", "kotlin-ls"),
    *("lua-ls", "nixd", "ocaml-lsp", "oxlint", "php intelephense", "prisma", "razor", "ruby-lsp"),
    *("sourcekit-lsp", "svelte", "terraform", "texlab", "tinymist", "ty", "vue", "yaml-ls", "zls"),
)


class OpenCode(HookAdapter):
    name = program = "opencode"
    title = "OpenCode"
    install = "npm install -g opencode-ai"
    tested = ("1.19", "2.2")
    takes_flat_answers = True
    commit_sign = "opencode"
    session_variable = "OPENCODE_SESSION_ID"
    actions: ClassVar[dict[str, Action]] = {
        "read": "read",
        "grep": "search",
        "lsp": "lookup",
        "skill": "skill",
        **dict.fromkeys(("bash", "shell"), "shell"),
        **dict.fromkeys(("task", "subagent"), "agent"),
        **dict.fromkeys(("edit", "write", "multiedit", "patch", "apply_patch"), "edit"),
    }

    def has_lsp_tool(self) -> bool:
        return self._is_version_1()

    def _is_version_1(self) -> bool:
        return (self.version() or "1.").startswith("1.")

    def files(self, setup: Setup) -> list[AgentFile]:
        folder = ".opencode" if setup.repo else f"{layout.user_config()}/opencode"
        return [OwnFile(f"{folder}/plugins/lsp-recorder.js", _plugin(setup))]

    def advice(self, setup: Setup) -> list[str]:
        if not self._is_version_1():
            return ["If its background service is running, run `opencode service restart`."]
        return [
            "OpenCode gives the model its LSP tool only with "
            "OPENCODE_EXPERIMENTAL_LSP_TOOL=true set."
        ]

    def events(self, payload: Json, time: float) -> Iterator[Event]:
        yield from super().events(payload, time)
        response, session = (
            mapping(payload.get("tool_response")),
            payload.get("agent_id") or payload["session_id"],
        )
        for path, items in mapping(mapping(response.get("metadata")).get("diagnostics")).items():
            # The result lists every file's; the model gets the errors of those that the text names.
            errors = [
                item
                for item in items
                if item.get("severity") == 1 and path in response.get("output", "")
            ]
            if errors:
                shown = [_diagnostic(path, item) for item in errors]
                yield Diagnostics(
                    id=stable_id(session, time, path),
                    session=session,
                    time=time,
                    path=path,
                    source="agent",
                    items=shown,
                )

    def finish(self, ended: CallEnded, payload: Json) -> None:
        if ended.outcome == "failed":
            return
        response = mapping(payload.get("tool_response"))
        details, action = mapping(response.get("metadata")), ended.call.action
        ended.output = _output_in(response)
        if action == "shell":
            _read_shell_result(ended, details)
        elif action == "read":
            ended.lines = _lines_read(ended.output, mapping(details.get("display")))
        elif action == "search":
            ended.output = re.sub(
                r"(?m)^  Line (\d+): |(?<=\w):$", lambda m: f"{m[1]}:" if m[1] else "", ended.output
            )
        elif action == "lookup":
            ended.shows_all = not details.get("truncated")
        elif action == "agent":
            ended.child = details.get("sessionId") or details.get("sessionID")

    def saved_sessions(self) -> Iterator[Saved]:
        return database.sessions()

    def past(self, saved: Saved) -> Iterator[Past]:
        return closing_words_only(_with_words(database.events(saved)))


def _with_words(events: Iterator[Past]) -> Iterator[Past]:
    """All the agent's words, as the plugin sends them."""
    for event in events:
        if text := event.payload.get("last_assistant_message"):
            yield Past(event.time, event.payload | {"hook_event_name": SAID, "text": text})
        yield event


def _output_in(response: Json) -> str:
    """Version 2 gives parts, of which all but the first are its own remarks."""
    content = response.get("output") or response.get("content") or ""
    return content if isinstance(content, str) else content[0].get("text") or ""


def _read_shell_result(ended: CallEnded, details: Json) -> None:
    exited(ended, details.get("exit"))
    ended.background = details.get("status") == "running"
    if details.get("timeout"):
        ended.outcome, ended.failure = "failed", "timeout"


def _lines_read(output: str, shown: Json) -> Ranges:
    if "lineStart" in shown:
        return [(shown["lineStart"], shown["lineEnd"])]
    heading = re.match(r"Read file .*, lines (\d+)-(\d+)\n", output)
    return [(int(heading[1]), int(heading[2]))] if heading else []


def _plugin(setup: Setup) -> str:
    servers = {
        next((_BUILT_IN[e] for e in server.extensions if e in _BUILT_IN), server.name): {
            "command": setup.proxied(server),
            "extensions": list(server.extensions),
        }
        for server in setup.servers
    }
    values = {
        "launcher": str(setup.launcher),
        "servers": servers,
        "unwanted": [id for id in (*_BUILT_IN.values(), *_OTHER_BUILT_IN) if id not in servers],
        "mcp": setup.settings.mcp,
        "hint": setup.settings.hint and (MCP_HINT if setup.settings.mcp else LSP_HINT),
        "mcpHint": setup.settings.hint and MCP_HINT,
    }
    folder = resources("lsp_recorder.agents.opencode")
    plugin = (folder / "plugin.js").read_text().replace("SETUP", json.dumps(values))
    if setup.repo is None:
        plugin = plugin.partition("export default")[0] + (folder / "for_user.js").read_text()
    return plugin


def _diagnostic(path: str, item: Json) -> Diagnostic:
    start = item["range"]["start"]
    return Diagnostic(
        path=path,
        line=start["line"] + 1,
        text="unknown",
        severity="error",
        message=item["message"],
        key="",
    )
