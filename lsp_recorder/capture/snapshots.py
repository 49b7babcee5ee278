"""Content-addressed copies of the texts that steps refer to, kept outside git's objects."""

import os

from lsp_recorder.capture import layout

try:
    from _sha1 import sha1  # type: ignore[import-not-found]  # `hashlib` loads OpenSSL
except ImportError:
    from hashlib import sha1

MAX_SNAPSHOT_BYTES = 8 << 20
_BINARY_PROBE = 8000  # as git


def blob_id(content: bytes) -> str:
    return str(sha1(b"blob %d\0%b" % (len(content), content)).hexdigest())


def snapshot_path(store: str, blob: str) -> str:
    return f"{store}/snapshots/{blob[:2]}/{blob[2:]}"


def is_binary(content: bytes) -> bool:
    return b"\0" in content[:_BINARY_PROBE]


def keep(store: str, content: bytes) -> str:
    """Store a text and give its git blob id."""
    blob = blob_id(content)
    save(store, blob, content)
    return blob


def save(store: str, blob: str, content: bytes) -> bool:
    """Gives whether the store grew. A binary or very large file is known by its id alone."""
    if len(content) > MAX_SNAPSHOT_BYTES or is_binary(content):
        return False
    path = snapshot_path(store, blob)
    try:
        os.utime(path)  # expiry goes by the last use
    except FileNotFoundError:
        layout.write_whole(path, content)
        return True
    return False
