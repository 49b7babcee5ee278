"""Our MCP servers in Codex's `config.toml`."""

import shutil
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING

from lsp_recorder.agents.settings_files import AgentFile
from lsp_recorder.agents.setup import Problem, Setup, is_our_entry
from lsp_recorder.agents.user_files import write_json
from lsp_recorder.model.base import Json, RecorderError, mapping
from lsp_recorder.model.mcp_tools import SERVER

if TYPE_CHECKING:
    from tomlkit import TOMLDocument


class Config(AgentFile):
    def check(self, setup: Setup) -> None:
        _document(setup.untracked(self.name))

    def write(self, setup: Setup) -> None:
        servers = {SERVER: setup.mcp_server | {"startup_timeout_sec": 30}}
        if shutil.which("cclsp") and setup.repo:
            servers["cclsp"] = _bridge(setup)

        document = _document(setup.path(self.name))
        for name, entry in servers.items():
            entry["default_tools_approval_mode"] = "approve"
            document.setdefault("mcp_servers", {})[name] = entry
        setup.files.write(setup.path(self.name), document.as_string())

    def restore(self, setup: Setup) -> None:
        config = setup.path(self.name)
        document = _document(config)
        servers = mapping(document.get("mcp_servers"))
        ours = [name for name in (SERVER, "cclsp") if is_our_entry(servers.get(name))]
        if not ours:
            return

        before = tomllib.loads((setup.files.original(config) or "").removeprefix("\ufeff"))
        for name in ours:
            del servers[name]
            if name in mapping(before.get("mcp_servers")):
                servers[name] = before["mcp_servers"][name]
        if {"mcp_servers": {}, **document.unwrap()} == {"mcp_servers": {}, **before}:
            setup.files.restore(config)
        else:
            config.write_text(document.as_string(), "utf-8")

    def problems(self, setup: Setup) -> list[Problem]:
        servers = mapping(_document(setup.path(self.name)).get("mcp_servers"))
        if SERVER in servers:
            return []
        return [Problem(f"{self.name} lacks our MCP server", setup.command)]


def _bridge(setup: Setup) -> Json:
    """Writes cclsp's own settings, and gives Codex's entry for it."""
    servers = []
    for server in setup.servers:
        extensions = [extension[1:] for extension in server.extensions]
        servers.append({"extensions": extensions, "command": setup.proxied(server), "rootDir": "."})
    write_json(setup.folder / "cclsp.json", {"servers": servers})
    return {"command": "cclsp", "env": {"CCLSP_CONFIG_PATH": str(setup.folder / "cclsp.json")}}


def _document(path: Path) -> "TOMLDocument":
    import tomlkit  # not at the top, where each commit would wait for it

    try:
        return tomlkit.parse(path.read_text("utf-8-sig") if path.exists() else "")
    except ValueError as error:
        raise RecorderError(
            f"{path} is not valid TOML: {error}. Correct it and try again."
        ) from None
