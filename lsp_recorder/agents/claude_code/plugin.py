"""Connects Claude Code, by a local plugin that carries the servers and the hooks."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from itertools import takewhile
from pathlib import Path

from lsp_recorder.agents.hook_events import HookAdapter
from lsp_recorder.agents.hook_settings import Hooks
from lsp_recorder.agents.settings_files import McpServer
from lsp_recorder.agents.setup import Problem, Setup
from lsp_recorder.agents.user_files import read_json, write_json
from lsp_recorder.capture import layout
from lsp_recorder.git import hooks
from lsp_recorder.model.base import Json, RecorderError, mapping, parse_line, stable_id

_PLUGIN = "lsp-recorder"
_MANAGED = {"darwin": "/Library/Application Support/ClaudeCode"}
_SETTINGS = Path(".claude/settings.local.json")


def connect(adapter: HookAdapter, setup: Setup) -> list[str]:
    settings, market = setup.untracked(_settings(setup)), _market(setup)
    for name, content in _plugin(adapter, setup).items():
        write_json(setup.folder / name, content)
    if not adapter.uses_mcp(setup):
        (setup.folder / "plugin/.mcp.json").unlink()
    with setup.files.json(settings) as local:
        _remove_ours(local, keep=market)  # left from before the repository was moved
    if setup.repo:
        # Unless git ignores the file by now, Claude Code adds it to the user's global ignore file.
        hooks.set_excluded(setup.repo, hooks.excluded(setup.repo) | {str(_SETTINGS)})
    if not _is_registered(setup):
        scope = "local" if setup.repo else "user"
        _claude(setup, "marketplace", "add", str(setup.folder), "--scope", scope)
        _claude(setup, "install", _id(setup), "--scope", scope)
    if setup.repo:
        return _turn_off_rivals(setup, settings)

    values = read_json(settings)
    values["enabledPlugins"] = {_id(setup): True} | values["enabledPlugins"]
    write_json(settings, values)
    return []


def _turn_off_rivals(setup: Setup, settings: Path) -> list[str]:
    """The user's plugins come before a repository's, whatever we do."""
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


def disconnect(adapter: HookAdapter, setup: Setup) -> list[str]:
    told = []
    if adapter.is_installed() and _market(setup) in _known_markets():
        try:
            _claude(setup, "marketplace", "remove", _market(setup))
        except RecorderError as error:
            told.append(str(error))
    shutil.rmtree(config_folder() / "plugins/cache" / _market(setup), ignore_errors=True)
    own = setup.files.within(_SETTINGS.name) if setup.repo else [_settings(setup)]
    for settings in own:
        before = setup.files.original_json(settings)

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


def problems(adapter: HookAdapter, setup: Setup) -> list[Problem]:
    if policy := _policy_against_hooks(setup):
        return [policy]
    if not _is_registered(setup):
        return [Problem("its plugin is not enabled", setup.command)]
    for name, content in _plugin(adapter, setup).items():
        written = read_json(setup.folder / name)
        has_hooks = "hooks" in name and not _hooks(adapter, setup).problems(name, written, setup)
        if written != content and not has_hooks:
            link = "agent hooks" if "hooks" in name else "agent configuration"
            cause = f"its plugin's {Path(name).name} is missing or out of date"
            return [Problem(cause, setup.command, link)]
    if any(read_json(path).get("disableAllHooks") for path in _settings_files(setup)):
        return [
            Problem(
                "disableAllHooks is set", "remove it from Claude Code's settings", "agent hooks"
            )
        ]
    return [
        Problem(
            f"the plugin {rival} takes {', '.join(extensions)} files past the recorder",
            setup.command,
            "rival plugin",
        )
        for rival, extensions in _rivals(setup).items()
    ]


def _policy_against_hooks(setup: Setup) -> Problem | None:
    """A plugin that the managed settings enable keeps its hooks."""
    default = _MANAGED.get(sys.platform, "/etc/claude-code")
    folder = Path(os.environ.get("CLAUDE_CODE_MANAGED_SETTINGS_PATH") or default)
    managed: Json = {}
    for file in [
        config_folder() / "remote-settings.json",
        folder / "managed-settings.json",
        *sorted(folder.glob("managed-settings.d/*.json")),
    ]:
        managed |= parse_line(layout.read_bytes(str(file)) or b"") or {}

    is_exempt = mapping(managed.get("enabledPlugins")).get(_id(setup))
    keys = ["disableAllHooks"] if is_exempt else ["disableAllHooks", "allowManagedHooksOnly"]
    for key in filter(managed.get, keys):
        fix = "ask your administrator. Until then, `lsp-recorder import` reads its transcripts"
        return Problem(
            f"its managed settings have {key}, so our hooks never run", fix, "agent hooks"
        )
    return None


def _market(setup: Setup) -> str:
    """Marketplace names are global to the user, so each repository needs its own."""
    return f"{_PLUGIN}-{stable_id(setup.folder)[:8]}"


def _name(setup: Setup) -> str:
    return _PLUGIN if setup.repo else f"{_PLUGIN}-global"


def _id(setup: Setup) -> str:
    return f"{_name(setup)}@{_market(setup)}"


def _settings(setup: Setup) -> Path:
    return _SETTINGS if setup.repo else config_folder() / "settings.json"


def _hooks(adapter: HookAdapter, setup: Setup) -> Hooks:
    return Hooks(setup, adapter, timeout=60)


def config_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def _known_markets() -> Json:
    return read_json(config_folder() / "plugins/known_marketplaces.json")


def _displaced(setup: Setup) -> Json:
    return read_json(setup.folder / "rivals.json")


def _plugin(adapter: HookAdapter, setup: Setup) -> dict[str, Json]:
    market, handlers = _market(setup), _hooks(adapter, setup).table
    servers = {
        server.name: {
            "command": str(setup.launcher),
            "args": ["proxy", "--", *server.command],
            "extensionToLanguage": server.extensions,
        }
        for server in setup.servers
    }
    listing = [{"name": _name(setup), "source": "./plugin"}]
    files: dict[str, Json] = {
        ".claude-plugin/marketplace.json": {
            "name": market,
            "owner": {"name": _PLUGIN},
            "plugins": listing,
        },
        "plugin/.claude-plugin/plugin.json": {"name": _name(setup), "version": "1.0.0"},
        "plugin/hooks/hooks.json": {"hooks": handlers},
        "plugin/.lsp.json": servers,
    }
    files["plugin/.mcp.json"] = {}
    if adapter.uses_mcp(setup):
        McpServer(setup.mcp_server).add(files["plugin/.mcp.json"])
    return files


def _claude(setup: Setup, *arguments: str) -> None:
    command = ["claude", "plugin", *arguments]
    try:
        done = subprocess.run(
            command,
            cwd=setup.repo.root if setup.repo else setup.folder,
            input=b"",
            capture_output=True,
            timeout=120,
            check=False,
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
    own = [setup.path(".claude/settings.json"), setup.path(_SETTINGS)] if setup.repo else []
    return [config_folder() / "settings.json", *own]


def _enabled_plugins(setup: Setup) -> list[str]:
    enabled: Json = {}
    for path in _settings_files(setup):
        enabled |= mapping(read_json(path).get("enabledPlugins"))
    return [name for name, is_on in enabled.items() if is_on]


def _is_registered(setup: Setup) -> bool:
    return _id(setup) in _enabled_plugins(setup) and _market(setup) in _known_markets()


def _rivals(setup: Setup) -> dict[str, list[str]]:
    """Claude Code gives each extension to the first plugin that wants it."""
    ours = {extension for server in setup.servers for extension in server.extensions}
    before_ours = takewhile(lambda name: not name.startswith(_PLUGIN), _enabled_plugins(setup))
    contested = {plugin: sorted(ours & _extensions_of(plugin)) for plugin in before_ours}
    return {plugin: extensions for plugin, extensions in contested.items() if extensions}


def _extensions_of(plugin: str) -> set[str]:
    """A plugin names its servers in its marketplace's entry, its manifest or a file of its own."""
    name, _, market = plugin.partition("@")
    base = Path(mapping(_known_markets().get(market)).get("installLocation") or os.devnull)
    installs = mapping(read_json(config_folder() / "plugins/installed_plugins.json").get("plugins"))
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
