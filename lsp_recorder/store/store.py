"""One repository's store: where things are."""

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
