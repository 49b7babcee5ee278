"""Writes settings files. The comments and order in them survive."""

from collections.abc import Collection
from pathlib import Path

import tomlkit

from lsp_recorder.capture import layout
from lsp_recorder.model.base import Json
from lsp_recorder.model.settings import Settings

_TEAM_HEADER = """\
# The team's settings for lsp-recorder. Each person runs `lsp-recorder init` once.
# What tightens privacy applies by itself. What shares more, speaks to the agent or
# runs a command is only proposed, and `init` asks.
"""
# A person's own patterns can spell out what they hide.
_PERSONAL = {"redact", "keep_days", "keep_activity_days", "max_store_mb"}
_NEWER = {"symbols", "mcp"}
_NEWER_OF_A_SERVER = ("reads", "harmless_keys", "runs_tsserver")


def save_settings(path: Path, values: Json) -> None:
    if values:
        document = tomlkit.parse(path.read_text("utf-8-sig") if path.exists() else "")
        document.update(values)
        layout.make_folder(str(path.parent))
        path.write_text(tomlkit.dumps(document), "utf-8")


def write_team_file(path: Path, local: Settings, asked: Collection[str]) -> list[str]:
    """A key that the first release rejects is written only if `asked` has it. Gives those."""
    if not path.exists():
        path.write_text(f'{_TEAM_HEADER}privacy = "{local.privacy}"\n')

    values = local.model_dump(exclude_unset=True, exclude=_PERSONAL | (_NEWER - set(asked)))
    for server in values.get("servers", ()):
        for key in _NEWER_OF_A_SERVER:
            server.pop(key, None)
        server.get("dialect", {}).pop("ready_on_status", None)
    save_settings(path, values)
    return sorted(_NEWER & values.keys())
