"""A server for the faults that real ones will not produce on demand. Each request says what to do.

Keys of a request's params: `first` (messages, or raw bodies, to send before the answer), `result`
or `error`, `silent` (never answer), `die` (exit with this status). An argument is the result of all
other requests.
"""

import json
import sys


def send(message):
    text = message if isinstance(message, str) else json.dumps({"jsonrpc": "2.0", **message})
    sys.stdout.buffer.write(b"Content-Length: %d\r\n\r\n%b" % (len(text.encode()), text.encode()))
    sys.stdout.buffer.flush()


while header := sys.stdin.buffer.readline():
    while sys.stdin.buffer.readline().strip():
        pass
    message = json.loads(sys.stdin.buffer.read(int(header.split(b":")[1])))
    orders = message.get("params") or {}
    if message.get("method") == "exit" or "die" in orders:
        sys.exit(orders.get("die", 0))
    for each in orders.get("first", ()):
        send(each)
    if "id" in message and "method" in message and not orders.get("silent"):
        key = "error" if "error" in orders else "result"
        send({"id": message["id"], key: orders.get(key, next(iter(sys.argv[1:]), None))})
