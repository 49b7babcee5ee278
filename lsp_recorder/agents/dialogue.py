"""The user's answers, approvals and refusals, as they come back in the results of an agent's calls.

Agents name these tools differently, and give them nearly the same arguments. So we go by those.
"""

import os
import re
from collections.abc import Iterator
from typing import Any

from lsp_recorder.model.base import Json, mapping, parse_line, stable_id
from lsp_recorder.model.events import Call
from lsp_recorder.model.phrases import clipped
from lsp_recorder.model.steps import Message

_WORDS_FOLLOW = re.compile(
    r"(?s)\A.{0,20}?(?:The user doesn't want to proceed with this tool use.{0,400}?the user said:"
    r"|The user rejected .{0,100}?feedback:|Plan rejected. User feedback:)"
    r"\s*(.+?)(?:\n\nThe plan is stored at: |\Z)"
)
_LINE = re.compile(r"(?m)^\*\*([^*\n]{1,100})\*\*: (.+)")
_MAX_OPTIONS = 10


def told_by(tool: str, arguments: Json, result: Any, stamp: Json) -> Iterator[Message]:
    """For a call that succeeded: the answers to its questions, or how its plan was received."""
    if tool in ("ExitPlanMode", "exit_plan_mode"):
        plan = mapping(result).get("plan") or arguments.get("plan")
        if isinstance(plan, str):
            yield Message(**stamp, role="assistant", act="plan", text=plan)
        elif words := words_of_refusal(str(mapping(result).get("llmContent"))):
            yield refusal("The plan", words, stamp)

    questions = arguments.get("questions")
    if not isinstance(questions, list):
        return
    answers = _answers_in(result)
    for number, question in enumerate(map(mapping, questions)):
        if chosen := _answer_to(question, number, answers):
            yield decision(question, chosen, stamp | {"id": stable_id(stamp["id"], number)})


def words_of_refusal(error: str) -> str | None:
    """After a refusal with no words, the next prompt has them."""
    found = _WORDS_FOLLOW.match(error[:20_000])
    return found[1] if found else None


def refusal(what: Call | str, words: str, stamp: Json) -> Message:
    if isinstance(what, Call):
        what = f"{what.tool} {what.command or os.path.basename(what.path or '')}"
    return Message(**stamp, role="user", act="refused", text=words, question=clipped(what, 100))


def _answers_in(result: Any) -> Any:
    if isinstance(result, str):  # JSON, or a line for each header
        return _answers_in(parse_line(result.encode(errors="replace"))) or dict(
            _LINE.findall(result)
        )
    if not isinstance(result, dict):
        return None
    inside = (_answers_in(result[key]) for key in ("metadata", "llmContent") if key in result)
    return result.get("answers") or next(filter(None, inside), None)


def _answer_to(question: Json, number: int, answers: Any) -> list[str]:
    """They stand in order, or under the question's id, text, header or number."""
    if isinstance(answers, list):
        answers = {str(index): each for index, each in enumerate(answers)}
    keys = [*(str(question.get(key)) for key in ("id", "question", "header")), str(number)]
    answer = next(filter(None, map(mapping(answers).get, keys)), None)
    answer = mapping(answer).get("answers", answer)
    return [
        each
        for each in (answer if isinstance(answer, list) else [answer])
        if isinstance(each, str) and each
    ]


def decision(question: Json, chosen: list[str], stamp: Json) -> Message:
    text = ", ".join(each.removeprefix("user_note: ") for each in chosen)
    listed = (question.get("options") or [])[:_MAX_OPTIONS]
    options = {
        str(mapping(each).get("label", each)): str(mapping(each).get("description") or "")
        for each in listed
    }
    picked = [label for label in options if f", {label}, " in f", {text}, "]
    # An answer in the user's own words may build on an option.
    named = picked or [label for label in options if label.casefold() in text.casefold()]
    return Message(
        **stamp,
        role="user",
        act="decided",
        text=text,
        question=str(question.get("question") or "") or None,
        about=" ".join(options[label] for label in picked) or None,
        not_chosen=[label for label in options if label not in named],
    )
