"""The evidence gate's six questions."""

from typing import Literal

QUESTIONS = {
    "pattern": "which pattern the code follows",
    "alternatives": "which simpler alternatives there were, and why they were rejected",
    "edge_cases": "which edge cases are handled",
    "tests": "whether the tests pass",
    "regressions": "which files were checked for regressions",
    "solves": "whether the change solves the real problem",
}

Standing = Literal["borne out", "not borne out", "stated only", "unanswered"]


def flag(question: str) -> str:
    return "--" + question.replace("_", "-")
