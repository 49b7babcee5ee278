"""Writes settings files. The comments and order in them survive."""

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


def save_settings(path: Path, values: Json) -> None:
    if values:
        document = tomlkit.parse(path.read_text("utf-8-sig") if path.exists() else "")
        document.update(values)
        layout.make_folder(str(path.parent))
        path.write_text(tomlkit.dumps(document), "utf-8")


def write_team_file(path: Path, local: Settings) -> None:
    if not path.exists():
        path.write_text(f'{_TEAM_HEADER}privacy = "{local.privacy}"\n')
    save_settings(path, local.model_dump(exclude_unset=True, exclude=_PERSONAL))
