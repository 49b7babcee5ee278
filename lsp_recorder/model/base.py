"""What every stored model shares: the format version, ids, and the JSON line."""

import hashlib
import json
from typing import Any

from pydantic import BaseModel, ConfigDict

FORMAT = 1

Json = dict[str, Any]


class Model(BaseModel):
    # Most commands use few models, and building them all would slow each commit.
    model_config = ConfigDict(defer_build=True)


class RecorderError(Exception):
    """A command cannot run. The message names the cause and what to do."""


def stable_id(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode(errors="replace")).hexdigest()[:12]


def json_line(value: Json) -> bytes:
    """One line of JSON. A lone surrogate, which servers do send, becomes its JSON escape."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace") + b"\n"


def parse_line(line: bytes) -> Json | None:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
