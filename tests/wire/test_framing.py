from hypothesis import given
from hypothesis import strategies as st

from lsp_recorder.wire import framing
from lsp_recorder.wire.framing import Framer, Skipped
from tests.support.wire import frame

HEADERS = [
    b"Content-Length: %d\r\n\r\n",
    b"content-length:%d\n\n",
    b"Content-Length: %d\r\nContent-Type: application/vscode-jsonrpc; charset=utf-8\r\n\r\n",
    b"Content-Type: application/vscode-jsonrpc\r\nContent-Length: %d\r\n\r\n",
]


@given(st.lists(st.tuples(st.sampled_from(HEADERS), st.binary())), st.integers(1, 50))
def test_any_chunking_gives_the_same_bodies(messages, size):
    stream = b"".join(header % len(body) + body for header, body in messages)
    framer = Framer()
    found = [
        b
        for start in range(0, len(stream), size)
        for b in framer.feed(stream[start : start + size])
    ]
    assert found == [body for _, body in messages]


def test_it_finds_the_next_message_after_noise():
    found = list(Framer().feed(b"Starting up...\n" + frame(b"{}")))
    assert found == [Skipped("bytes that are not protocol"), b"{}"]


def test_a_message_over_the_limit_is_passed_over_without_being_held(monkeypatch):
    monkeypatch.setattr(framing, "MAX_MESSAGE_BYTES", 100)
    framer = Framer()
    found = [
        b
        for byte in frame(frame(b"inner") * 9) + frame(b"next")
        for b in framer.feed(bytes([byte]))
    ]
    assert [type(found[0]), *found[1:]] == [Skipped, b"next"]
