"""What the index keeps of one turn: its activity entry, and what a search can find it by."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from typing import Literal

from lsp_recorder.model.base import Model
from lsp_recorder.model.places import is_outside
from lsp_recorder.model.steps import (
    Activity,
    Annotation,
    Lookup,
    Passage,
    Prompt,
    Step,
    Tool,
    in_order,
)
from lsp_recorder.record.timeline.activity import MAX_LISTED, with_words

KINDS = (
    "activity",
    "annotation",
    "prompt",
    "lookup",
    "tool",
    "passage",
)  # that a turn is made from
_MAX_PROMPT = 1000
_MAX_PATTERN = 200
_MAX_PATHS = 1000
_WIDE = 10  # files in an answer; a longer list was not read

Way = Literal["lookup", "read"]


class Turn(Model):
    entry: Activity
    said: list[Annotation] = []
    prompt: str | None = None
    passages: list[Passage] = []  # but not those of its prompt
    symbols: list[str] = []
    searches: list[str] = []  # the patterns
    seen: list[tuple[str, Way]] = []  # in the order of first sight
    seen_before: dict[str, int] = {}  # how many of those came before each file's first edit
    noted: list[str] = []  # the commits that it led to

    def paths(self) -> list[str]:
        """The changed ones, with those past the entry's limit."""
        more = (path for path in self.seen_before if self.entry.omitted and not is_outside(path))
        return list(dict.fromkeys([*self.entry.changed(), *more]))

    def summaries(self) -> list[str | None]:
        """A turn with several commits can have one for each."""
        return [said.summary for said in self.said if said.summary] or [self.entry.summary]

    def subjects(self) -> list[str]:
        return [*(word for said in self.said for word in said.subjects), *self.entry.subjects]

    def alternatives(self) -> list[str]:
        return [text for said in self.said if (text := said.answers.get("alternatives"))]


def turns_in(steps: list[Step], parents: dict[str, str | None]) -> list[Turn]:
    """The turns of one note or journal. `parents` leads from a subagent to its session."""
    steps = in_order(steps)
    turns: dict[str, list[Turn]] = defaultdict(list)
    for entry in (step for step in steps if isinstance(step, Activity)):
        turns[entry.session].append(Turn(entry=entry))
    for step in steps:
        own = turns.get(parents.get(step.session) or step.session, [])
        if begun := bisect_right(own, step.time, key=lambda turn: turn.entry.time):
            _take(own[begun - 1], step)
        elif own and isinstance(step, Passage):  # of the talk before the first work
            _take(own[0], step)
    return [turn for own in turns.values() for turn in own]


def _take_lookup(turn: Turn, lookup: Lookup) -> None:
    if lookup.symbol and lookup.symbol not in turn.symbols and len(turn.symbols) < MAX_LISTED:
        turn.symbols.append(lookup.symbol)
    found = sorted({place.path for place in lookup.results if place.shown})
    _see(turn, [lookup.file, *(found if len(found) <= _WIDE else ())], "lookup")


def _take(turn: Turn, step: Step) -> None:
    match step:
        case Annotation():
            turn.said.append(step)
        case Prompt(origin="user", text=str(text)):
            turn.prompt = turn.prompt or text[:_MAX_PROMPT]
        case Passage(text=str(text)) if text != turn.prompt:
            turn.passages.append(step)
        case Lookup(by_client=False):
            _take_lookup(turn, step)
        case Tool():
            if step.pattern and len(turn.searches) < MAX_LISTED:
                turn.searches.append(step.pattern[:_MAX_PATTERN])
            _see(turn, (span.path for span in step.reads), "read")
            for edit in step.edits[: max(_MAX_PATHS - len(turn.seen_before), 0)]:
                turn.seen_before.setdefault(edit.path, len(turn.seen))


def _see(turn: Turn, paths: Iterable[str | None], way: Way) -> None:
    for path in paths:
        is_new = path and not is_outside(path) and (path, way) not in turn.seen
        if path and is_new and len(turn.seen) < 2 * MAX_LISTED:
            turn.seen.append((path, way))


def merged(copies: list[Turn]) -> Turn:
    """A commit in mid-turn has the turn so far, and a person can add words to any of them."""
    turn = max(copies, key=lambda c: (c.entry.ended, len(c.seen_before), bool(c.prompt), c.noted))
    said = {each.id: each for copy in (*copies, turn) for each in copy.said}
    turn.said = sorted(said.values(), key=lambda each: (each.time, each.id))
    passages = {each.id: each for copy in copies for each in copy.passages}
    turn.passages = sorted(passages.values(), key=lambda each: (each.time, each.id))
    turn.noted = sorted({commit for copy in copies for commit in copy.noted})
    with_words(turn.entry, turn.said)
    return turn
