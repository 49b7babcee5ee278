"""Claude Code: a local plugin carries the servers and the hooks; the transcript has the rest."""

import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lsp_recorder.agents.adapter import (
    HINT,
    Adapter,
    Problem,
    Setup,
    Transcript,
    mapping,
    seconds,
    tail_of,
)
from lsp_recorder.git import hooks
from lsp_recorder.model.base import Json, RecorderError, stable_id
from lsp_recorder.model.events import (
    Boundary,
    Call,
    CallBegan,
    CallEnded,
    CallRefused,
    Event,
    Identified,
)
from lsp_recorder.model.places import Diagnostic
from lsp_recorder.model.steps import (
    Action,
    Diagnostics,
    Failure,
    Message,
    Prompt,
    Statement,
    Tokens,
    Usage,
)
from lsp_recorder.store.changes import read_json, write_json

_PLUGIN = "lsp-recorder"
_SETTINGS = Path(".claude/settings.local.json")
_EVENTS = (
    *("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure"),
    *("SubagentStart", "SubagentStop", "Stop", "SessionEnd"),
)
_ACTIONS: dict[str, Action] = {
    "Read": "read",
    "Grep": "search",
    "Bash": "shell",
    "LSP": "lookup",
    "Skill": "skill",
    **dict.fromkeys(("Edit", "MultiEdit", "Write", "NotebookEdit"), "edit"),
    **dict.fromkeys(("Agent", "Task"), "agent"),
}
_OPERATIONS = {
    "goToDefinition": "definition",
    "findReferences": "references",
    "goToImplementation": "implementation",
    "workspaceSymbol": "symbol",
}
_PREVIEW = 2000  # of a long output, which the model gets as a file


class ClaudeCode(Adapter):
    name = "claude-code"
    title = "Claude Code"
    program = "claude"
    install = "npm install -g @anthropic-ai/claude-code"
    session_variable = "CLAUDE_CODE_SESSION_ID"

    def connect(self, setup: Setup) -> list[str]:
        settings = setup.repo.root / _SETTINGS
        if setup.repo.is_tracked(settings):
            raise RecorderError(
                f"{_SETTINGS} is tracked, and Claude Code would write this machine's paths to it. "
                f"Run `git rm --cached {_SETTINGS}`, then `lsp-recorder init` again."
            )
        market = _market(setup)
        _write_plugin(setup, market)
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
        if any(read_json(path).get("disableAllHooks") for path in _settings_files(setup)):
            return [Problem("disableAllHooks is set", "remove it from Claude Code's settings")]
        return [
            Problem(f"the plugin {rival} takes {', '.join(extensions)} files past the recorder")
            for rival, extensions in _rivals(setup).items()
        ]

    def events(self, payload: Json, time: float) -> Iterator[Event]:
        event = payload["hook_event_name"]
        root = payload["session_id"]
        session = payload.get("agent_id") or root
        if event == "SubagentStop" and not payload.get("agent_type"):
            return  # compaction, not a subagent
        model = payload.get("model") if isinstance(payload.get("model"), str) else None
        yield Identified(root, transcript=payload.get("transcript_path"))
        yield Identified(session, model, payload.get("agent_type") if session != root else None)
        stamp: Any = {"id": stable_id(session, event, time), "session": session, "time": time}
        if event == "UserPromptSubmit":
            yield _prompt(payload["prompt"], stamp)
        elif event in ("PreToolUse", "PostToolUse", "PostToolUseFailure"):
            arguments = mapping(payload.get("tool_input"))
            call = _call(payload["tool_use_id"], session, payload["tool_name"], arguments, payload)
            yield CallBegan(call) if event == "PreToolUse" else _ended(call, payload)
            if plan := event == "PreToolUse" and _plan(call.tool, arguments):
                yield Statement(**stamp, topic="plan", text=plan)
        elif event in ("Stop", "SubagentStop"):
            if words := payload.get("last_assistant_message"):
                topic: Any = "closing" if event == "Stop" else "conclusion"
                yield Statement(**stamp, topic=topic, text=words)
            yield Boundary(session)
        elif event in ("SessionStart", "SessionEnd") and payload.get("source") != "compact":
            yield Boundary(session)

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


def _write_plugin(setup: Setup, market: str) -> None:
    launcher = shlex.quote(str(setup.launcher))
    # The guard keeps a deleted store from showing up as a hook error in every turn.
    command = f"set -- hook claude-code; [ ! -r {launcher} ] || . {launcher}"
    record = {"type": "command", "command": command, "timeout": 60}
    handlers: Json = {event: [{"hooks": [record]}] for event in _EVENTS}
    if setup.settings.hint and setup.servers:
        hint = {"type": "command", "command": f"echo {shlex.quote(HINT)}"}
        handlers["SessionStart"] = [{"hooks": [record, hint]}]
    servers = {
        server.name: {
            "command": str(setup.launcher),
            "args": ["proxy", "--", *server.command],
            "extensionToLanguage": server.extensions,
        }
        for server in setup.servers
    }
    listing = [{"name": _PLUGIN, "source": "./plugin"}]
    files: dict[str, Json] = {
        ".claude-plugin/marketplace.json": {
            "name": market,
            "owner": {"name": _PLUGIN},
            "plugins": listing,
        },
        "plugin/.claude-plugin/plugin.json": {"name": _PLUGIN, "version": "1.0.0"},
        "plugin/hooks/hooks.json": {"hooks": handlers},
        "plugin/.lsp.json": servers,
    }
    for name, content in files.items():
        write_json(setup.folder / name, content)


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


def _prompt(text: str, stamp: Json) -> Prompt:
    if text.lstrip().startswith("<task-notification>"):
        return Prompt(**stamp, origin="system")
    typed = re.match(r"/([\w:-]{1,100})(?:\s|$)", text)
    return Prompt(**stamp, text=text, skill=typed[1] if typed else None)


def _call(call_id: str, session: str, tool: str, arguments: Json, context: Json) -> Call:
    cwd = context.get("cwd") or "/"
    call = Call(call_id, session, tool, _ACTIONS.get(tool, "other"), cwd)
    named = (arguments.get(key) for key in ("file_path", "filePath", "notebook_path", "path"))
    if path := next((path for path in named if isinstance(path, str)), None):
        call.path = os.path.realpath(os.path.join(cwd, path))
    if call.action == "shell":
        call.command = arguments.get("command", "")
    elif call.action == "skill":
        call.skill = arguments.get("skill")
    elif call.action == "lookup":
        call.op = _OPERATIONS.get(arguments["operation"], arguments["operation"])
        call.pattern = arguments.get("query") if call.op == "symbol" else None
        if call.op not in ("symbol", "documentSymbol"):
            call.position = (int(arguments["line"]), int(arguments["character"]))
    elif tool in ("Grep", "Glob"):
        call.pattern = arguments.get("pattern")
    return call


def _plan(tool: str, arguments: Json) -> str | None:
    if tool == "TodoWrite":
        return "; ".join(str(mapping(todo).get("content")) for todo in arguments.get("todos", ()))
    return arguments.get({"TaskCreate": "subject", "ExitPlanMode": "plan"}.get(tool, ""))


def _ended(call: Call, payload: Json) -> CallEnded:
    ended = CallEnded(call, "ok", duration_ms=payload.get("duration_ms"))
    response = mapping(payload.get("tool_response"))
    if payload["hook_event_name"] == "PostToolUseFailure":
        error = str(payload.get("error"))
        ended.outcome = "failed"
        ended.failure = "interrupted" if payload.get("is_interrupt") else _failure(error)
        if status := re.match(r"Exit code (\d{1,3})\n?", error):
            ended.exit_code, ended.output = int(status[1]), error[status.end() :]
    elif call.action == "shell":
        _read_shell_result(ended, response)
    elif call.action == "read" and "numLines" in (file := mapping(response.get("file"))):
        ended.lines = [(file["startLine"], file["startLine"] + file["numLines"] - 1)]
    elif call.action == "search":
        ended.output = response.get("content") or ""
    elif call.action == "lookup":
        ended.output = response.get("result", "")
        if "resultCount" not in response:
            ended.outcome = "failed"
        elif call.op != "hover":
            ended.shown = list(_places_in(ended.output, call))
    elif call.action == "agent":
        ended.child = response.get("agentId")
        ended.background = response.get("status") == "async_launched"
    return ended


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


def _failure(error: str) -> Failure:
    signs: tuple[tuple[str, Failure], ...] = (
        (r"SyntaxError|syntax error", "syntax_error"),
        (r"\AExit code 124|timed out", "timeout"),
        (r"\AExit code (?!127)", "exit_nonzero"),
        (r"not found|does not exist|No such file", "not_found"),
        (r"(?i)permission|denied|rejected|blocked", "denied"),
    )
    return next((failure for sign, failure in signs if re.search(sign, error)), "other")


def _places_in(prose: str, call: Call) -> Iterator[tuple[str, int, int | None]]:
    """The locations in an LSP result, as the model read them."""
    path = call.path or ""
    for row in prose.split("\n"):
        if heading := re.fullmatch(r"(\S.*\.\w{1,10}):", row):
            path = os.path.realpath(os.path.join(call.cwd, heading[1]))
        elif calls := re.search(r"\[calls at: ([\d:, ]+)\]$", row):
            yield from ((path, int(n), int(c)) for n, c in re.findall(r"(\d+):(\d+)", calls[1]))
        elif line := re.search(r" Line (\d{1,9})(?::(\d{1,9}))?", row):
            yield path, int(line[1]), int(line[2]) if line[2] else None
        elif full := re.fullmatch(r"(?:Defined in |.{0,300}?\) - |  )(.+?):(\d+)(?::(\d+))?", row):
            found = os.path.realpath(os.path.join(call.cwd, full[1]))
            yield found, int(full[2]), int(full[3]) if full[3] else None


class _Transcript(Transcript):
    def __init__(self, session: str) -> None:
        self._session = session
        self._calls: dict[str, tuple[Json, Json]] = {}

    @property
    def is_between_calls(self) -> bool:
        return not self._calls

    def read(self, row: Json) -> Iterator[Event]:
        time = seconds(row.get("timestamp"))
        if time is None:
            return
        stamp: Json = {"id": stable_id(row.get("uuid")), "session": self._session, "time": time}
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
        yield Identified(self._session, model=message.get("model"))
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
                call = _call(use["id"], self._session, "", paths, context)
                call.tool, call.action = use["name"], _ACTIONS.get(use["name"], "other")
                yield CallRefused(call, _failure(str(block.get("content"))), stamp["time"])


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
