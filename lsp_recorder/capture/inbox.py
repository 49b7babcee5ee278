"""Raw hook events, one marshalled file each, until the worker turns them into steps."""

import marshal
import os
import time

from lsp_recorder.capture import layout

MIN_SECRET_LENGTH = 8
_SECRET_WORDS = {"KEY", "APIKEY", "PASS", "PASSWD", "PWD", "AUTH", "PAT", "DSN", "COOKIE"}
_SECRET_PARTS = ("TOKEN", "SECRET", "PASSWORD", "PASSPHRASE", "CREDENTIAL")


def post(folder: str, event: dict[str, object]) -> str:
    name = f"{time.time_ns():020}-{os.getpid()}"
    layout.write_whole(f"{folder}/{name}", marshal.dumps(event))
    return name


def secret_values() -> list[str]:
    """The values of this process's secret-looking variables. A path to a secret is none."""
    return [
        value
        for name, value in os.environ.items()
        if len(value) >= MIN_SECRET_LENGTH
        and is_secret_name(name.upper())
        and not (value.startswith("/") and os.path.exists(value))
    ]


def is_secret_name(name: str) -> bool:
    if name == "PWD":
        return False
    return any(part in name for part in _SECRET_PARTS) or not _SECRET_WORDS.isdisjoint(
        name.split("_")
    )
