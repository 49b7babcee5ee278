"""A scripted stand-in for the Messages API, on loopback.

A script maps a marker to a list of turns. The newest marker in the user's text picks the list, so
a subagent's prompt can pick its own, and the number of assistant messages since then picks the
turn. A turn is a list of blocks, each {"text": …} or {"name": TOOL, "input": {…}}.
"""

import json
import threading
import uuid
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from tests.support import gemini, openai

Json = dict[str, Any]
Script = dict[str, list[list[Json]]]
DONE: list[Json] = [{"text": "done"}]
USAGE = {"input_tokens": 100, "cache_creation_input_tokens": 20, "cache_read_input_tokens": 300}
OUTPUT_TOKENS = 42


def text_of(message: Json) -> str:
    content = message["content"]
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content if block["type"] == "text")


def next_turn(script: Script, request: Json) -> list[Json]:
    if not request.get("tools"):  # side requests, such as titles
        return DONE
    answered = 0
    for message in reversed(request["messages"]):
        if message["role"] == "assistant":
            answered += 1
        elif message["role"] == "user":
            text = text_of(message)
            found = [marker for marker in script if marker in text]
            if found:
                turns = script[max(found, key=text.rfind)]
                return turns[answered] if answered < len(turns) else DONE
    return DONE


def events(turn: list[Json], model: str) -> Iterator[Json]:
    message = {
        "id": f"msg_{uuid.uuid4().hex[:24]}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [],
        "stop_reason": None,
        "stop_sequence": None,
        "usage": {**USAGE, "output_tokens": 1},
    }
    yield {"type": "message_start", "message": message}
    for index, block in enumerate(turn):
        start: Json
        if "text" in block:
            start = {"type": "text", "text": ""}
            delta = {"type": "text_delta", "text": block["text"]}
        else:
            call_id = f"toolu_{uuid.uuid4().hex[:24]}"
            start = {"type": "tool_use", "id": call_id, "name": block["name"], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = "tool_use" if any("name" in block for block in turn) else "end_turn"
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": stop, "stop_sequence": None},
        "usage": {"output_tokens": OUTPUT_TOKENS},
    }
    yield {"type": "message_stop"}


def stream(script, path, request):
    if path.endswith(("chat/completions", "responses")):
        return openai.stream(script, path, request)
    if path.endswith(":streamGenerateContent"):
        return gemini.stream(script, request)
    if path != "/v1/messages":
        return None
    turn = events(next_turn(script, request), request["model"])
    return [f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in turn]


class ScriptedModel:
    def __init__(self):
        self.script = {}
        self.requests = []
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                pieces = stream(model.script, self.path.split("?")[0], request)
                if pieces is None:
                    self.send_error(404)
                    return
                model.requests.append(request)
                self.send_response(200)
                self.send_header("Content-Type", "text/event-stream")
                self.end_headers()
                self.wfile.write("".join(pieces).encode())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def heard(self):
        """All that the agent has sent to the model."""
        return json.dumps(
            [r.get("messages") or r.get("contents") or r["input"] for r in self.requests],
            ensure_ascii=False,
        )

    def close(self):
        self._server.shutdown()
        self._server.server_close()
