"""A scripted stand-in for OpenAI's chat-completions and Responses APIs, on loopback.

A script maps a phrase in the user's message to a list of turns. A turn is the final text, or one
call: {"tool": NAME, "args": {…}}, or "input" in place of "args" for a free-form tool. A call's
"words" are said just before it.
"""

import json
import time
import uuid


def new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:12]}"


def calls_in(item):
    return len(item.get("tool_calls") or []) + item.get("type", "").endswith("_call")


def next_turn(script, body):
    """Return final text, or a list of calls."""
    items = body.get("messages") or body.get("input") or []
    if not body.get("tools") and not any("tools" in item for item in items):
        return "Scripted session"
    for at in reversed(range(len(items))):
        if items[at].get("role") != "user" and "NEW_TASK" not in str(items[at].get("content")):
            continue
        for phrase, turns in script.items():
            if phrase in json.dumps(items[at].get("content"), ensure_ascii=False):
                made = sum(map(calls_in, items[at:]))
                for turn in turns:
                    turn = [turn] if isinstance(turn, dict) else turn
                    if made <= 0:
                        return turn
                    made -= len(turn)
    return "Done."


def chat_events(turn, model):
    head = {
        "id": new_id("chatcmpl"),
        "object": "chat.completion.chunk",
        "created": int(time.time()),
        "model": model,
    }
    if isinstance(turn, str):
        delta, finish = {"content": turn}, "stop"
    else:
        calls = [
            {
                "index": i,
                "id": new_id("call"),
                "type": "function",
                "function": {"name": call["tool"], "arguments": json.dumps(call["args"])},
            }
            for i, call in enumerate(turn)
        ]
        delta, finish = {"content": turn[0].get("words"), "tool_calls": calls}, "tool_calls"
    yield {**head, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
    yield {
        **head,
        "choices": [{"index": 0, "delta": {}, "finish_reason": finish}],
        "usage": {
            "prompt_tokens": 1000,
            "completion_tokens": 50,
            "total_tokens": 1050,
            "prompt_tokens_details": {"cached_tokens": 200},
        },
    }


def response_item(call):
    item = {"id": new_id("fc"), "call_id": new_id("call"), "name": call["tool"]}
    if "namespace" in call:
        item["namespace"] = call["namespace"]
    if "input" in call:
        return {**item, "type": "custom_tool_call", "input": call["input"]}
    return {**item, "type": "function_call", "arguments": json.dumps(call["args"])}


def responses_events(turn, model):
    head = {"id": new_id("resp"), "object": "response", "model": model}
    calls, words = ([], turn) if isinstance(turn, str) else (turn, turn[0].get("words"))
    items = [response_item(call) for call in calls]
    if words:
        content = [{"type": "output_text", "text": words, "annotations": []}]
        items.insert(
            0, {"type": "message", "id": new_id("msg"), "role": "assistant", "content": content}
        )
    yield {"type": "response.created", "response": head}
    for i, item in enumerate(items):
        yield {"type": "response.output_item.done", "output_index": i, "item": item}
    usage = {
        "input_tokens": 1000,
        "output_tokens": 50,
        "total_tokens": 1050,
        "input_tokens_details": {"cached_tokens": 200},
        "output_tokens_details": {"reasoning_tokens": 0},
    }
    yield {
        "type": "response.completed",
        "response": {**head, "status": "completed", "output": items, "usage": usage},
    }


def stream(script, path, body):
    turn, model = next_turn(script, body), body.get("model")
    if "chat/completions" in path:
        return [
            *(f"data: {json.dumps(event)}\n\n" for event in chat_events(turn, model)),
            "data: [DONE]\n\n",
        ]
    return [
        f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"
        for event in responses_events(turn, model)
    ]
