"""A key that changes whenever anything does that a server can read outside its checkout."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import lsp_recorder
from lsp_recorder.code.checkouts import Checkouts
from lsp_recorder.code.snapshot import Snapshot
from lsp_recorder.servers.launch import ServerError
from lsp_recorder.servers.table import Choice

_NOT_READ = ("__pycache__", ".cache", ".vite", ".git")
_MAX_FILES = 1_000_000
_SETTINGS = re.compile(r"(?:^|/)(?:[^/]*\.toml|[^/]*config[^/]*\.json|go\.(?:mod|work))$")
# In quotes or after Go's arrow: a path from the root, from the home folder, or up from the file
_PATH = re.compile(r"""(?:["']|=> )((?:/|~/|(?:\.\./){2})[^"'\n*]{1,300})""")


def environment_key(place: Checkouts, choice: Choice, snapshots: list[Snapshot]) -> str | None:
    """None if we do not know what the server reads."""
    files = sorted({path for snapshot in snapshots for path in snapshot.all_files})
    try:
        outside = place.environment(choice, files)
    except ServerError:
        return None  # starting the server will tell of it
    if outside is None or not choice.server.is_confined:
        return None

    own_settings = Path(
        os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", choice.server.name
    )
    texts = [*map(Path.read_bytes, own_settings.glob("*.toml")), *_settings_in(snapshots, choice)]
    ours = Path(lsp_recorder.__file__).parent
    tops = [choice.program.resolve(), *outside, own_settings, *_paths_in(texts, place), ours]

    digest = hashlib.sha256(f"{choice.server!r} {place.trust.home}".encode(errors="replace"))
    stamps = list(islice(_stamps(tops), _MAX_FILES))
    digest.update(os.fsencode("\n".join(stamps)))
    return digest.hexdigest()[:32] if len(stamps) < _MAX_FILES else None


def _settings_in(snapshots: list[Snapshot], choice: Choice) -> Iterator[bytes]:
    for snapshot in snapshots:
        for path in filter(_SETTINGS.search, snapshot.all_files):
            if choice.server.may_read(path):
                yield snapshot.content(path)


def _paths_in(settings: list[bytes], place: Checkouts) -> list[Path]:
    """Any of them may be a search path. One that climbs out of the checkout starts from there."""
    named = {name for text in settings for name in _PATH.findall(text.decode(errors="replace"))}
    paths = {
        Path(os.path.normpath(place.folder / "1" / os.path.expanduser(name.strip())))
        for name in named
    }
    return sorted(
        path
        for path in paths
        if not place.folder.is_relative_to(path) and not path.is_relative_to(place.folder)
    )


def _stamps(tops: Iterable[Path]) -> Iterator[str]:
    """A change time moves with every write, and cannot be set back. Links are followed."""
    waiting, done = [str(top) for top in tops][::-1], set()
    while waiting:
        folder = waiting.pop()
        yield folder
        with suppress(OSError, ValueError):
            status = os.stat(folder)
            if (status.st_dev, status.st_ino) in done:
                continue
            done.add((status.st_dev, status.st_ino))
            if not os.path.isdir(folder):
                yield str(status.st_ctime_ns)
                continue
            yield from _stamps_in(folder, waiting)


def _stamps_in(folder: str, subfolders: list[str]) -> Iterator[str]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if not entry.is_dir():
                yield f"{entry.name} {entry.stat(follow_symlinks=entry.is_file()).st_ctime_ns}"
            elif entry.name not in _NOT_READ:
                subfolders.append(entry.path)
