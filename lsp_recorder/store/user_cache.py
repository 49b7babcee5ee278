"""Files in the user's cache folder. Any of them can be deleted at any time."""

import os
from contextlib import suppress
from pathlib import Path

from lsp_recorder.capture import layout


def user_cache() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(base, layout.STORE_NAME)


class UserCache:
    def __init__(self, name: str, kept: int) -> None:
        self._folder, self._kept = user_cache() / name, kept

    def read(self, name: str) -> bytes:
        return layout.read_bytes(str(self._folder / name)) or b""

    def write(self, contents: dict[str, bytes]) -> None:
        """The oldest files make room. A folder that cannot be written costs only time."""
        with suppress(OSError):
            for name, content in contents.items():
                layout.write_whole(str(self._folder / name), content)
            newest_first = sorted(self._folder.iterdir(), key=lambda path: -path.stat().st_mtime)
            for path in newest_first[self._kept :]:
                path.unlink(missing_ok=True)
