"""Tells whether the edits of one turn carry out what the talk before it proposed.

    "Uploads time out."    "We could retry with backoff. Shall I?"    "yes"    def retry(backoff):

The evidence is in the words that the two have in common, and in the shape of the reply. No list of
go-ahead words is used, so that it works in any language.
"""

import re
from collections.abc import Callable
from itertools import pairwise

from lsp_recorder.model.split_turns import Turn
from lsp_recorder.model.steps import Prompt, Statement
from lsp_recorder.reasons.option_numbers import picked_by_number
from lsp_recorder.reasons.replies import (
    ends_with_a_question,
    is_left_open,
    options_in,
    since_the_offer,
)
from lsp_recorder.reasons.words import length_of, stems

# On real sessions, other work had at most two phrases in common with the edits of the very next
# turn, and three with later ones.
_ENOUGH_PHRASES, _ENOUGH_PHRASES_FROM_AFAR = 3, 5
_ENOUGH_OF_THE_EDIT = 0.15  # of its words
_SHORT_REPLY, _ONE_WORD = 40, 12  # letters
_WORDS_OF_A_PICK = 3  # as "ok do 2"
_NUMBER = re.compile(r"\b\d+\b")


class Written:
    """The words that one turn gave the commit."""

    def __init__(self, text: str, text_before: Callable[[], str]) -> None:
        words = stems(text)
        self.words, self.phrases = set(words), set(pairwise(words))
        self._numbers = set(_NUMBER.findall(text))
        self._text_before = text_before

    def has_a_word_of(self, reply: str) -> bool:
        return not self.words.isdisjoint(stems(reply))

    def has_the_number_of(self, reply: str) -> bool:
        """As of "raise it to 4", whose number is then no pick from a list."""
        is_a_sentence = len(reply.split()) > _WORDS_OF_A_PICK
        return is_a_sentence and not self._numbers.isdisjoint(_NUMBER.findall(reply))

    def is_told_by(self, common: set[str]) -> bool:
        """One word in common is chance, unless the edit brought it into its file."""
        if not common or len(common) < int(_ENOUGH_OF_THE_EDIT * len(self.words)):
            return False
        return len(common) > 1 or common.isdisjoint(stems(self._text_before()))


def talk_since_the_offer(talk: list[Turn], after: Turn, written: Written) -> list[Turn]:
    """If a short reply picks by number from an offer that was then discussed, those turns."""
    reply = (after.prompt and after.prompt.text) or ""
    is_a_request = written.has_a_word_of(reply) or written.has_the_number_of(reply)
    if length_of(reply) > _SHORT_REPLY or is_a_request:
        return []
    return since_the_offer(talk, reply)


def led_up_to(turn: Turn, written: Written) -> bool:
    """For a turn that more talk separates from the edits."""
    phrases = written.phrases.intersection(pairwise(_said_in(turn)))
    return len(phrases) >= _ENOUGH_PHRASES_FROM_AFAR


def is_carried_out(turn: Turn, after: Turn, written: Written, work_was_under_way: bool) -> bool:
    """For the turn just before the one, `after`, that made the edits."""
    proposed, made = _said_in(turn), written.words
    phrases = written.phrases.intersection(pairwise(proposed))
    if len(phrases) >= _ENOUGH_PHRASES:
        return True

    reply, closing = after.prompt and after.prompt.text, turn.closing_words()
    if not reply or length_of(reply) > _SHORT_REPLY:
        return False
    if not is_left_open(closing):
        return False
    if phrases:
        return True
    if written.has_a_word_of(reply):
        return False  # the reply asks for the edit by itself

    if written.is_told_by(made.intersection(proposed)):
        return True
    if work_was_under_way or written.has_the_number_of(reply):
        return False  # with work under way, a bare "continue" is about that work
    return _only_answers(reply, closing or "")


def _said_in(turn: Turn) -> list[str]:
    texts = [step.text or "" for step in turn.steps if isinstance(step, Prompt | Statement)]
    return stems("\n".join(texts))


def _only_answers(reply: str, closing: str) -> bool:
    """It is one word after a question, or picks an option by its number."""
    if picked_by_number(reply, options_in(closing)):
        return True
    is_bare = len(reply.split()) == 1 and length_of(reply) <= _ONE_WORD
    is_a_command = reply.startswith(("/", "$", "!"))
    return is_bare and not is_a_command and ends_with_a_question(closing)
