"""Chooses the steps of a session that go with one commit. `own_turns.py` decides on their words.

    prompt 1, read, edit, COMMIT A, closing words, prompt 2, edit, COMMIT B
    └───────── A's window ───────┘└── A's tail ─┘└────── B's window ──────┘

A window opens at the session's last commit before the earliest edit that this one holds. The tail
is the rest of the turn, of which only checks, tokens and words count. B does not get the read, but
one `Seen` step with its lines.
"""

import math
import re
from dataclasses import dataclass

from lsp_recorder.git.repo import SWAP_FILES
from lsp_recorder.model.base import stable_id
from lsp_recorder.model.steps import (
    Check,
    Diagnostics,
    Gap,
    Prompt,
    Step,
    Tool,
    edits_in,
    in_order,
)
from lsp_recorder.record.commits.link import committing_call
from lsp_recorder.record.timeline.diagnostic_history import series_of
from lsp_recorder.record.timeline.inheritance import seen_in
from lsp_recorder.record.timeline.load import Timeline
from lsp_recorder.record.timeline.turns import Turns, fold_usage, turn_start
from lsp_recorder.store.state import Link

_SWAPS_FILES = re.compile(rf"\b(?:{'|'.join(SWAP_FILES)})\b")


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
    opens, closes = math.inf, -math.inf
    for link in links:
        window = window_of(link, timeline.state.links, turns)
        chosen |= {step.id: step for step in _within(steps, window, link, turns)}
        opens, closes = min(opens, window.opens), max(closes, window.closes)

    before = [step for step in steps if step.time <= opens and step.id not in chosen]
    selected = [*chosen.values(), *_last_runs(before, turns, closes)]
    selected += _context(before, selected)
    selected = [turn_start(step) or step for step in selected]

    copies: list[Step] = [
        step.clone(after_commit=step.time > closes) for step in selected if step.kind != "mark"
    ]
    committing = {_committing_call(link, steps) for link in links}
    next_edit = _first_edit_after(closes, steps)
    for step in copies:
        if isinstance(step, Check):
            step.follows_commit = closes < step.time < next_edit
        elif isinstance(step, Tool):
            step.made_commit = step.id in committing
    if links and timeline.imported_until > closes:
        untouched_until = _as_committed_until(opens, closes, links, steps)
        _give_imported_runs_their_files(copies, timeline, untouched_until, links[-1].commit)

    root = timeline.root.id
    if seen := seen_in(before, root, stable_id(root, "seen", opens), opens):
        copies.append(seen)
    return in_order(copies)


def _committing_call(link: Link, steps: list[Step]) -> str | None:
    return committing_call(steps, link.time) if link.call is None else link.call


def _first_edit_after(time: float, steps: list[Step]) -> float:
    edits = [step.time for step in steps if isinstance(step, Tool) and step.edits]
    return min((each for each in edits if each > time), default=math.inf)


def _give_imported_runs_their_files(
    steps: list[Step], timeline: Timeline, until: float, commit: str
) -> None:
    """No hook saw them. Just after the commit, they were as the agent's last edits left them."""
    as_left = {edit.path: edit.blob for tool, edit in edits_in(steps) if not tool.after_commit}
    for step in steps:
        is_imported = step.time <= timeline.imported_until
        if isinstance(step, Check) and step.follows_commit and is_imported and step.time < until:
            step.head, step.files = commit, as_left


def _as_committed_until(opens: float, closes: float, links: list[Link], steps: list[Step]) -> float:
    """How long the files stayed as the commit has them, as far as a transcript tells."""
    files = {path for link in links for path in link.files}
    for tool in (step for step in steps if isinstance(step, Tool) and step.time > opens):
        left_out = [edit for edit in tool.edits if edit.is_own and edit.path not in files]
        may_change = tool.might_write or tool.formats or _SWAPS_FILES.search(tool.command or "")
        if left_out or (may_change and tool.time > closes):
            return tool.time
    return math.inf


def _last_runs(before: list[Step], turns: Turns, closes: float) -> list[Check]:
    """The closing words may speak of a run from before this turn's previous commit."""
    last = {}
    for step in before:
        if isinstance(step, Check) and turns.at(step.time) == turns.at(closes):
            last[step.name, *step.scope] = step
    return list(last.values())


def _within(steps: list[Step], window: Window, link: Link, turns: Turns) -> list[Step]:
    held = set(link.steps)
    editing = {turns.at(step.time) for step in steps if step.id in held}
    first_turn = turns.at(window.opens)
    # The previous commit's turn ends in that commit's note, unless this one's work began in it.
    handed_over = first_turn if window.opens > 0 and first_turn not in editing else None

    inside = [
        step for step in steps if step.id in held or _is_in_window(step, window, turns, handed_over)
    ]
    return inside + [turns.prompts[turn - 1] for turn in editing - {0}]


def _is_in_window(step: Step, window: Window, turns: Turns, handed_over: int | None) -> bool:
    if window.opens < step.time <= window.closes:
        return not (step.closes_a_turn and turns.at(step.time) == handed_over)
    is_in_tail = window.closes < step.time < window.tail_ends
    return is_in_tail and (step.closes_a_turn or step.kind == "diagnostics")


def _context(before: list[Step], chosen: list[Step]) -> list[Step]:
    """A subagent's brief, damage to the journal, and the errors that were open at the start."""
    sessions = {step.session for step in chosen}
    context: list[Step] = []
    for step in before:
        match step:
            case Prompt(origin="agent") if step.session in sessions:
                context.append(step)
            case Gap(time=0):
                context.append(step)

    files = {step.path for step in chosen if isinstance(step, Diagnostics)}
    for (_, path), sets in series_of(before).items():
        if path in files:
            context.append(sets[-1])
    return context
