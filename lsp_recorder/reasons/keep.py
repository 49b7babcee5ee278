"""Chooses the passages of one session that a commit keeps.

1. Words are kept if an edit of the commit follows them, or if they name one. So is the end of a
   turn that made an edit.
2. Code blocks go, and so does a short sentence that only announces a read or a command.
3. Past 16 kB, the user's words stay first, then those just before an edit, then those that have
   the most words in common with the commit.
"""

import math
from collections.abc import Iterator, Mapping

from lsp_recorder.model.fates import free_texts
from lsp_recorder.model.split_turns import Turn, split_turns
from lsp_recorder.model.steps import Message, Passage, Prompt, Step, Tool
from lsp_recorder.reasons.prompts import of_prompt
from lsp_recorder.reasons.replies import MOST_TALK
from lsp_recorder.reasons.speech import Speech, closings_of, only_announces, speech_of
from lsp_recorder.reasons.words import Work

MAX_BYTES = 16_000
_FOR_THE_END = 2_500  # bytes, kept free for the words that come after the commit
_SURE_OF_A_PROMPT = 5  # passages; a pasted log must not fill the room


class Keeper:
    def __init__(self, steps: list[Step], root: str, work: Work, is_sifted: bool) -> None:
        """`is_sifted` says that the steps have only the words of the commit's own turns."""
        self._work, self._is_sifted = work, is_sifted
        self._turns = split_turns([step for step in steps if step.is_of_a_turn], root)
        self._prompts = {step.id for step in steps if isinstance(step, Prompt)}
        edits = [step for step in steps if step.id in work.calls]
        self._editors = {root, *(step.session for step in edits)}
        self._last_edit = max((step.time for step in edits), default=-math.inf)
        self._just_before = _just_before_an_edit(steps, work)

    def passages(self, proposals: Mapping[str, Speech] = {}) -> list[Passage]:
        """`proposals` has, by a prompt's id, the words before it that the steps lack."""
        found: list[Passage] = []
        is_needed = False  # by the turn after it
        for number in reversed(range(len(self._turns))):
            turn = self._turns[number]
            if is_needed or self._is_sifted or self._first_edit(turn) < math.inf:
                own = list(self._of_turn(turn))
                if (prompt := turn.prompt) and prompt.text and prompt.time <= self._last_edit:
                    proposal = proposals.get(prompt.id)
                    talk = self._turns[max(number - MOST_TALK, 0) : number + 1]
                    own += of_prompt(prompt, talk, self._work, self._is_sifted, proposal)
                is_needed = any(each.follows_on or each.role == "steered" for each in own)
                found += own
        return self._within_limit(self._once_each(found))

    def _first_edit(self, turn: Turn) -> float:
        return next((step.time for step in turn.steps if step.id in self._work.calls), math.inf)

    def _of_turn(self, turn: Turn) -> Iterator[Passage]:
        has_edit = self._first_edit(turn) < math.inf
        only_commits = not has_edit and any(tool.made_commit for tool in turn.tools())
        for speech in self._speeches(turn):
            leads_to_edit = speech.time <= self._last_edit or speech.role == "closing"
            for passage in speech.passages(self._work):
                if leads_to_edit or (passage.calls and not only_commits):
                    yield passage

    def _speeches(self, turn: Turn) -> Iterator[Speech]:
        """All but its prompt. A subagent counts only if it made an edit."""
        closings = closings_of(turn)
        for closing in closings:
            ends_work = closing.time > self._first_edit(turn)
            yield closing if ends_work else Speech("said", closing.text, closing.steps)

        told = {step.id for closing in closings for step in closing.steps}
        for step in turn.steps:
            is_new = step is not turn.prompt and step.id not in told
            speech = speech_of(step) if is_new and step.session in self._editors else None
            if speech and not self._is_noise(speech, turn):
                yield speech

    def _is_noise(self, speech: Speech, turn: Turn) -> bool:
        source = speech.steps[0]
        if speech.role == "plan":
            return self._is_replaced(source, turn)
        if speech.role != "said":
            return False
        # One that announces an edit stays, since it parts that edit from the words before.
        return source.after_commit or (
            only_announces(speech.text) and source.id not in self._just_before
        )

    def _is_replaced(self, plan: Step, turn: Turn) -> bool:
        """By a later plan, before any edit."""
        for step in (step for step in turn.steps if step.time > plan.time):
            if step.id in self._work.calls:
                break
            if isinstance(step, Message) and step.act == "plan":
                return True
        return False

    def _once_each(self, passages: list[Passage]) -> list[Passage]:
        """A hook and a transcript may tell of the same words. Each prompt counts, though."""
        kept = [each for each in passages if each.sources[0] in self._prompts]
        known = {(each.text, each.question) for each in kept}
        for each in sorted(passages, key=lambda each: (each.role != "plan", each.time, each.id)):
            if (each.text, each.question) not in known:
                known.add((each.text, each.question))
                kept.append(each)
        return sorted(kept, key=lambda each: (each.time, each.id))

    def _within_limit(self, passages: list[Passage]) -> list[Passage]:
        """The turn's end has room of its own, so that it drives out nothing that a note has."""
        best_first = sorted(passages, key=lambda each: -each.common - 3 * bool(each.calls))
        of_the_user: dict[str, list[str]] = {}
        for each in best_first:
            if each.speaker == "user":
                of_the_user.setdefault(each.sources[0], []).append(each.id)
        sure = {
            name for ids in of_the_user.values() for name in (min(ids), *ids[:_SURE_OF_A_PROMPT])
        }
        best_first.sort(
            key=lambda each: (each.id not in sure, each.sources[0] not in self._just_before)
        )

        room = {False: MAX_BYTES - _FOR_THE_END, True: _FOR_THE_END}  # by `after_commit`
        kept = set()
        for each in best_first:
            size = sum(len(text.encode(errors="replace")) for text in free_texts(each))
            if size <= room[each.after_commit]:
                room[each.after_commit] -= size
                kept.add(each.id)
        return [each for each in passages if each.id in kept]


def _just_before_an_edit(steps: list[Step], work: Work) -> set[str]:
    """The ids of the agent's last words before each edit."""
    found, last_words = set(), {}
    for step in steps:
        if isinstance(step, Message) and step.role == "assistant" and not step.act:
            last_words[step.session] = step
        elif isinstance(step, Tool) and step.session in last_words:
            if step.id in work.calls:
                found.add(last_words.pop(step.session).id)
            elif only_announces(last_words[step.session].text or ""):
                del last_words[step.session]
    return found
