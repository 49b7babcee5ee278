"""The prompt with which an agent hands a plan on to a new session."""

import re

_OPENING = re.compile(
    r"\s*(?:Implement the following plan:|A previous agent produced the plan below[^\n]*)\s*"
)
_POINTER = "read the full transcript at: "
_ORIGIN = re.compile(_POINTER + r"[^\n]*/([\w-]{1,100})\.jsonl")


def plan_in_prompt(text: str) -> str | None:
    opening = _OPENING.match(text)
    return text[opening.end() :] if opening else None


def planning_session(text: str) -> str | None:
    named = _ORIGIN.findall(text[-2000:])
    return named[-1] if named else None


def without_pointer(plan: str) -> str:
    """Claude Code ends the plan with where the earlier transcript is."""
    return "\n".join(row for row in plan.split("\n") if _POINTER not in row)
