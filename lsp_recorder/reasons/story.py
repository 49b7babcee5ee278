"""Which of a record's prompts and closing words are about its work."""

import re
from collections import Counter

from lsp_recorder.model.record import Record
from lsp_recorder.model.steps import Passage, Prompt, Statement, Tool
from lsp_recorder.reasons.rank import tells_little
from lsp_recorder.reasons.ties import Reasons, is_about_the_work, work_of

MOST_REQUESTS = 3  # that a report leads with
_ABOUT_COMMITTING = re.compile(
    r"(?i)^\W*(?:done|ok|okay|perfect|great)\W*$|\b(?:committed|pushed|pre-commit|working tree)\b"
    r"|^\W*(?:the )?commit\b"
)


def leading_requests(record: Record, reasons: Reasons, most: int | None = None) -> list[Prompt]:
    """Those that wrote the most, in order. A short reply brings the request behind it."""
    written = _lines_by_turn(record)
    writing = [prompt for prompt in record.requests() if prompt.id in written]
    largest = sorted(writing, key=lambda prompt: (not prompt.text, -written[prompt.id]))[:most]
    shown = {each.id for prompt in largest for each in reasons.behind(prompt)}
    once_each = {each.text or each.id: each for each in record.requests() if each.id in shown}
    return list(once_each.values()) or record.requests()[:most]


def reading_of(prompts: list[Prompt], reasons: Reasons) -> Passage | None:
    """What the agent took them to mean, if they only point elsewhere: "fix the review's points"."""
    if not prompts or any(map(reasons.tells_of_the_work, prompts)):
        return None
    quoted = {each.question for prompt in prompts for each in reasons.taken_from(prompt)}
    said = [tie for tie in reasons.ties if tie.passage.speaker == "agent" and tie.leads_to]
    about = [tie.passage for tie in said if is_about_the_work(tie.passage)]

    def fit(passage: Passage) -> tuple[bool, bool, int]:
        """Words before the work say what is wanted. Those after it say what was done."""
        is_before = passage.role != "closing"
        return not tells_little(passage), is_before, passage.common + len(passage.calls)

    best = max(about, key=fit, default=None)
    is_quoted = best and any(each in (best.text or "") for each in filter(None, quoted))
    return None if is_quoted else best


def first_request(record: Record) -> str | None:
    return next((prompt.text for prompt in leading_requests(record, Reasons(record))), None)


def closing_of(record: Record) -> Statement | Passage | None:
    """The words that end the turn which wrote the most, unless they only tell of committing.

    Where a later commit of that turn has them as a statement, this one has them as a passage.
    """
    written = _lines_by_turn(record)
    first_edit = min((tool.time for tool, _ in work_of(record)), default=0)
    turns: dict[str, str] = {}
    ranked: list[tuple[tuple[object, ...], Statement | Passage]] = []
    for step in record.steps:
        match step:
            case Prompt(origin="user"):
                turns[step.session] = step.id
            case (
                Statement(topic="closing", text=str(text)) | Passage(role="closing", text=str(text))
            ):
                lines = written[turns.get(step.session, "")]
                if step.time > first_edit:
                    rank = (_describes_work(text), lines, isinstance(step, Statement), step.time)
                    ranked.append((rank, step))
    return max(ranked, key=lambda entry: entry[0])[1] if ranked else None


def _describes_work(text: str) -> bool:
    sentences = filter(str.strip, re.split(r"(?<=[.!?])\s+|\n", text))
    return not all(map(_ABOUT_COMMITTING.search, sentences))


def _lines_by_turn(record: Record) -> Counter[str]:
    """How much of the commit each turn wrote, by the id of its prompt."""
    roots = record.root_ids()
    work = {id(edit) for _, edit in work_of(record)}
    turns: dict[str, str] = {}
    written: Counter[str] = Counter()
    for step in record.steps:
        if isinstance(step, Prompt) and step.origin == "user":
            turns[step.session] = step.id
        elif isinstance(step, Tool):
            turn = turns.get(roots.get(step.session, step.session), "")
            for edit in (edit for edit in step.edits if id(edit) in work):
                written[turn] += 1 + sum(last - first + 1 for first, last in edit.commit_lines)
    return written
