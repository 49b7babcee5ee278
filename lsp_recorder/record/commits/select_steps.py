"""Chooses the steps of a session that belong to one commit."""

import math
from collections import defaultdict
from dataclasses import dataclass

from lsp_recorder.model.base import stable_id
from lsp_recorder.model.places import Span
from lsp_recorder.model.ranges import Ranges, joined
from lsp_recorder.model.steps import (
    Check,
    Diagnostics,
    Gap,
    Lookup,
    Mark,
    Prompt,
    Seen,
    Step,
    Tool,
    in_order,
)
from lsp_recorder.record.timeline.diagnostic_history import series_of
from lsp_recorder.record.timeline.load import Timeline
from lsp_recorder.record.timeline.turns import Turns, fold_usage
from lsp_recorder.store.state import Link

_CLOSING = (
    "statement",
    "usage",
    "message",
    "annotation",
    "verdict",
    "told",
    "check",
)  # what the end of a turn adds to a note


@dataclass
class Window:
    opens: float
    closes: float
    tail_ends: float  # the end of the turn, unless another commit comes first


def window_of(link: Link, links: list[Link], turns: Turns) -> Window:
    earlier = [other.time for other in links if other.time < link.first_edit]
    opens = max([*earlier, link.opens or -math.inf])
    turn_ends = turns.end_after(link.time)
    followed = any(link.time < other.time < turn_ends for other in links)
    return Window(opens, link.time, link.time if followed else turn_ends)


def steps_for(timeline: Timeline, links: list[Link], turns: Turns) -> list[Step]:
    """Copies of the steps in these links' windows, and what is needed to make sense of them."""
    steps = fold_usage(timeline, turns)
    chosen: dict[str, Step] = {}
    windows = [window_of(link, timeline.state.links, turns) for link in links]
    for link, window in zip(links, windows, strict=True):
        chosen |= {step.id: step for step in _within(steps, window, link, turns)}
    opens = min(window.opens for window in windows)
    closes = max(window.closes for window in windows)
    before = [step for step in steps if step.time <= opens and step.id not in chosen]
    # The closing words may speak of a run from before this turn's previous commit.
    runs = (s for s in before if isinstance(s, Check) and turns.at(s.time) == turns.at(closes))
    chosen |= {run.id: run for run in {(run.name, *run.scope): run for run in runs}.values()}
    selected = [*chosen.values(), *_context(before, list(chosen.values()))]
    copies = [step.clone(after_commit=step.time > closes) for step in selected]
    if seen := _seen(before, timeline.root.id, opens):
        copies.append(seen)
    return in_order([step for step in copies if not isinstance(step, Mark)])


def _within(steps: list[Step], window: Window, link: Link, turns: Turns) -> list[Step]:
    held = set(link.steps)
    editing = {turns.at(step.time) for step in steps if step.id in held}
    first_turn = turns.at(window.opens)
    # The previous commit's turn ends in that commit's note, unless this one's work began in it.
    handed_over = window.opens > 0 and first_turn not in editing
    inside = [
        step
        for step in steps
        if step.id in held
        or (
            window.opens < step.time <= window.closes
            and not (handed_over and step.kind in _CLOSING and turns.at(step.time) == first_turn)
        )
        or (
            window.closes < step.time < window.tail_ends and step.kind in (*_CLOSING, "diagnostics")
        )
    ]
    return inside + [turns.prompts[turn - 1] for turn in editing if turn]


def _context(before: list[Step], chosen: list[Step]) -> list[Step]:
    """A subagent's brief, damage to the journal, and the errors that were open at the start."""
    sessions = {step.session for step in chosen}
    context: list[Step] = [
        step
        for step in before
        if (isinstance(step, Prompt) and step.origin == "agent" and step.session in sessions)
        or (isinstance(step, Gap) and step.time == 0)
    ]
    files = {step.path for step in chosen if isinstance(step, Diagnostics)}
    return context + [sets[-1] for (_, path), sets in series_of(before).items() if path in files]


def _seen(before: list[Step], session: str, opens: float) -> Seen | None:
    shown: dict[str, dict[tuple[str, str | None], Ranges]] = defaultdict(lambda: defaultdict(list))
    for step in before:
        if isinstance(step, Tool):
            for how, spans in (("read", step.reads), ("search", step.hits)):
                for span in spans:
                    shown[how][span.path, span.blob] += span.lines
        elif isinstance(step, Lookup):
            for place in (place for place in step.results if place.shown):
                shown["lookup"][place.path, place.blob].append((place.line, place.line))
    spans_by_way = {
        how: [
            Span(path=path, blob=blob, lines=joined(lines))
            for (path, blob), lines in texts.items()
            if blob
        ]
        for how, texts in shown.items()
    }
    if not any(spans_by_way.values()):
        return None
    return Seen(id=stable_id(session, "seen", opens), session=session, time=opens).model_copy(
        update=spans_by_way
    )
