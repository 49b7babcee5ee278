"""Changes that `init` makes to the user's files, kept so that `uninstall` can take them back."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from lsp_recorder.capture import layout
from lsp_recorder.model.base import Json, RecorderError, json_line, parse_line
from lsp_recorder.text.commented_json import changed_to, comments_in, without_comments


def read_json(path: Path) -> Json:
    """A JSON settings file of some other program. It may have comments, or be missing."""
    try:
        value = _parsed(_text_of(path))
    except (ValueError, RecursionError) as error:
        raise RecorderError(
            f"{path} is not valid JSON: {error}. Correct it and try again."
        ) from None
    if not isinstance(value, dict):
        raise RecorderError(f"{path} must hold a JSON object. Correct it and try again.")
    return value


def write_json(path: Path, value: Json) -> None:
    old = _text_of(path)
    text = json.dumps(value, indent=2, ensure_ascii=False) + "\n"
    if comments_in(old):
        text = changed_to(old if without_comments(old).strip() else f"{old}\n{{}}\n", value)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def _text_of(path: Path) -> str:
    return _decoded(path.read_bytes() if path.exists() else b"")


def _decoded(content: bytes) -> str:
    return content.decode(json.detect_encoding(content))


def _parsed(text: str) -> Any:
    return json.loads(without_comments(text).rstrip() or "{}")


class UserFiles:
    """Paths are kept relative to the store, so that the record moves with the repository."""

    def __init__(self, store: Path) -> None:
        self._store = store
        self._ledger = store / "originals.json"
        self._originals = parse_line(layout.read_bytes(str(self._ledger)) or b"") or {}
        self.created: list[Path] = []  # what git must be told to ignore

    def remember(self, path: Path) -> None:
        """Call this before the first change to a file."""
        if self._key(path) not in self._originals:
            text = os.fsdecode(path.read_bytes()) if path.exists() else None
            ours = {self._store / key for key, was in self._originals.items() if was["folders"]}
            made = {Path(os.path.normpath(file)).parent for file in ours}
            missing = sum(not folder.exists() or folder in made for folder in path.parents)
            self._originals[self._key(path)] = {"text": text, "folders": missing}
            self._save()
        self.created.append(path)

    def write(self, path: Path, text: str) -> None:
        self.remember(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")

    def original(self, path: Path) -> str | None:
        text: str | None = self._originals.get(self._key(path), {}).get("text")
        return text

    def original_json(self, path: Path) -> Json:
        value: Json = _parsed(_decoded(os.fsencode(self.original(path) or "")))
        return value

    def within(self, name: str) -> list[Path]:
        """The remembered files with this name."""
        paths = (Path(os.path.normpath(self._store / key)) for key in self._originals)
        return [path for path in paths if path.name == name]

    @contextmanager
    def json(self, path: Path) -> Iterator[Json]:
        value = read_json(path)
        self.remember(path)
        yield value
        if value != read_json(path):
            write_json(path, value)

    def restore_json(self, path: Path, remove_ours: Callable[[Json], None]) -> None:
        """Take our entries out. If nothing else has changed, the old bytes come back."""
        if self._key(path) not in self._originals:
            return
        value = read_json(path)
        remove_ours(value)
        original = self.original(path)
        before = self.original_json(path)
        value = {
            key: entry for key, entry in value.items() if entry not in ({}, []) or key in before
        }
        has_old_comments = comments_in(_text_of(path)) == comments_in(original or "")
        if _filled(value) == _filled(before) and has_old_comments:
            self.restore(path)
        else:
            write_json(path, value)
            self.release(path)

    def restore(self, path: Path) -> None:
        original = self._originals.get(self._key(path))
        if original is None:
            return
        if original["text"] is not None:
            path.write_bytes(os.fsencode(original["text"]))
        else:
            path.unlink(missing_ok=True)
            for folder in path.parents[: original.get("folders", 0)]:
                with suppress(OSError):
                    folder.rmdir()
        self.release(path)

    def release(self, path: Path) -> None:
        self._originals.pop(self._key(path), None)
        self._save()

    def _key(self, path: Path) -> str:
        return os.path.relpath(path, self._store)

    def _save(self) -> None:
        layout.write_whole(str(self._ledger), json_line(self._originals))


def _filled(value: Json) -> Json:
    return {key: entry for key, entry in value.items() if entry not in ({}, [])}
