"""One repository's store: where things are.

It is `.git/lsp-recorder/`, and all worktrees share it.

    spool/                       raw traffic, one folder for each run of a server (the relay)
    inbox/, clients/             raw events; which session each agent process is in (hooks)
    queue/, symbols/             commits that wait for the worker, and for the symbols job
    snapshots/                   texts by blob id
    sessions/ID/watch.*, heard   what it last saw of a worktree; event hashes, to tell a repeat
    sessions/ID/RUN.jsonl        the journal of one run of a language server, or of our MCP server
    sessions/ID/hooks.jsonl      the journal of calls and words
    sessions/ID/hooks.imported   the same from a transcript. Older installs pass over this name,
                                 and so cannot share it.
    sessions/ID/state.json       running calls, and links
    waiting/, busy/              uncommitted paths, for git's hook; sessions with a script running
    local/                       imported records that are not shared. No ref leads to them.
    matched, linked              the last tips that were matched with records, and with waiting work
    enrolled, off                the global set-up records here; `uninstall` was run
    neighbours, growth           other stores whose proxies serve this one; a count of copied bytes
    activity/, index.sqlite      entries of pruned sessions; the index, which can be rebuilt
    transcripts/, tasks/, forgotten, shared, pushed/
                                 the state of `import`, `task`, `forget`, `sync` and sync on push
    launcher, git-hook, agent-variables, agents/, settings.toml, originals.json
                                 what `init` set up, and what was there before
    missed.log, errors.log       misses; tracebacks of our own bugs
"""

from pathlib import Path

from lsp_recorder.capture import layout, snapshots
from lsp_recorder.model.settings import (
    TEAM_FILE,
    Settings,
    UserSettings,
    combine,
    parse_settings,
    personal,
)
from lsp_recorder.store.journal import SessionFolder

STAMPS = "transcripts"  # a folder, with a file for each session that was imported


class Store:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.settings_file = self.path / "settings.toml"
        self.index_file = self.path / "index.sqlite"

    def session(self, session: str) -> SessionFolder:
        return self.folder(layout.file_name(session))

    def folder(self, name: str) -> SessionFolder:
        return SessionFolder(self.path / "sessions" / name)

    def sessions(self) -> list[SessionFolder]:
        """The sessions that have a journal, the most recently active first."""
        folders = [self.folder(path.name) for path in self.entries("sessions")]
        dated = [(folder.last_active(), folder.name, folder) for folder in folders]
        return [folder for active, _, folder in sorted(dated, reverse=True) if active]

    def outlived(self, name: str) -> SessionFolder:
        """The activity entries of a session whose journals have been pruned."""
        return SessionFolder(self.path / "activity" / name)

    def last_write(self) -> list[int]:
        """Differs whenever some session's stamp does."""
        folders = (self.path / name for name in ("sessions", "activity"))
        return [folder.stat().st_mtime_ns if folder.exists() else 0 for folder in folders]

    def stamps(self) -> dict[str, str]:
        names = {path.name for folder in ("sessions", "activity") for path in self.entries(folder)}
        return {n: f"{self.folder(n).stamp()}/{self.outlived(n).stamp()}" for n in names}

    def drop_index(self) -> None:
        for suffix in ("-journal", ""):
            layout.remove(f"{self.index_file}{suffix}")

    def entries(self, folder: str) -> list[Path]:
        return [self.path / folder / name for name in layout.names_in(str(self.path / folder))]

    def spools(self) -> list[Path]:
        """Ours, and those of other repositories whose agents work here too, as in a submodule."""
        neighbours = layout.read_text(str(self.path / "neighbours")).split("\0")
        stores = [self, *map(Store, sorted(set(neighbours) - {""}))]
        return [spool for store in stores for spool in store.entries("spool")]

    def busy_marker(self, name: str) -> Path:
        """It exists while one of a session's calls is running that may write anywhere."""
        return self.path / "busy" / name

    def waiting(self) -> list[str]:
        """The folder names of the sessions that have uncommitted edits."""
        return layout.names_in(str(self.path / "waiting"))

    def waiting_marker(self, name: str) -> Path:
        return self.path / "waiting" / name

    def snapshot_path(self, blob: str) -> Path:
        return Path(snapshots.snapshot_path(str(self.path), blob))

    def snapshot(self, blob: str) -> bytes | None:
        return layout.read_bytes(snapshots.snapshot_path(str(self.path), blob))

    def forgotten(self) -> set[str]:
        """The ids of every tombstone that this clone has made or received."""
        return set(layout.read_text(str(self.path / "forgotten")).split("\0")) - {""}

    def add_forgotten(self, ids: set[str]) -> None:
        content = "\0".join(sorted(self.forgotten() | ids))
        layout.write_whole(str(self.path / "forgotten"), content.encode(errors="replace"))

    def keep(self, content: bytes) -> str:
        return snapshots.keep(str(self.path), content)

    def local_settings(self) -> Settings:
        return _read_settings(self.settings_file)

    def personal_settings(self) -> Settings:
        return personal(user_settings(), self.local_settings())

    def settings(self, root: Path) -> Settings:
        return combine(team_settings(root), self.personal_settings())

    def misses(self) -> list[tuple[float, str]]:
        """What could not be recorded, and when."""
        text = "".join(map(layout.read_text, layout.miss_logs(str(self.path))))
        entries = (line.partition(" ") for line in text.splitlines())
        return sorted(
            (float(t), cause) for t, _, cause in entries if t.replace(".", "", 1).isdecimal()
        )


def team_settings(root: Path) -> Settings:
    return _read_settings(root / TEAM_FILE)


def user_settings() -> Settings:
    return _read_settings(Path(layout.user_settings()), UserSettings)


def _read_settings(path: Path, kind: type[Settings] = Settings) -> Settings:
    return parse_settings(path.read_bytes(), str(path), kind) if path.exists() else Settings()
