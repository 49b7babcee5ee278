"""Claude Code: a local plugin carries the servers and the hooks; the transcript has the rest."""

import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, ClassVar

from lsp_recorder.agents.adapter import (
    Past,
    Problem,
    Setup,
    Transcript,
    mapping,
    prompted,
    returned,
    seconds,
    tail_of,
)
from lsp_recorder.agents.hook_events import HookAdapter, failure_of, hook_table, places_in
from lsp_recorder.capture import layout
from lsp_recorder.git import hooks
from lsp_recorder.model.base import Json, RecorderError, stable_id
from lsp_recorder.model.events import (
    CallEnded,
    CallRefused,
    Event,
    Identified,
)
from lsp_recorder.model.places import Diagnostic
from lsp_recorder.model.steps import (
    Action,
    Diagnostics,
    Message,
    Prompt,
    Tokens,
    Usage,
)
from lsp_recorder.store.changes import read_json, write_json

_PLUGIN = "lsp-recorder"
_SETTINGS = Path(".claude/settings.local.json")
_PREVIEW = 2000  # of a long output, which the model gets as a file


class ClaudeCode(HookAdapter):
    name = "claude-code"
    title = "Claude Code"
    program = "claude"
    install = "npm install -g @anthropic-ai/claude-code"
    session_variable = "CLAUDE_CODE_SESSION_ID"
    actions: ClassVar[dict[str, Action]] = {
        "Read": "read",
        "Grep": "search",
        "Bash": "shell",
        "LSP": "lookup",
        "Skill": "skill",
        **dict.fromkeys(("Edit", "MultiEdit", "Write", "NotebookEdit"), "edit"),
        **dict.fromkeys(("Agent", "Task"), "agent"),
    }

    def connect(self, setup: Setup) -> list[str]:
        settings, market = setup.untracked(str(_SETTINGS)), _market(setup)
        for name, content in _plugin(setup).items():
            write_json(setup.folder / name, content)
        with setup.files.json(settings) as local:
            _remove_ours(local, keep=market)  # left from before the repository was moved
        # Unless git ignores the file by now, Claude Code adds it to the user's global ignore file.
        hooks.set_excluded(setup.repo, hooks.excluded(setup.repo) | {str(_SETTINGS)})
        if not _is_registered(setup):
            _claude(setup, "marketplace", "add", str(setup.folder), "--scope", "local")
            _claude(setup, "install", f"{_PLUGIN}@{market}", "--scope", "local")
        told = []
        for rival, extensions in _rivals(setup).items():
            with setup.files.json(settings) as local:
                local.setdefault("enabledPlugins", {})[rival] = False
            write_json(setup.folder / "rivals.json", {**_displaced(setup), rival: True})
            told.append(
                f"Turned off the plugin {rival} in this repository: "
                f"it would have taken {', '.join(extensions)} files past the recorder."
            )
        return told

    def disconnect(self, setup: Setup) -> list[str]:
        told = []
        if self.is_installed() and _market(setup) in _known_markets():
            try:
                _claude(setup, "marketplace", "remove", _market(setup))
            except RecorderError as error:
                told.append(str(error))
        shutil.rmtree(_config() / "plugins/cache" / _market(setup), ignore_errors=True)
        for settings in setup.files.within(_SETTINGS.name):
            before = mapping(
                json.loads((setup.files.original(settings) or "").strip("\ufeff \r\n") or "{}")
            )

            def undo(local: Json, before: Json = before) -> None:
                _remove_ours(local)
                plugins = mapping(local.get("enabledPlugins"))
                for rival in _displaced(setup):
                    if plugins.get(rival) is False:
                        del plugins[rival]
                        if rival in mapping(before.get("enabledPlugins")):
                            plugins[rival] = before["enabledPlugins"][rival]

            setup.files.restore_json(settings, undo)
        return told

    def problems(self, setup: Setup) -> list[Problem]:
        if not _is_registered(setup):
            return [Problem("its plugin is not enabled for this folder")]
        for name, content in _plugin(setup).items():
            if read_json(setup.folder / name) != content:
                link = "agent hooks" if "hooks" in name else "agent configuration"
                return [
                    Problem(f"its plugin's {Path(name).name} is missing or out of date", link=link)
                ]
        if any(read_json(path).get("disableAllHooks") for path in _settings_files(setup)):
            return [
                Problem(
                    "disableAllHooks is set", "remove it from Claude Code's settings", "agent hooks"
                )
            ]
        return [
            Problem(
                f"the plugin {rival} takes {', '.join(extensions)} files past the recorder",
                link="rival plugin",
            )
            for rival, extensions in _rivals(setup).items()
        ]

    def events(self, payload: Json, time: float) -> Iterator[Event]:
        is_compaction = payload["hook_event_name"] == "SubagentStop" and not payload.get(
            "agent_type"
        )
        return iter(()) if is_compaction else super().events(payload, time)

    def prompt(self, text: str, stamp: Json) -> Prompt:
        if text.lstrip().startswith("<task-notification>"):
            return Prompt(**stamp, origin="system")
        typed = re.match(r"/([\w:-]{1,100})(?:\s|$)", text)
        return Prompt(**stamp, text=text, skill=typed[1] if typed else None)

    def finish(self, ended: CallEnded, payload: Json) -> None:
        call, response = ended.call, mapping(payload.get("tool_response"))
        if ended.outcome == "failed":
            if status := re.match(r"Exit code (\d{1,3})\n?", error := str(payload.get("error"))):
                ended.exit_code, ended.output = int(status[1]), error[status.end() :]
        elif call.action == "shell":
            _read_shell_result(ended, response)
        elif call.action == "read" and "numLines" in (file := mapping(response.get("file"))):
            ended.lines = [(file["startLine"], file["startLine"] + file["numLines"] - 1)]
        elif call.action == "search":
            ended.output = response.get("content") or ""
        elif call.action == "lookup":
            if "resultCount" not in response:
                ended.outcome = "failed"
            elif call.op != "hover":
                ended.shown = places_in(response.get("result", ""), call)
        elif call.action == "agent":
            ended.child = response.get("agentId")
            ended.background = response.get("status") == "async_launched"

    def saved_transcripts(self, session: str) -> Iterable[Path]:
        return _config().glob(f"projects/*/{layout.file_name(session)}.jsonl")

    def children(self, transcript: Path) -> Iterable[str]:
        files = transcript.with_suffix("").glob("subagents/agent-*.jsonl")
        return (file.stem.removeprefix("agent-") for file in files)

    def as_hooks(self, rows: Iterable[Json]) -> Iterator[Past]:
        asked = {}
        for row in rows:
            time = seconds(row.get("timestamp")) or 0
            content, context = mapping(row.get("message")).get("content"), {"cwd": row.get("cwd")}
            is_typed = row.get("type") == "user" and not (
                row.get("isMeta") or row.get("isSidechain")
            )
            if is_typed and isinstance(content, str):
                yield time, context | prompted(content)
            for block in content if isinstance(content, list) else ():
                if block.get("type") == "tool_use":
                    asked[block["id"]] = context | _as_payload(block)
                elif call := asked.get(block.get("tool_use_id")):
                    result = {
                        "tool_response": row.get("toolUseResult"),
                        "error": block.get("content"),
                    }
                    yield time, returned(block.get("is_error"), **call, **result)

    def transcript(self, session: str) -> Transcript:
        return _Transcript(session)

    def child_transcript(self, transcript: str, child: str) -> str:
        return (
            f"{transcript.removesuffix('.jsonl')}/subagents/agent-{os.path.basename(child)}.jsonl"
        )


# Set-up


def _market(setup: Setup) -> str:
    """Marketplace names are global to the user, so each repository needs its own."""
    return f"{_PLUGIN}-{stable_id(setup.folder)[:8]}"


def _config() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def _known_markets() -> Json:
    return read_json(_config() / "plugins/known_marketplaces.json")


def _displaced(setup: Setup) -> Json:
    return read_json(setup.folder / "rivals.json")


def _plugin(setup: Setup) -> dict[str, Json]:
    market, handlers = _market(setup), hook_table(setup, ClaudeCode(), timeout=60)
    servers = {
        server.name: {
            "command": str(setup.launcher),
            "args": ["proxy", "--", *server.command],
            "extensionToLanguage": server.extensions,
        }
        for server in setup.servers
    }
    listing = [{"name": _PLUGIN, "source": "./plugin"}]
    return {
        ".claude-plugin/marketplace.json": {
            "name": market,
            "owner": {"name": _PLUGIN},
            "plugins": listing,
        },
        "plugin/.claude-plugin/plugin.json": {"name": _PLUGIN, "version": "1.0.0"},
        "plugin/hooks/hooks.json": {"hooks": handlers},
        "plugin/.lsp.json": servers,
    }


def _claude(setup: Setup, *arguments: str) -> None:
    command = ["claude", "plugin", *arguments]
    try:
        done = subprocess.run(
            command, cwd=setup.repo.root, input=b"", capture_output=True, timeout=120, check=False
        )
        failure = done.returncode and (done.stderr or done.stdout).decode(errors="replace").strip()
    except (OSError, subprocess.TimeoutExpired) as error:
        failure = str(error)
    if failure != 0:
        raise RecorderError(f"`{shlex.join(command)}` failed: {failure}")


def _remove_ours(local: Json, keep: str | None = None) -> None:
    for table in (mapping(local.get(key)) for key in ("enabledPlugins", "extraKnownMarketplaces")):
        for name in list(table):
            market = name.rpartition("@")[2]
            if re.fullmatch(rf"{_PLUGIN}-[0-9a-f]{{8}}", market) and market != keep:
                del table[name]


def _settings_files(setup: Setup) -> list[Path]:
    own = [setup.repo.root / name for name in (".claude/settings.json", _SETTINGS)]
    return [_config() / "settings.json", *own]


def _enabled_plugins(setup: Setup) -> list[str]:
    enabled: Json = {}
    for path in _settings_files(setup):
        enabled |= mapping(read_json(path).get("enabledPlugins"))
    return [name for name, is_on in enabled.items() if is_on]


def _is_registered(setup: Setup) -> bool:
    market = _market(setup)
    return f"{_PLUGIN}@{market}" in _enabled_plugins(setup) and market in _known_markets()


def _rivals(setup: Setup) -> dict[str, list[str]]:
    """Claude Code gives each extension to one server, and ours is not first in line."""
    ours = {extension for server in setup.servers for extension in server.extensions}
    contested = {
        plugin: sorted(ours & _extensions_of(plugin))
        for plugin in _enabled_plugins(setup)
        if not plugin.startswith(f"{_PLUGIN}@")
    }
    return {plugin: extensions for plugin, extensions in contested.items() if extensions}


def _extensions_of(plugin: str) -> set[str]:
    """A plugin names its servers in its marketplace's entry, its manifest or a file of its own."""
    name, _, market = plugin.partition("@")
    base = Path(mapping(_known_markets().get(market)).get("installLocation") or os.devnull)
    installs = mapping(read_json(_config() / "plugins/installed_plugins.json").get("plugins"))
    folders = [Path(install["installPath"]) for install in installs.get(plugin, ())]
    declared = []
    for entry in read_json(base / ".claude-plugin/marketplace.json").get("plugins", ()):
        if entry.get("name") == name:
            declared.append(entry.get("lspServers"))
            folders += [base / entry["source"]] if isinstance(entry.get("source"), str) else []
    for folder in folders:
        named = read_json(folder / ".claude-plugin/plugin.json").get("lspServers")
        declared.append(read_json(folder / named) if isinstance(named, str) else named)
        declared.append(read_json(folder / ".lsp.json"))
    servers = [server for table in declared for server in mapping(table).values()]
    return {
        key for server in servers for key in mapping(mapping(server).get("extensionToLanguage"))
    }


# Events


def _as_payload(use: Json) -> Json:
    return {"tool_name": use["name"], "tool_input": use["input"], "tool_use_id": use["id"]}


def _read_shell_result(ended: CallEnded, response: Json) -> None:
    """There is no field for the exit status. Success means 0 only if nothing qualifies it."""
    ended.output = "\n".join(filter(None, (response.get("stdout"), response.get("stderr"))))
    if path := response.get("persistedOutputPath"):
        ended.printed = tail_of(path) or ended.output
        ended.output = ended.output[:_PREVIEW].rpartition("\n")[0]
    if response.get("interrupted"):
        ended.outcome, ended.failure = "failed", "interrupted"
    elif response.get("backgroundTaskId") or response.get("timedOutAfterMs"):
        ended.outcome, ended.background = "unknown", True
        ended.failure = "timeout" if response.get("timedOutAfterMs") else None
    elif not response.get("returnCodeInterpretation"):
        ended.exit_code = 0


class _Transcript(Transcript):
    def __init__(self, session: str) -> None:
        super().__init__(session)
        self._calls: dict[str, tuple[Json, Json]] = {}

    @property
    def is_between_calls(self) -> bool:
        return not self._calls

    def read(self, row: Json) -> Iterator[Event]:
        time = seconds(row.get("timestamp"))
        if time is None:
            return
        stamp: Json = {"id": stable_id(row.get("uuid")), "session": self.session, "time": time}
        message = mapping(row.get("message"))
        if row.get("type") == "assistant":
            yield from self._assistant(row, message, stamp)
        elif row.get("type") == "user":
            yield from self._user(row, message.get("content"), stamp)
        elif mapping(row.get("attachment")).get("type") == "diagnostics":
            for file in row["attachment"]["files"]:
                yield _diagnostics(file, {**stamp, "id": stable_id(stamp["id"], file["uri"])})

    def _assistant(self, row: Json, message: Json, stamp: Json) -> Iterator[Event]:
        if message.get("model") == "<synthetic>":
            return
        yield Identified(self.session, model=message.get("model"))
        if usage := mapping(message.get("usage")):
            # Each block of a message is a row that repeats its usage. The same id counts once.
            tokens = Tokens(
                input=usage.get("input_tokens"),
                output=usage.get("output_tokens"),
                cache_read=usage.get("cache_read_input_tokens"),
                cache_write=usage.get("cache_creation_input_tokens"),
            )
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
            if row.get("isSidechain") and row.get("parentUuid") is None:
                yield Prompt(**stamp, text=content, origin="agent")
            return
        for block in content or ():
            asked = self._calls.pop(block.get("tool_use_id"), None)
            if asked and block.get("is_error"):
                use, context = asked
                paths = {k: v for k, v in mapping(use["input"]).items() if "path" in k.lower()}
                payload = {**_as_payload(use), "tool_input": paths, "cwd": context.get("cwd")}
                call = ClaudeCode().call(self.session, payload)
                yield CallRefused(call, failure_of(str(block.get("content"))), stamp["time"])


def _diagnostics(file: Json, stamp: Json) -> Diagnostics:
    path = os.path.realpath(file["uri"].removeprefix("file://"))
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
