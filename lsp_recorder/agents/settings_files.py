"""The kinds of file and entry by which an agent is connected. An adapter only lists its own."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lsp_recorder.agents.setup import Problem, Setup, is_our_entry
from lsp_recorder.agents.user_files import read_json
from lsp_recorder.capture import layout
from lsp_recorder.model.base import Json, mapping
from lsp_recorder.model.mcp_tools import SERVER


@dataclass
class AgentFile(ABC):
    name: str  # as `Setup.path` takes it

    def check(self, setup: Setup) -> None:
        """Raises if it cannot be changed."""
        setup.untracked(self.name)

    @abstractmethod
    def write(self, setup: Setup) -> None: ...

    @abstractmethod
    def restore(self, setup: Setup) -> None: ...

    @abstractmethod
    def problems(self, setup: Setup) -> list[Problem]: ...


@dataclass
class OwnFile(AgentFile):
    """One that holds nothing of the user's."""

    text: str
    link: str = Problem.link

    def write(self, setup: Setup) -> None:
        setup.files.write(setup.path(self.name), self.text)

    def restore(self, setup: Setup) -> None:
        setup.files.restore(setup.path(self.name))

    def problems(self, setup: Setup) -> list[Problem]:
        if layout.read_text(str(setup.path(self.name))) == self.text:
            return []
        return [Problem(f"{self.name} is missing or out of date", setup.command, self.link)]


class Entries(ABC):
    """Ours in a JSON file that the user's own settings share."""

    is_wanted = True  # if not, they are only taken out

    @abstractmethod
    def add(self, settings: Json) -> None: ...

    @abstractmethod
    def remove(self, settings: Json) -> None: ...

    @abstractmethod
    def problems(self, file: str, settings: Json, setup: Setup) -> list[Problem]: ...


@dataclass
class JsonFile(AgentFile):
    entries: list[Entries]
    stamp: str | None = None  # a key that the agent adds to any file that it reads

    @property
    def _wanted(self) -> list[Entries]:
        return [each for each in self.entries if each.is_wanted]

    def check(self, setup: Setup) -> None:
        if self._wanted:
            read_json(setup.untracked(self.name))

    def write(self, setup: Setup) -> None:
        if not self._wanted:
            self.restore(setup)
            return
        with setup.files.json(setup.path(self.name)) as settings:
            for each in self.entries:
                each.remove(settings)
            for each in self._wanted:
                each.add(settings)

    def restore(self, setup: Setup) -> None:
        setup.files.restore_json(setup.path(self.name), self._remove)

    def _remove(self, settings: Json) -> None:
        for each in self.entries:
            each.remove(settings)
        if self.stamp and not any(value for key, value in settings.items() if key != self.stamp):
            settings.pop(self.stamp, None)

    def problems(self, setup: Setup) -> list[Problem]:
        for each in self._wanted:
            if problems := each.problems(self.name, read_json(setup.path(self.name)), setup):
                return problems
        return []


@dataclass
class McpServer(Entries):
    entry: Json
    is_wanted: bool = True

    def add(self, settings: Json) -> None:
        settings.setdefault("mcpServers", {})[SERVER] = self.entry

    def remove(self, settings: Json) -> None:
        """One that the user added, by another command, stays."""
        servers = mapping(settings.get("mcpServers"))
        if is_our_entry(servers.get(SERVER)):
            del servers[SERVER]

    def problems(self, file: str, settings: Json, setup: Setup) -> list[Problem]:
        has_it = SERVER in mapping(settings.get("mcpServers"))
        return [] if has_it else [Problem(f"{file} lacks our MCP server", setup.command)]


@dataclass
class LanguageServers(Entries):
    servers: Json  # by name
    extensions_key: str  # of a server's entry
    table: str | None = None  # the key that they stand under, unless they stand at the top

    def _present(self, settings: Json) -> Json:
        return mapping(settings.get(self.table)) if self.table else settings

    def add(self, settings: Json) -> None:
        """A server of the user's keeps its name."""
        present = self._present(settings)
        if self.table:
            settings[self.table] = self.servers | present
        else:
            settings |= {name: entry for name, entry in self.servers.items() if name not in present}

    def remove(self, settings: Json) -> None:
        present = self._present(settings)
        for name in [name for name, entry in present.items() if is_our_entry(entry)]:
            del present[name]

    def problems(self, file: str, settings: Json, setup: Setup) -> list[Problem]:
        present = self._present(settings)
        fix = f"remove it from {file}, then run {setup.command}"
        rivals = [
            Problem(f"the server '{name}' takes files past the recorder", fix, "rival plugin")
            for name, entry in present.items()
            if self._is_a_rival(entry)
        ]
        if rivals:
            return rivals
        is_current = all(present.get(name) == entry for name, entry in self.servers.items())
        return [] if is_current else [Problem(f"{file} lacks our servers", setup.command)]

    def _is_a_rival(self, entry: Any) -> bool:
        ours = {each for server in self.servers.values() for each in server[self.extensions_key]}
        theirs = mapping(entry).get(self.extensions_key, ())
        return not ours.isdisjoint(theirs) and not _is_proxied(entry)


def _is_proxied(entry: Any) -> bool:
    """Also if the user has put our proxy before a server themselves."""
    return is_our_entry(entry) or Path(str(mapping(entry).get("command"))).name == "lsp-recorder"
