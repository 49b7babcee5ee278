"""A session's turns, and the tokens spent in each."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict

from lsp_recorder.model.split_turns import Turn
from lsp_recorder.model.steps import (
    Mark,
    Prompt,
    Step,
    Usage,
)
from lsp_recorder.record.timeline.load import Timeline


def turn_start(step: Step) -> Prompt | None:
    """The person's prompt, or the stand-in for one that was forgotten."""
    if isinstance(step, Mark) and step.event == "forgotten":
        return Prompt(id=step.id, session=step.session, time=step.time, withheld="forgotten")
    return step if isinstance(step, Prompt) and step.origin == "user" else None


class Turns:
    """Numbers a session's turns. A turn starts with a prompt from the person."""

    def __init__(self, timeline: Timeline) -> None:
        self.prompts = [prompt for prompt in map(turn_start, timeline.steps) if prompt]
        self._starts = [prompt.time for prompt in self.prompts]
        self.spanning = self._of_other_repositories(timeline.steps)

    def _of_other_repositories(self, steps: list[Step]) -> set[int]:
        if not any(isinstance(step, Mark) for step in steps):
            return set()
        by_number: dict[int, Turn] = defaultdict(Turn)
        for step in steps:
            by_number[self.at(step.time)].steps.append(step)
        return {number for number, turn in by_number.items() if turn.is_of_another_repository()}

    def at(self, time: float) -> int:
        return bisect_right(self._starts, time)

    def end_after(self, time: float) -> float:
        turn = self.at(time)
        return self._starts[turn] if turn < len(self._starts) else math.inf


def fold_usage(timeline: Timeline, turns: Turns) -> list[Step]:
    """One usage step for each stretch between prompts and commits, which no window divides."""
    cuts = sorted([*(p.time for p in turns.prompts), *(link.time for link in timeline.state.links)])
    totals: dict[object, Usage] = {}
    steps: list[Step] = []
    for step in timeline.steps:
        if not isinstance(step, Usage):
            steps.append(step)
        elif total := totals.get(key := (step.session, step.model, bisect_left(cuts, step.time))):
            total.tokens += step.tokens
        else:
            totals[key] = step.model_copy()
            steps.append(totals[key])
    return steps
