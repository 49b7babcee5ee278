"""Cuts one direction of a stream into message bodies, and finds its way back after damage."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

MAX_MESSAGE_BYTES = 32 << 20
_MAX_HEADER_BYTES = 4096
_LENGTH = re.compile(rb"content-length[ \t]{0,9}:[ \t]{0,9}(\d{1,12})[ \t]{0,9}\r?\n", re.I)
_HEADERS_END = re.compile(rb"\n\r?\n")
_ONLY_HEADERS = re.compile(rb"\s*(?:[\w-]+:[^\n]*\n)?")


@dataclass(frozen=True)
class Skipped:
    reason: str


_NOISE = Skipped("bytes that are not protocol")


class Framer:
    def __init__(self) -> None:
        self._buffer = bytearray()
        self._body: int | None = None  # the length that the last header announced
        self._passing = 0  # what is left of a body too large to keep

    @property
    def is_mid_message(self) -> bool:
        return self._body is not None

    def feed(self, data: bytes) -> Iterator[bytes | Skipped]:
        self._buffer += data
        while True:
            passed = min(self._passing, len(self._buffer))
            del self._buffer[:passed]
            self._passing -= passed
            if self._body is None:
                yield from self._read_header()
            if self._body is None:
                return
            if self._body > MAX_MESSAGE_BYTES:
                self._passing, self._body = self._body, None
                yield Skipped(f"a message over {MAX_MESSAGE_BYTES >> 20} MB")
            elif len(self._buffer) >= self._body:
                body = bytes(memoryview(self._buffer)[: self._body])
                del self._buffer[: self._body]
                self._body = None
                yield body
            else:
                return

    def _read_header(self) -> Iterator[Skipped]:
        while length := _LENGTH.search(self._buffer):
            limit = length.end() + _MAX_HEADER_BYTES
            end = _HEADERS_END.search(self._buffer, length.end() - 1, limit)
            if end:
                clean = _ONLY_HEADERS.fullmatch(self._buffer, 0, length.start())
                self._body = int(length[1])
                del self._buffer[: end.end()]
                if not clean:
                    yield _NOISE
                return
            if len(self._buffer) < limit:
                return
            del self._buffer[: length.end()]
            yield _NOISE
        if len(self._buffer) > _MAX_HEADER_BYTES:
            del self._buffer[:-_MAX_HEADER_BYTES]
            yield _NOISE


class LineFramer:
    """What tsserver reads: one message on each line."""

    is_mid_message = False

    def __init__(self) -> None:
        self._start = bytearray()

    def feed(self, data: bytes) -> Iterator[bytes | Skipped]:
        *lines, rest = data.split(b"\n")
        for line in lines:
            whole, self._start = bytes(self._start) + line, bytearray()
            if whole.strip():
                yield whole
        self._start += rest
        if len(self._start) > MAX_MESSAGE_BYTES:
            self._start.clear()
            yield Skipped(f"a message over {MAX_MESSAGE_BYTES >> 20} MB")
