"""Takes out the turns that the user rewound. The agent no longer has what they read or said.

What they changed may still be on disk, and what they ran has still run, so edits and checks stay.
"""

import math
from bisect import bisect_right
from collections import defaultdict

from lsp_recorder.model.steps import Check, Gap, Mark, Prompt, Step, Tool, Usage

_SAME_PROMPT = 30  # seconds between a hook's time for it and the transcript's


def rewinds_in(steps: list[Step], until: float = math.inf) -> list[Mark]:
    marks = (step for step in steps if isinstance(step, Mark) and step.event == "rewound")
    return [mark for mark in marks if mark.rewound_at <= until]


def without_rewound(steps: list[Step], rewinds: list[Mark]) -> list[Step]:
    """The steps are in order, and are not changed."""
    prompts = [step.time for step in steps if isinstance(step, Prompt) and step.origin == "user"]
    if not rewinds or not prompts:
        return steps
    rewound = set()
    for mark in rewinds:
        nearest = min(prompts, key=lambda time: abs(time - mark.time))
        if abs(nearest - mark.time) < min(_SAME_PROMPT, abs(nearest - mark.rewound_at)):
            rewound.add(bisect_right(prompts, nearest))

    turns = defaultdict(list)
    for step in steps:
        turns[bisect_right(prompts, step.time)].append(step)
    kept: list[Step] = []
    for number, own in turns.items():
        kept += _what_lasts(own) if number in rewound else own
    return kept


def _what_lasts(turn: list[Step]) -> list[Step]:
    checking = {step.call for step in turn if isinstance(step, Check)}
    has_edits = any(isinstance(step, Tool) and step.edits for step in turn)

    kept: list[Step] = []
    for step in turn:
        match step:
            case Prompt(origin="user"):
                withheld = None if has_edits else "other-work"
                kept.append(step.clone(text=None, whole=None, skill=None, withheld=withheld))
            case Tool() if step.edits or step.id in checking:
                kept.append(step.clone(reads=[], hits=[]))
            case Check() | Usage() | Gap() | Mark():
                kept.append(step)
    return kept
