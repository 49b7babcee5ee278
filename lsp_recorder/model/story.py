"""Which of a record's prompts and closing words are about its work."""

import re
from collections import Counter

from lsp_recorder.model.record import Record
from lsp_recorder.model.steps import Prompt, Statement, Tool

_GO_AHEAD = re.compile(
    r"(?i)\W*(?:y|yes|yep|yeah|ok|okay|sure|go|go ahead|go on|do it|proceed|continue|please|lgtm"
    r"|sounds good|let'?s do (?:it|that)|(?:fix|implement|do) (?:it|them|that|this|both|the plan)"
    r"|\d|\W){1,6}"
)
_ABOUT_COMMITTING = re.compile(
    r"(?i)^\W*(?:done|ok|okay|perfect|great)\W*$|\b(?:committed|pushed|pre-commit|working tree)\b"
    r"|^\W*(?:the )?commit\b"
)
_LONGEST_GO_AHEAD = 40


def leading_requests(record: Record) -> list[Prompt]:
    """Those that led to the edits, in order. A bare go-ahead brings the prompt before it."""
    requests, written = record.requests(), _lines_by_turn(record)
    leading: dict[str, Prompt] = {}
    last_of_substance: dict[str, Prompt] = {}
    for prompt in requests:
        if not _is_a_go_ahead(prompt):
            last_of_substance[prompt.session] = prompt
        if prompt.id in written:
            meant = last_of_substance.get(prompt.session, prompt)
            leading |= {meant.id: meant, prompt.id: prompt}
    return list(leading.values()) or requests


def meant_by(record: Record, prompt: Prompt) -> Prompt:
    """The prompt itself or, for a bare go-ahead, the last one of substance before it."""
    own = [each for each in record.requests() if each.session == prompt.session]
    earlier = (each for each in reversed(own) if each.time <= prompt.time)
    return next((each for each in earlier if not _is_a_go_ahead(each)), prompt)


def _is_a_go_ahead(prompt: Prompt) -> bool:
    text = prompt.text or ""
    return len(text) <= _LONGEST_GO_AHEAD and bool(_GO_AHEAD.fullmatch(text))


def first_request(record: Record) -> str | None:
    return next((prompt.text for prompt in leading_requests(record)), None)


def closing_of(record: Record) -> Statement | None:
    """The words that end the turn which wrote the most, unless they only tell of committing."""
    written = _lines_by_turn(record)
    turns: dict[str, str] = {}
    ranked = []
    for step in record.steps:
        if isinstance(step, Prompt) and step.origin == "user":
            turns[step.session] = step.id
        elif isinstance(step, Statement) and step.topic == "closing" and step.text:
            lines = written[turns.get(step.session, "")]
            ranked.append(((_describes_work(step.text), lines, step.time), step))
    return max(ranked, key=lambda entry: entry[0])[1] if ranked else None


def _describes_work(text: str) -> bool:
    sentences = filter(str.strip, re.split(r"(?<=[.!?])\s+|\n", text))
    return not all(map(_ABOUT_COMMITTING.search, sentences))


def _lines_by_turn(record: Record) -> Counter[str]:
    """How much of the commit each turn wrote, by the id of its prompt."""
    roots = record.root_ids()
    committed = record.explained()
    turns: dict[str, str] = {}
    written: Counter[str] = Counter()
    for step in record.steps:
        if isinstance(step, Prompt) and step.origin == "user":
            turns[step.session] = step.id
        elif isinstance(step, Tool):
            turn = turns.get(roots.get(step.session, step.session), "")
            for edit in step.edits:
                if record.of_session or not step.commit or edit.path_in_commit in committed:
                    written[turn] += 1 + sum(last - first + 1 for first, last in edit.commit_lines)
    return written
