"""A server that answers at once from memory, so that what is measured is the proxy."""

import json
import sys
from pathlib import Path

LINES = 10_000
URI = Path("sample.py").resolve().as_uri()


def locations(count):
    spans = (
        {"start": {"line": n, "character": 0}, "end": {"line": n, "character": 5}}
        for n in range(count)
    )
    return json.dumps([{"uri": URI, "range": span} for span in spans]).encode()


def serve():
    answers = {"initialize": b'{"capabilities":{}}', "textDocument/definition": locations(1)}
    while header := sys.stdin.buffer.readline():
        while sys.stdin.buffer.readline().strip():
            pass
        message = json.loads(sys.stdin.buffer.read(int(header.split(b":")[1])))
        method = message["method"]
        if method == "exit":
            return
        if method == "textDocument/references" and method not in answers:
            answers[method] = locations(LINES)
        if "id" in message:
            body = b'{"jsonrpc":"2.0","id":%d,"result":%s}' % (
                message["id"],
                answers.get(method, b"null"),
            )
            sys.stdout.buffer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    serve()
