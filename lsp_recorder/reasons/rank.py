"""Picks the few passages to show for some lines. It stores nothing, so it can change freely.

A passage ranks higher if it came just before the edit, names it, shares words with the line, or has
an English word such as "because".
"""

import math
import re
from collections import Counter

from lsp_recorder.model.steps import Passage, Tool
from lsp_recorder.reasons.speech import only_announces
from lsp_recorder.reasons.ties import Reasons, Tie
from lsp_recorder.reasons.words import length_of, stems

# The signals, each with its points
_JUST_BEFORE, _NAMES_THE_EDIT, _GIVES_A_REASON = 2.0, 1.0, 2.0
_WORD_OF_THE_LINES, _WORD_NEAR_THEM = 1.0, 0.3  # times how rare the word is among the passages
_TELLS_LITTLE = -3.0
_SHORT = 100  # letters
_BY_ROLE = {"plan": 1.0, "said": 0.0, "closing": 0.0}

_REASON = re.compile(
    r"(?i)\b(?:because|since|instead|rather than|so (?:that|it|the|we|they)|otherwise|avoids?"
    r"|prevents?|cause[sd]?|reason|the (?:issue|problem|bug|fix)|to keep|would|can't|cannot)\b"
)
_OF_THE_USER, _OF_THE_AGENT = 2, 3


def best_for(
    reasons: Reasons, call: Tool, lines: str, near: str = "", most: int = _OF_THE_AGENT
) -> list[Passage]:
    """The user's decisions and the agent's words for lines that a call wrote, in order."""
    ties = reasons.tied_to(call)
    score = _Scorer(ties, call, lines, near)
    steering = [tie for tie in ties if is_a_decision(tie.passage)]
    said = [tie for tie in ties if tie.passage.speaker == "agent" and not _is_noise(tie.passage)]
    # The request is shown anyway. Another prompt, or another part of it, must be about the lines.
    shown = {each.id for each in reasons.requested(call)}
    asked = (tie for tie in ties if tie.passage.role == "asked" and tie.passage.id not in shown)
    wishes = [tie for tie in asked if call.id in tie.named or score.of_words(tie.passage) >= 1]

    # Of equals, the later wins: it may have overturned the earlier.
    groups = ((steering, _OF_THE_USER), (wishes, 1), (said, most))
    best = {tie.passage.id for group, count in groups for tie in sorted(group, key=score)[-count:]}
    return [tie.passage for tie in ties if tie.passage.id in best]


def _is_noise(passage: Passage) -> bool:
    """Such as "Done" or "Now the tests:", which say nothing of the work."""
    text = passage.text or ""
    if passage.role == "closing":
        return only_announces(text) and not (passage.calls or passage.common)
    return passage.role == "said" and only_announces(text)


def tells_little(passage: Passage) -> bool:
    """A table, as of the files that changed, or a lead-in: "Now the schemas in `post.ts`:"."""
    text = passage.text or ""
    leads_on = text.endswith(":") and length_of(text) < _SHORT and not gives_a_reason(passage)
    return leads_on or "\n|" in text


def is_a_decision(passage: Passage) -> bool:
    return passage.role in ("steered", "decided", "refused")


def gives_a_reason(passage: Passage) -> bool:
    return bool(_REASON.search(passage.text or ""))


class _Scorer:
    def __init__(self, ties: list[Tie], call: Tool, lines: str, near: str) -> None:
        self._call = call
        self._points = dict.fromkeys(stems(near), _WORD_NEAR_THEM)
        self._points |= dict.fromkeys(stems(lines), _WORD_OF_THE_LINES)
        self._words = {tie.passage.id: _words_of(tie.passage) for tie in ties}
        self._holders = Counter(word for words in self._words.values() for word in words)

    def __call__(self, tie: Tie) -> float:
        passage = tie.passage
        score = self.of_words(passage) + _BY_ROLE.get(passage.role, 0)
        score += _JUST_BEFORE * (self._call.id in tie.just_before)
        score += _NAMES_THE_EDIT * (self._call.id in tie.named)
        score += _TELLS_LITTLE * tells_little(passage)
        return score + _GIVES_A_REASON * gives_a_reason(passage)

    def of_words(self, passage: Passage) -> float:
        common = self._words[passage.id] & self._points.keys()
        return sum(self._points[word] * self._rarity(word) for word in sorted(common))

    def _rarity(self, word: str) -> float:
        """From 1, for a word that one passage has, towards 0."""
        return 1 - math.log(self._holders[word]) / math.log(len(self._words) + 1)


def _words_of(passage: Passage) -> set[str]:
    return set(stems(" ".join(filter(None, (passage.question, passage.text, passage.about)))))
