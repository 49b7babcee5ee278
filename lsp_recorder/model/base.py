"""What every stored model shares: the format version, ids, and the JSON line."""

import hashlib
import json
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

FORMAT = 1

Json = dict[str, Any]


class Model(BaseModel):
    # Most commands use few models, and building them all would slow each commit.
    model_config = ConfigDict(defer_build=True)

    def clone(self, **changes: object) -> Self:
        """A copy with models and lists of its own. It is much cheaper than a deep copy."""
        copy = self.model_copy(update=changes)
        values = vars(copy)
        for name, value in values.items():
            kind = type(value)  # pydantic makes `isinstance` slow
            if kind is list:
                values[name] = [v.clone() if hasattr(v, "clone") else v for v in value]
            elif kind is dict:
                values[name] = dict(value)
            elif hasattr(kind, "clone"):
                values[name] = value.clone()
        return copy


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
