"""Ways out of the record: a commit message, a session file, and Agent Trace."""

import json
import re
import uuid
from collections import defaultdict
from datetime import datetime
from importlib.metadata import version

from lsp_recorder.model.base import Json
from lsp_recorder.model.phrases import clipped
from lsp_recorder.model.ranges import Ranges, joined
from lsp_recorder.model.record import Record, Session
from lsp_recorder.model.steps import Check, Message, Prompt, Statement
from lsp_recorder.reasons.story import leading_requests
from lsp_recorder.reasons.ties import Reasons
from lsp_recorder.render.as_json import timestamp
from lsp_recorder.render.markdown import as_markdown, fence
from lsp_recorder.render.outline import one_line, visible
from lsp_recorder.render.prose import as_prose
from lsp_recorder.render.reasons import request_of
from lsp_recorder.render.summary import summary_of
from lsp_recorder.render.symbols import symbols_json
from lsp_recorder.review.check_words import describe_check

AGENT_TRACE_VERSION = "0.1.0"
_PROVIDERS = {"claude": "anthropic", "gpt": "openai", "gemini": "google", "qwen": "alibaba"}


def commit_message(record: Record) -> str:
    checks = {(check.name, *check.scope): describe_check(check) for check in record.of(Check)}
    lines = {
        "Task": _task(record),
        "Alternatives": _alternatives(record),
        "Evidence": "; ".join(checks.values()),
        "Session": ", ".join(session.id for session in record.roots()),
    }
    return "".join(
        f"{key}: {one_line(clipped(value, 300))}\n" for key, value in lines.items() if value
    )


def session_file_name(record: Record) -> str:
    began = next((step.time for step in record.steps if step.time), 0)
    title = "-".join(re.findall(r"[^\W_]+", (_task(record) or "").lower())[:8])[:50]
    return f"{datetime.fromtimestamp(began):%Y-%m-%d}-{title or 'session'}.md"


def session_markdown(record: Record) -> str:
    """The report, then the turns. Each is fenced, so that none can pass for another speaker."""
    whole = any(isinstance(step, Message) for step in record.steps)
    roots = {session.id for session in record.roots()}
    parts = [as_markdown(summary_of(record))]
    for step in (step for step in record.steps if step.session in roots):
        is_reply = (
            step.role == "assistant"
            if isinstance(step, Message)
            else isinstance(step, Statement) and not whole
        )
        if (is_reply or isinstance(step, Prompt)) and (
            text := visible(getattr(step, "text", None) or "")
        ):
            bar = fence(text, 3)
            parts.append(f"### {'Assistant' if is_reply else 'User'}\n\n{bar}text\n{text}\n{bar}\n")
    return "\n".join(parts)


def agent_trace(records: list[Record]) -> str:
    """One trace record for each commit, since its ranges are that revision's; one on each line."""
    traces = [_trace(record) for record in records]
    return "".join(
        json.dumps(trace, indent=2 if len(traces) == 1 else None) + "\n" for trace in traces
    )


def _trace(record: Record) -> Json:
    commit = record.commits[-1].id
    sessions = {session.id: session for session in record.sessions}
    explained = record.explained()
    written: dict[str, dict[str, Ranges]] = defaultdict(lambda: defaultdict(list))
    for tool, edit in record.edits():
        if edit.path_in_commit in explained and edit.commit_lines:
            written[edit.path_in_commit][tool.session] += edit.commit_lines
    return {
        "version": AGENT_TRACE_VERSION,
        "id": str(uuid.uuid5(uuid.NAMESPACE_URL, f"lsp-recorder:{commit}")),
        "timestamp": timestamp(record.commits[-1].time),
        "vcs": {"type": "git", "revision": commit},
        "tool": {"name": "lsp-recorder", "version": version("lsp-recorder")},
        "files": [
            {
                "path": path,
                "conversations": [
                    _conversation(sessions.get(name), lines) for name, lines in by.items()
                ],
            }
            for path, by in sorted(written.items())
        ],
        "metadata": {"lsp-recorder": {"sessions": list(sessions), **symbols_json(record.symbols)}},
    }


def _conversation(session: Session | None, lines: Ranges) -> Json:
    contributor = {"type": "ai" if session and session.agent != "proxy" else "unknown"}
    if session and (model := session.model):
        provider = next(
            (
                f"{name}/"
                for start, name in _PROVIDERS.items()
                if model.startswith(start) and "/" not in model
            ),
            "",
        )
        contributor["model_id"] = (provider + model)[:250]
    ranges = [
        {"start_line": max(first, 1), "end_line": max(last, 1)} for first, last in joined(lines)
    ]
    return {"contributor": contributor, "ranges": ranges}


def _task(record: Record) -> str | None:
    """The first request, with the options that were picked for it."""
    reasons = Reasons(record)
    prompts = [prompt for prompt in leading_requests(record, reasons) if prompt.text]
    if record.summary() or not prompts:
        return record.summary()
    picked = [as_prose(each.text or "") for each in reasons.passages() if each.reply]
    return ": ".join([request_of(prompts[0], reasons, 300), *picked[:1]])


def _alternatives(record: Record) -> str | None:
    if (stated := record.answers().get("alternatives")) and stated[1]:
        return stated[1]
    others = (text for passage in Reasons(record).passages() for text in passage.not_chosen)
    return "; ".join(dict.fromkeys(as_prose(text).removesuffix(".") for text in others))
