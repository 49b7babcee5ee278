"""A server that says it is indexing for two seconds, and knows one of five references until then."""

import json
import sys
import threading

done, writing = threading.Event(), threading.Lock()


def send(**message):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    with writing:
        sys.stdout.buffer.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        sys.stdout.buffer.flush()


def progress(kind):
    if kind == "end":
        done.set()
    send(method="$/progress", params={"token": 1, "value": {"kind": kind, "title": "Indexing"}})


while header := sys.stdin.buffer.readline():
    while sys.stdin.buffer.readline().strip():
        pass
    message = json.loads(sys.stdin.buffer.read(int(header.split(b":")[1])))
    if message["method"] == "initialize":
        send(id=message["id"], result={"capabilities": {}})
        progress("begin")
        if "--never-done" not in sys.argv:
            threading.Timer(2, progress, ["end"]).start()
    elif message["method"] == "textDocument/references":
        uri = message["params"]["textDocument"]["uri"]
        starts = ({"line": n, "character": 0} for n in range(5 if done.is_set() else 1))
        send(
            id=message["id"], result=[{"uri": uri, "range": {"start": s, "end": s}} for s in starts]
        )
    elif "id" in message:
        send(id=message["id"], result=None)
