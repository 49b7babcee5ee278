"""A scripted stand-in for the Gemini API. It takes the scripts of `openai.py`."""

import json

from tests.support import openai

USAGE = {
    "promptTokenCount": 1000,
    "cachedContentTokenCount": 200,
    "candidatesTokenCount": 50,
    "totalTokenCount": 1050,
}


def as_chat(request):
    messages = []
    for content in request["contents"]:
        parts = content.get("parts", ())
        calls = [part for part in parts if "functionCall" in part]
        text = "\n".join(part["text"] for part in parts if "text" in part)
        messages.append({"role": content.get("role"), "content": text, "tool_calls": calls})
    return {"messages": messages, "tools": request.get("tools")}


def stream(script, request):
    turn = openai.next_turn(script, as_chat(request))
    parts = [{"text": turn}]
    if not isinstance(turn, str):
        parts = [{"functionCall": {"name": call["tool"], "args": call["args"]}} for call in turn]
        parts[:0] = [{"text": turn[0]["words"]}] if "words" in turn[0] else []
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
    return [f"data: {json.dumps({'candidates': [candidate], 'usageMetadata': USAGE})}\n\n"]
