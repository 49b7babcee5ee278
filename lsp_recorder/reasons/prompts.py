"""The passages of the prompt that begins a turn: what it asks, and what it decides."""

from lsp_recorder.model.plans import plan_in_prompt, without_pointer
from lsp_recorder.model.split_turns import Turn
from lsp_recorder.model.steps import Message, Passage, Prompt
from lsp_recorder.reasons.replies import (
    choice_in,
    ends_with_a_question,
    is_left_open,
    last_question,
    since_the_offer,
)
from lsp_recorder.reasons.speech import Speech, closing_of
from lsp_recorder.reasons.split import blocks_of
from lsp_recorder.reasons.words import Work, length_of

# In letters
BARE = 16  # as "continue": it cannot be a request by itself
_SHORT = 80  # it may lean on the talk before it
_LONGEST_PICK = 240  # it may pick an option, and say a little more
_KEPT_WHOLE = 1200


def of_prompt(
    prompt: Prompt, turns: list[Turn], work: Work, is_sifted: bool, proposal: Speech | None
) -> list[Passage]:
    """`turns` end with the prompt's own.

    `proposal` has the words that ended the turn before, where that is another commit's.
    """
    before = turns[-2] if len(turns) > 1 else Turn()
    text = prompt.whole or prompt.text or ""
    if plan := plan_in_prompt(text):
        return Speech("plan", without_pointer(plan), [prompt]).passages(work)

    closing = closing_of(before)
    steers = prompt.in_mid_turn or (not closing and _was_at_work(before))
    passages = Speech("steered" if steers else "asked", text, [prompt]).passages(work)
    if length_of(text) > _KEPT_WHOLE:
        passages = _about_the_work(passages, work)

    decisions = _decided_in(prompt, turns, closing, proposal, work)
    if passages and before.prompt and before.prompt.text:
        picks = any(each.reply for each in decisions)
        passages[0].follows_on = picks or _follows_on(text, before, work, is_sifted)
    return passages + decisions


def _decided_in(
    prompt: Prompt, turns: list[Turn], closing: Speech | None, proposal: Speech | None, work: Work
) -> list[Passage]:
    """It may answer the turn before, an offer before that, or another commit's proposal."""
    *talk, own = turns
    text = prompt.whole or prompt.text or ""
    if ends_with_a_question(text) and not any(tool.edits for tool in own.tools()):
        return []  # it asks about an option
    if proposal and not closing:
        return _own_parts(_decisions(prompt, proposal, work), work)

    discussed = since_the_offer(talk, text)
    offer = closing_of(discussed[0]) if discussed else closing
    return _decisions(prompt, offer, work) if offer else []


def _was_at_work(turn: Turn) -> bool:
    """For a turn with no closing words. A plan ends one too."""
    has_plan = any(isinstance(step, Message) and step.act == "plan" for step in turn.steps[-2:])
    return bool(turn.prompt and turn.prompt.text and turn.tools()) and not has_plan


def _about_the_work(passages: list[Passage], work: Work) -> list[Passage]:
    """With the first and the last, where a request often stands, unless they are items."""
    ends = [each for each in passages[:1] + passages[-1:] if not _is_an_item(each)]
    return [
        each for each in passages if each in ends or work.is_about(each.text or "")
    ] or passages[:1]


def _is_an_item(passage: Passage) -> bool:
    return all(block.kind == "item" for block in blocks_of(passage.text or ""))


def _follows_on(text: str, before: Turn, work: Work, is_sifted: bool) -> bool:
    if length_of(text) > _SHORT:
        return False
    closing = closing_of(before)
    could_answer = length_of(text) <= BARE or is_left_open(closing.text if closing else None)
    if any(tool.id in work.calls for tool in before.tools()):
        return could_answer and length_of(text) <= _SHORT // 2 and not work.has_word_of(text)
    return could_answer or is_sifted


def _decisions(prompt: Prompt, proposal: Speech, work: Work) -> list[Passage]:
    """A short reply, with the options that it picks or the question that it answers."""
    reply = prompt.text or ""
    size = length_of(reply)
    if size > _LONGEST_PICK or not is_left_open(proposal.text):
        return []

    speech = Speech("decided", reply, [prompt, *proposal.steps])
    choice, question = choice_in(reply, proposal.text, work), last_question(proposal.text)
    if choice and (size <= _SHORT or (question and choice.not_chosen)):
        picked = (speech.passage(number, text, work) for number, text in enumerate(choice.options))
        *first, last = (each.clone(reply=reply) for each in picked)
        return [*first, last.clone(not_chosen=choice.not_chosen)]
    is_an_answer = size <= (BARE if work.has_word_of(reply) else _SHORT)
    if question and is_an_answer and not ends_with_a_question(reply):
        return [speech.passage(0, reply, work).clone(question=question)]
    return []


def _own_parts(decisions: list[Passage], work: Work) -> list[Passage]:
    """Of another commit's turn, only the words that are about this work."""
    for each in decisions:
        each.not_chosen = list(filter(work.is_about, each.not_chosen))
    return [each for each in decisions if work.is_about(each.question or each.text or "")]
