"""What every stored model shares: its base class, ids, and the JSON line."""

import hashlib
import json
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

MAX_NESTING = 200

Json = dict[str, Any]
_PLAIN = {str, int, float, bool, tuple, type(None)}
_COMPACT = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False)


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
                values[name] = [v if type(v) in _PLAIN else v.clone() for v in value]
            elif kind is dict:
                values[name] = dict(value)
            elif kind not in _PLAIN:
                values[name] = value.clone()
        return copy


class RecorderError(Exception):
    """A command cannot run. The message names the cause and what to do."""


def stable_id(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode(errors="replace")).hexdigest()[:12]


def json_line(value: Json) -> bytes:
    """One line of JSON. A lone surrogate, which servers do send, becomes its JSON escape."""
    return _COMPACT.encode(value).encode(errors="backslashreplace") + b"\n"


def parse_line(line: bytes) -> Json | None:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return None
    may_be_deep = line.count(b"{") + line.count(b"[") > MAX_NESTING
    return value if isinstance(value, dict) and not (may_be_deep and is_too_deep(value)) else None


def is_too_deep(value: Json) -> bool:
    level: list[Any] = [value]
    for _ in range(MAX_NESTING):
        inside = (each.values() if isinstance(each, dict) else each for each in level)
        level = [child for each in inside for child in each if isinstance(child, dict | list)]
    return bool(level)


def mapping(value: Any) -> Json:
    """For JSON from another program, which may have anything where we expect an object."""
    return value if isinstance(value, dict) else {}
