"""Chooses the passages of one session that a commit keeps.

1. Words are kept if an edit of the commit follows them, or if they name one. So is the end of a
   turn that made an edit.
2. Of earlier talk that changed no file, a passage is kept if the edits have its phrases.
3. Code blocks go, and so does a short sentence that only announces the next call.
4. Past 16 kB, the user's words stay first, then those just before an edit, then those that have
   the most words in common with the commit.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from lsp_recorder.model.base import stable_id
from lsp_recorder.model.fates import free_texts
from lsp_recorder.model.plans import plan_in_prompt, without_pointer
from lsp_recorder.model.split_turns import Turn, split_turns
from lsp_recorder.model.steps import Message, Passage, Prompt, Role, Statement, Step, in_order
from lsp_recorder.reasons.replies import choice_in, is_left_open, last_question
from lsp_recorder.reasons.split import passages_in
from lsp_recorder.reasons.words import Work

MAX_BYTES = 16_000
_FOR_THE_END = 2_500  # bytes, kept free for the words that come after the commit
_OF_A_PROMPT = 5  # passages that are sure to stay; a pasted log must not fill the room
_SHORT_PROMPT, _BARE_PROMPT, _LONGEST_PICK = 80, 24, 240  # bytes
_ANNOUNCEMENT = 90  # bytes
_FEWEST_IN_COMMON = 3  # words of the commit, in a proposal that ended the turn of other work


@dataclass
class Speech:
    """One thing that was said, with the steps that have it. The first has the most of it."""

    role: Role
    text: str
    steps: list[Step]

    @property
    def time(self) -> float:
        return self.steps[0].time


@dataclass
class Keeper:
    """`is_sifted` says that the steps have only the words of the commit's own turns."""

    work: Work
    is_sifted: bool
    # By a prompt's id, the words that ended the turn before it, where the steps lack them
    proposals: Mapping[str, Speech] = field(default_factory=dict)

    def passages(self, steps: list[Step], root: str, earlier: Iterable[Step] = ()) -> list[Passage]:
        """Of the `earlier` talk, only what the edits carry out is kept."""
        turns = split_turns([step for step in steps if step.is_of_a_turn], root)
        self._root = root
        self._edits = [step for step in in_order(steps) if step.id in self.work.calls]
        self._editors = {root, *(step.session for step in self._edits)}
        self._sure: dict[str, int] = {}  # by id, the passages that stay first: the lower, the surer

        found: dict[object, Passage] = {}
        is_needed = False  # by the turn after it
        for number in reversed(range(len(turns))):
            turn, before = turns[number], turns[number - 1] if number else Turn()
            if is_needed or self.is_sifted or self._has_edit(turn):
                own = list(self._of_turn(turn, before))
                found |= {(each.text, each.question): each for each in reversed(own)}
                is_needed = any(each.follows_on or each.role == "steered" for each in own)
        for each in self._carried_out(earlier):
            found.setdefault((each.text, each.question), each)
        return self._within_limit(sorted(found.values(), key=lambda each: (each.time, each.id)))

    def _carried_out(self, talk: Iterable[Step]) -> Iterator[Passage]:
        for speech in filter(None, map(_speech_of, talk)):
            for number, text in enumerate(passages_in(speech.text)):
                if calls := self.work.calls_that_carry_out(text):
                    yield self._passage(speech, number, text).clone(calls=calls, is_apart=True)

    def _has_edit(self, turn: Turn) -> bool:
        return any(step.id in self.work.calls for step in turn.steps)

    def _is_before_an_edit(self, time: float) -> bool:
        return bool(self._edits) and time <= self._edits[-1].time

    def _of_turn(self, turn: Turn, before: Turn) -> Iterator[Passage]:
        prompt = turn.prompt
        if prompt and prompt.text and self._is_before_an_edit(prompt.time):
            yield from self._of_prompt(prompt, before)
        only_commits = not self._has_edit(turn) and any(tool.made_commit for tool in turn.tools())
        for speech in self._speeches(turn):
            leads_to_edit = self._is_before_an_edit(speech.time) or speech.role == "closing"
            for passage in self._cut(speech):
                if leads_to_edit or (passage.calls and not only_commits):
                    yield passage

    def _of_prompt(self, prompt: Prompt, before: Turn) -> Iterator[Passage]:
        text = prompt.whole or prompt.text or ""
        if plan := plan_in_prompt(text):
            yield from self._cut(Speech("plan", without_pointer(plan), [prompt]))
            return

        closing = closing_of(before, self._root)
        passages = self._cut(
            Speech("steered" if _was_cut_off(before, closing) else "asked", text, [prompt])
        )
        best_first = sorted(passages[1:-1], key=_fit, reverse=True)
        for each in [*passages[:1], *passages[-1:], *best_first][:_OF_A_PROMPT]:
            self._sure[each.id] = 0

        proposal = closing or self.proposals.get(prompt.id)
        decisions = (
            self._decisions(prompt, proposal, is_own=closing is not None) if proposal else []
        )
        for each in passages[:1]:
            each.follows_on = any(one.reply for one in decisions) or self._follows_on(text, before)
        yield from passages
        yield from decisions

    def _follows_on(self, text: str, before: Turn) -> bool:
        size = len(text.encode(errors="replace"))
        if size > _SHORT_PROMPT or not (before.prompt and before.prompt.text):
            return False
        closing = closing_of(before, self._root)
        could_answer = size <= _BARE_PROMPT or is_left_open(closing.text if closing else None)
        if self._has_edit(before):
            return could_answer and not self.work.has_word_of(text)
        return could_answer or self.is_sifted

    def _decisions(self, prompt: Prompt, proposal: Speech, is_own: bool) -> list[Passage]:
        """A short reply, with the options that it picks or the question that it answers."""
        reply = prompt.text or ""
        size = len(reply.encode(errors="replace"))
        if size > _LONGEST_PICK or not is_left_open(proposal.text):
            return []

        choice, question = choice_in(reply, proposal.text, self.work), last_question(proposal.text)
        if choice and (size <= _SHORT_PROMPT or (question and choice.not_chosen)):
            texts, fields = choice.options, {"reply": reply, "not_chosen": choice.not_chosen}
        elif question and size <= (_BARE_PROMPT if self.work.has_word_of(reply) else _SHORT_PROMPT):
            texts, fields = [reply], {"question": question}
        else:
            return []

        speech = Speech("decided", reply, [prompt, *proposal.steps])
        decisions = [
            self._passage(speech, n, text).model_copy(update=fields) for n, text in enumerate(texts)
        ]
        decisions = [each for each in decisions if is_own or self._is_about_work(each)]
        self._sure |= {each.id: 0 for each in decisions}
        return decisions

    def _is_about_work(self, decision: Passage) -> bool:
        text = decision.question or decision.text or ""
        return (
            bool(self.work.calls_named_in(text))
            or self.work.words_in_common(text) >= _FEWEST_IN_COMMON
        )

    def _speeches(self, turn: Turn) -> Iterator[Speech]:
        """All but its prompt. A subagent counts only if it made an edit."""
        closings = closings_of(turn, self._root)
        first_edit = next(
            (step.time for step in turn.steps if step.id in self.work.calls), math.inf
        )
        for closing in closings:
            yield (
                closing
                if closing.time > first_edit
                else Speech("said", closing.text, closing.steps)
            )

        told = {step.id for closing in closings for step in closing.steps}
        for step in turn.steps:
            if step.id in told or step.session not in self._editors:
                continue
            speech = _speech_of(step) if step is not turn.prompt else None
            if speech is None or (speech.role == "plan" and self._is_replaced(step, turn)):
                continue
            if speech.role != "said" or not (step.after_commit or _only_announces(speech.text)):
                yield speech

    def _is_replaced(self, plan: Step, turn: Turn) -> bool:
        """By a later plan, before any edit."""
        for step in turn.steps:
            if step.time > plan.time and step.id in self.work.calls:
                break
            if step.time > plan.time and isinstance(step, Message) and step.act == "plan":
                return True
        return False

    def _cut(self, speech: Speech) -> list[Passage]:
        source = speech.steps[0]
        is_the_users = speech.role in ("asked", "steered", "decided", "refused")
        texts = passages_in(speech.text, items_apart=speech.role == "asked")
        passages = [self._passage(speech, number, text) for number, text in enumerate(texts)]

        if isinstance(source, Message) and is_the_users:
            for each in passages[:1]:
                each.question, each.about = source.question, source.about
                each.not_chosen = list(source.not_chosen)
            self._sure |= {each.id: 0 for each in passages[:_OF_A_PROMPT]}
        elif speech.role == "said" and self._is_just_before_an_edit(source):
            self._sure |= {each.id: 1 for each in passages[-2:]}
        return passages

    def _is_just_before_an_edit(self, words: Step) -> bool:
        return any(0 <= edit.time - words.time < 60 for edit in self._edits)

    def _passage(self, speech: Speech, number: int, text: str) -> Passage:
        """Its id starts like no other step's, and sorts it among those of one speech."""
        source = speech.steps[0]
        return Passage(
            id=f"{stable_id(source.id, speech.role == 'decided')[:9]}{number:03}",
            session=source.session,
            time=source.time,
            commit=source.commit,
            after_commit=source.after_commit,
            role=speech.role,
            text=text,
            sources=[step.id for step in speech.steps],
            calls=self.work.calls_named_in(text),
            common=self.work.words_in_common(text),
        )

    def _within_limit(self, passages: list[Passage]) -> list[Passage]:
        """The turn's end has room of its own, so that it drives out nothing that a note has."""
        if sum(map(_size, passages)) <= _FOR_THE_END:
            return passages
        room = {False: MAX_BYTES - _FOR_THE_END, True: _FOR_THE_END}
        kept = set()
        for each in sorted(passages, key=lambda each: (self._sure.get(each.id, 2), -_fit(each))):
            if _size(each) <= room[each.after_commit]:
                room[each.after_commit] -= _size(each)
                kept.add(each.id)
        return [each for each in passages if each.id in kept]


def _was_cut_off(turn: Turn, closing: Speech | None) -> bool:
    """The agent was at work on a prompt. A plan also ends a turn."""
    has_plan = any(isinstance(step, Message) and step.act == "plan" for step in turn.steps[-2:])
    return bool(turn.prompt and turn.prompt.text and turn.tools()) and not (closing or has_plan)


def _speech_of(step: Step) -> Speech | None:
    match step:
        case Message(text=str(text)) if step.act:
            return Speech(step.act, text, [step])
        case Message(role="assistant", text=str(text)):
            return Speech("said", text, [step])
        case Prompt(origin="agent" | "user", text=str(text)):
            role: Role = "asked" if step.origin == "user" else "said"
            return Speech(role, step.whole or text, [step])
    return None


def closings_of(turn: Turn, root: str) -> list[Speech]:
    """A hook has the start of the words that end a turn, and the transcript all of them."""
    messages = [
        s for s in turn.steps if isinstance(s, Message) and s.role == "assistant" and not s.act
    ]
    closings = []
    for step in turn.steps:
        if (
            isinstance(step, Statement)
            and step.topic == "closing"
            and step.session == root
            and step.text
        ):
            start = step.text.removesuffix("…").strip()
            whole = [each for each in messages if (each.text or "").strip().startswith(start)][-1:]
            text = whole[0].text if whole else step.text
            closings.append(Speech("closing", text or "", [*whole, step]))
    return closings


def closing_of(turn: Turn, root: str) -> Speech | None:
    return next(reversed(closings_of(turn, root)), None)


def _only_announces(text: str) -> bool:
    """As "Now the tests:". A reason takes more words, or a second sentence."""
    text = text.strip()
    size = len(text.encode(errors="replace"))
    return size < _ANNOUNCEMENT // 3 or (
        size < _ANNOUNCEMENT and text.endswith((":", "…", "...")) and ". " not in text
    )


def _fit(passage: Passage) -> int:
    return passage.common + 3 * bool(passage.calls)


def _size(passage: Passage) -> int:
    return sum(len(text.encode(errors="replace")) for text in free_texts(passage))
