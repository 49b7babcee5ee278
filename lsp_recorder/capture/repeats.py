"""Tells an event that has come already: two of an agent's settings files can both call us."""

import os

from lsp_recorder.capture import layout, snapshots
from lsp_recorder.capture.hook import Hook

_ROW_BYTES, _ROWS = 32, 32
_SECONDS = 5
_TELLING_KEYS = ("tool_use_id", "timestamp")  # no two events that have one of these are equal


def is_repeat(store: str, hook: Hook) -> bool:
    """Each hook appends a row, and reads those before its own. So of two at once, one is first."""
    if hook.event == "Usage":
        return False  # two answers can cost the same
    theirs, ours = (name.encode() for name in (hook.payload["hook_event_name"], hook.event))
    digest = snapshots.blob_id(hook.data.replace(theirs, ours))[:16].encode()
    path = f"{store}/sessions/{layout.file_name(hook.session)}/heard"
    descriptor = layout.open_private(path, os.O_RDWR | os.O_APPEND)
    try:
        os.write(descriptor, b"%b %014.3f\n" % (digest, hook.time))
        end = os.lseek(descriptor, 0, os.SEEK_CUR) - _ROW_BYTES
        count = _ROWS if any(map(hook.payload.get, _TELLING_KEYS)) else 1
        start = max(end - count * _ROW_BYTES, 0)
        earlier = os.pread(descriptor, max(end - start, 0), start).splitlines()
    finally:
        os.close(descriptor)

    times = [row[17:] for row in earlier if row.startswith(digest) and len(row) == _ROW_BYTES - 1]
    return any(hook.time - float(time) < _SECONDS for time in times)
