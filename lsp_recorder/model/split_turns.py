"""Gives each step of a session to the turn that caused it, which is not always the latest.

    prompt 1, start a subagent, prompt 2, the subagent's edit, closing words, notice, edit
    └──────── turn 1 ────────┘  turn 2    turn 1               turn 2         └ a turn of its own

A subagent works for the turn that briefed it. When the agent has finished, and then wakes with no
typed words, the latest prompt is the cause only if its own turn left something running.
"""

from dataclasses import dataclass, field

from lsp_recorder.model.steps import Mark, Prompt, Statement, Step, Tool


@dataclass
class Turn:
    prompt: Prompt | None = None
    steps: list[Step] = field(default_factory=list)  # the prompt too

    def tools(self) -> list[Tool]:
        return [step for step in self.steps if isinstance(step, Tool)]

    def is_of_another_repository(self) -> bool:
        """It worked in one, or was only talk in one."""
        events = {step.event for step in self.steps if isinstance(step, Mark)}
        return "elsewhere" in events or ("away" in events and not self.tools())

    def closing_words(self) -> str | None:
        """None until it has ended."""
        for step in reversed(self.steps):
            if isinstance(step, Statement) and step.topic == "closing":
                return step.text or ""
        return None


def split_turns(steps: list[Step], root: str) -> list[Turn]:
    """The first has no prompt: it is the rest of a turn that began before these steps."""
    turns = [Turn()]
    briefed_by: dict[str, Turn] = {}
    left_running: Turn | None = None
    # An activity entry has the very time of its prompt.
    for step in sorted(steps, key=lambda step: (step.time, not isinstance(step, Prompt))):
        if step.session != root:
            if isinstance(step, Prompt) or step.session not in briefed_by:
                briefed_by[step.session] = turns[-1]
            briefed_by[step.session].steps.append(step)
            continue

        if isinstance(step, Prompt) and step.origin == "user":
            if not _completes(turns[-1], step):
                turns.append(Turn(step))
        elif isinstance(step, Prompt) and _wakes_for_another(turns[-1], left_running):
            turns.append(Turn())
        elif isinstance(step, Tool) and step.background:
            left_running = turns[-1]
        turns[-1].steps.append(step)
    return turns


def _completes(turn: Turn, prompt: Prompt) -> bool:
    """Words in mid-turn, before any edit, are a part of the request."""
    is_running = prompt.in_mid_turn and turn.prompt is not None and not turn.prompt.withheld
    return is_running and not any(tool.edits for tool in turn.tools())


def _wakes_for_another(latest: Turn, left_running: Turn | None) -> bool:
    return left_running is not latest and latest.closing_words() is not None
