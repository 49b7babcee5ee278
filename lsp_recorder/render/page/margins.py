"""What stands beside and below a line of source: how it came to be, and what is wrong with it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from lsp_recorder.model.phrases import clipped, counted, sentence
from lsp_recorder.model.ranges import spelled
from lsp_recorder.model.review import Review
from lsp_recorder.model.steps import Lookup, Step, Tool
from lsp_recorder.reasons.rank import best_for, is_a_decision
from lsp_recorder.reasons.ties import Reasons
from lsp_recorder.render import wording
from lsp_recorder.render.outline import Tone
from lsp_recorder.render.reasons import LABELS, only_offers, request_of, words_of
from lsp_recorder.review.subject import Subject
from lsp_recorder.review.why.edit_history import EditHistory, Look

_LOOKS = 12  # beside one edit; the timeline has the earlier ones
_LONGEST_REQUEST = 200

Remarks = dict[tuple[str, int], dict[str, Tone]]


@dataclass
class Story:
    """Of one edit. Each step comes with the words for its link."""

    edit: tuple[Step, str]
    looks: list[tuple[Step, str]] = field(default_factory=list)  # the latest first
    told_at: int | None = None  # the earlier line beside which the rest of it stands
    has_earlier: bool = False
    said: list[tuple[str, str]] = field(default_factory=list)  # each passage with its label


class Stories:
    def __init__(self, subject: Subject) -> None:
        self._history = EditHistory(subject.record)
        self._texts = subject.workspace.texts
        self._told: dict[tuple[str, str], int] = {}
        self._reasons = Reasons(subject.record)
        self._quoted: set[tuple[str, str]] = set()

    def writer(self, path: str, line: int) -> Tool | None:
        return self._history.writer(path, line)

    def of(self, edit: Tool, path: str, line: int, code: str) -> Story:
        story = Story((edit, f"Written by {edit.tool}"), told_at=self._told.get((edit.id, path)))
        if story.told_at:
            return story
        self._told[edit.id, path] = line

        looks = list(islice(self._history.looks_before(edit, path), _LOOKS + 1))
        story.looks = [(each, self._words(each)) for each in looks[:_LOOKS]]
        story.has_earlier = len(looks) > _LOOKS
        story.said = [*self._request(edit, path), *self._said_before(edit, path, code)]
        return story

    def _request(self, edit: Tool, path: str) -> Iterator[tuple[str, str]]:
        prompt = self._history.prompt_of(edit)
        if prompt is None or (prompt.id, path) in self._quoted:
            return
        self._quoted.add((prompt.id, path))
        first = self._reasons.opening_of(prompt)
        if request := request_of(first, self._reasons, _LONGEST_REQUEST, edit):
            yield LABELS["asked"], request

    def _said_before(self, edit: Tool, path: str, code: str) -> list[tuple[str, str]]:
        """A passage stands once in a file."""
        best = best_for(self._reasons, edit, code, path, most=2)
        decisions = list(filter(is_a_decision, best))
        best = [each for each in best if not only_offers(each, decisions)]
        news = [each for each in best if (each.id, path) not in self._quoted]
        self._quoted.update((each.id, path) for each in news)
        return [(LABELS[each.role], words_of(each)) for each in news]

    def _words(self, look: Look) -> str:
        if isinstance(look, Lookup):
            name = look.symbol or look.op
            return f"looked up {name}: {wording.answer(look)}{wording.doubts(look)}"
        if look.searches:
            sought = f" for {clipped(look.pattern, 50)}" if look.pattern else ""
            return f"searched{sought}: hits in {counted(len(look.hits), 'file')}"

        span, *others = look.reads
        words = f"read {span.path_in_commit}"
        length = len(self._texts.lines(span.blob) or [])
        is_whole = any(first == 1 and last >= length > 0 for first, last in span.lines)
        if span.lines and not is_whole:
            words += f", lines {spelled(span.lines[:3])}"
            words += f" of {length}" if length else ""
        return f"{words}, and {counted(len(others), 'more file')}" if others else words


def remarks_of(subject: Subject, review: Review | None) -> Remarks:
    """By place in the tip. A use that is broken has one, whether or not the agent saw it."""
    remarks: Remarks = defaultdict(dict)
    dismissed = set()
    for finding in subject.record.findings:
        if not finding.path or not finding.line or finding.kind.about == "file":
            continue
        if finding.dismissed:
            dismissed.add((finding.path, finding.line))
            continue
        own = remarks[finding.path, finding.line]
        tone: Tone = "bad" if finding.level == "problem" else "warn"
        own[sentence(finding.message)] = "plain" if finding.weak else tone

    for symbol in review.symbols if review else ():
        for caller in symbol.callers:
            place = (caller.path, caller.line)
            if place in remarks and (caller.affected or caller.no_longer_fits):
                remarks[place][f"The change: {symbol.name} {symbol.change}."] = "plain"
            elif caller.no_longer_fits and place not in dismissed:
                remarks[place][f"This no longer fits: {symbol.name} {symbol.change}."] = "bad"
    return dict(remarks)
