"""What was asked, decided and said, as rows. It is always "said", and never "the reason"."""

from collections import Counter

from lsp_recorder.model.base import Json
from lsp_recorder.model.phrases import clipped
from lsp_recorder.model.record import Record
from lsp_recorder.model.steps import Passage, Prompt, Tool
from lsp_recorder.reasons.rank import best_for, gives_a_reason, is_a_decision, tells_little
from lsp_recorder.reasons.split import blocks_of
from lsp_recorder.reasons.story import MOST_REQUESTS, closing_of, leading_requests, reading_of
from lsp_recorder.reasons.ties import Reasons, Tie
from lsp_recorder.render.finding_groups import file_rank
from lsp_recorder.render.outline import Link, Prose, Row, Section
from lsp_recorder.render.prose import as_prose, excerpt_of, gist_of

LABELS = {
    "asked": "Asked",
    "steered": "Steered",
    "decided": "Decided",
    "refused": "Refused",
    "plan": "Plan",
    "said": "Agent",
    "closing": "Agent",
}
_DECISIONS, _FILES, _FEWEST_ITEMS = 3, 3, 3
_FEW_LETTERS = 40


def words_of(passage: Passage) -> str:
    """On one line, with what it answers."""
    text = as_prose(passage.text or "")
    if passage.role == "refused":
        return f"{passage.question}: “{text}”" if passage.question else text
    if passage.speaker == "agent" and text.endswith(":"):
        text += " …"  # what it led on to was code, or a call
    if passage.reply:
        text = f"“{passage.reply}”: {text}"
    elif passage.question:
        text = f"{as_prose(passage.question)} Answer: “{text}”"
    if passage.about:
        text += f" ({passage.about.removesuffix('.')})"
    if passage.not_chosen:
        others = "; ".join(as_prose(each).removesuffix(".") for each in passage.not_chosen)
        text = f"{text.removesuffix('.')}. Not chosen: {others}."
    return text


def only_offers(passage: Passage, decisions: list[Passage]) -> bool:
    """Whether it has little but the options that one of these decisions repeats."""
    words = rest = words_of(passage)
    for decision in decisions:
        for option in filter(None, [decision.text, *decision.not_chosen]):
            rest = rest.replace(as_prose(option).removesuffix("."), "")
    return passage.speaker == "agent" and rest != words and len(rest) < _FEW_LETTERS


def request_of(prompt: Prompt, reasons: Reasons, limit: int, call: Tool | None = None) -> str:
    """A long prompt shows the part that concerns the work, or this call of it."""
    text = prompt.text or ""
    excerpt = excerpt_of(text, limit)
    is_cut = len(text) > limit and gist_of(text) == text
    item = _item_of(prompt, reasons, call) if is_cut else None
    if item is None:
        return excerpt

    words, whole = " ".join((item.text or "").split()), " ".join(text.split())
    if words == whole:
        return excerpt
    if whole.startswith(words):
        return f"{words} …"
    return f"{clipped(_introduction(text), limit // 2).removesuffix(' …')} … {words}".lstrip()


def _item_of(prompt: Prompt, reasons: Reasons, call: Tool | None) -> Passage | None:
    """The part that names the work, or else one that has far more words in common with it."""
    parts = [each for each in reasons.taken_from(prompt) if each.role in ("asked", "steered")]
    named = [each for each in parts if (call.id in each.calls if call else each.calls)]
    item = max(named or parts, key=lambda each: (len(each.calls), each.common), default=None)
    if item is None or named:
        return item
    stands_out = sum(each.common * 2 >= item.common for each in parts) == 1
    return item if stands_out else None


def _introduction(text: str) -> str:
    """Its first block, unless that is only the first item of a list."""
    blocks = blocks_of(text)
    is_a_list = sum(block.kind == "item" for block in blocks) >= _FEWEST_ITEMS
    return blocks[0].text if blocks and not (is_a_list and blocks[0].kind == "item") else ""


def answers_in(prompt: Prompt, reasons: Reasons) -> list[Passage]:
    """If the prompt is a short reply, what it decided. Only the first of them quotes it."""
    answers = [each for each in reasons.taken_from(prompt) if each.role == "decided"]
    return answers[:1] + [each.clone(reply=None) for each in answers[1:]]


def prefix_of(decision: Passage) -> str:
    """In a list of decisions, only the other roles need their label."""
    return "" if decision.role == "decided" else f"{LABELS[decision.role]}: "


def decisions_of(record: Record) -> Section:
    """Those that were no prompt. A prompt stands under "Asked"."""
    section, prompts = Section("Decided"), {prompt.id for prompt in record.of(Prompt)}
    entries = []
    for passage in filter(is_a_decision, Reasons(record).passages()):
        if prompts.isdisjoint(passage.sources):
            entries.append([Row([prefix_of(passage) + words_of(passage)])])
    section.add_some(entries, _DECISIONS, "decision")
    return section


def said_of(record: Record, with_closing: bool = False) -> Section:
    """For each file, the best of the agent's passages that no file above it has.

    `with_closing` is for an outline that quotes the closing words nowhere else.
    """
    section, reasons = Section("The agent said, while it changed these files"), Reasons(record)
    closing = closing_of(record)
    told = set()
    for each in reasons.passages():
        is_closing = closing and closing.id in (each.id, *each.sources)
        if is_closing and not (with_closing and gives_a_reason(each)):
            told.add(each.id)
    if reading := reading_of(leading_requests(record, reasons, MOST_REQUESTS), reasons):
        told.add(reading.id)  # it stands under "Asked"
    decisions = list(filter(is_a_decision, reasons.passages()))
    told.update(
        each.id for each in reasons.passages() if decisions and only_offers(each, decisions)
    )

    entries = []
    for path, call in _largest_edits(reasons).items():
        said = [
            each
            for each in best_for(reasons, call, path)
            if each.speaker == "agent" and each.id not in told and not tells_little(each)
        ]
        for best in sorted(said, key=gives_a_reason)[-1:]:
            told.add(best.id)
            entries.append([Row([Link(path, None, call.commit), "  ", Prose(words_of(best))])])
    section.add_some(entries, _FILES, "file")
    return section


def _largest_edits(reasons: Reasons) -> dict[str, Tool]:
    """By file, the most important file first."""
    sizes: Counter[str] = Counter()
    calls = {}
    for tool, edit in sorted(reasons.edits, key=lambda pair: pair[1].added or 0):
        sizes[edit.path_in_commit] += edit.added or 0
        calls[edit.path_in_commit] = tool
    first = sorted(calls, key=lambda path: file_rank(path, sizes[path]))[: 4 * _FILES]
    return {path: calls[path] for path in first}


def passage_json(passage: Passage) -> Json:
    words = passage.model_dump(include={"text", "not_chosen", "question", "about", "reply"})
    who = {"id": passage.id, "speaker": passage.speaker, "role": passage.role}
    return {**who, **words, "time": passage.time, "session": passage.session}


def tie_json(tie: Tie, reasons: Reasons, is_a_range: bool) -> Json:
    places = [
        {"path": path, "lines": lines} | ({"commit": commit} if is_a_range else {})
        for (commit, path), lines in reasons.places(tie).items()
    ]
    return passage_json(tie.passage) | {"places": places}
