"""The private parts of Python and pygls that we use, each for a measured gain or a missing API."""

import _json
import _signal
import asyncio
import hashlib
import json
import signal
import sys

import pytest
from pygls.client import JsonRPCClient

from lsp_recorder.capture import hook, snapshots


def test_the_c_scanner_reads_what_json_loads_does():
    text = '{"a": [1, 2.5, null, true, {"b": "\\u00e9\\n"}], "c": -1e3}'
    assert _json.make_scanner(hook._Json())(text, 0)[0] == json.loads(text)


def test_the_hash_comes_without_openssl():
    assert snapshots.sha1.__module__ == "_sha1"
    assert snapshots.blob_id(b"text") == hashlib.sha1(b"blob 4\0text").hexdigest()


@pytest.mark.parametrize("name", ["SIG_DFL", "SIG_IGN", "SIGPIPE"])
def test_the_bare_signal_module_has_the_public_ones_values(name):
    assert getattr(_signal, name) == getattr(signal, name)
    assert callable(_signal.signal)


async def test_pygls_keeps_its_process_and_its_tasks_where_our_client_ends_them():
    client = JsonRPCClient()
    before = asyncio.all_tasks()
    await client.start_io(sys.executable, "-c", "input()")

    assert isinstance(client._server, asyncio.subprocess.Process) and client._server.stderr
    assert set(client._async_tasks) == asyncio.all_tasks() - before
    client._server.kill()
    await client.stop()
