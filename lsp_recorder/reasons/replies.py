"""What a short prompt answers, in the words that ended the turn before it.

    "1. Add a fee.  2. Charge four a day.  Which one?"        "let's do 2 pls"

No list of go-ahead words is used, so that it works in any language.

An option is picked by its number, its letter or its words, or else by the edits that carry it out.
None is picked if the edits carry out others.
"""

import re
from dataclasses import dataclass, field
from itertools import takewhile

from lsp_recorder.model.phrases import clipped
from lsp_recorder.model.split_turns import Turn
from lsp_recorder.reasons.option_numbers import (
    Options,
    has_a_denial,
    has_an_ordinal,
    marks_in,
    picked_by_number,
)
from lsp_recorder.reasons.split import LONGEST, blocks_of
from lsp_recorder.reasons.words import Work, stems

_ENDS_WITH_A_QUESTION = re.compile(r"[?？؟].{0,80}\Z", re.S)
_HAS_A_QUESTION = re.compile(r"[?？؟](?:\W|\Z)")
# As `2.`, `**B)**` or `### Option 2:`
_OPTION = re.compile(
    r"[\W_]{0,8}(?:(\d\d?|[A-Ea-e])[.)]|[^\W\d]{2,12} (\d|[A-E])\b\W{0,2}[.):—–(-])"
    r"|\| ?\**(?:[^\W\d]{2,12} )?(\d|[A-E])\b\W{0,3}[|.:]"  # a table's row
)
_LONGEST_TITLE = 120
MOST_TALK = 4  # turns from an offer to the pick
_CARRIED_OUT = 3  # points of fit: one for each word in common, and two for naming an edit


@dataclass
class Choice:
    options: list[str]
    not_chosen: list[str] = field(default_factory=list)


def ends_with_a_question(closing: str) -> bool:
    return bool(_ENDS_WITH_A_QUESTION.search(closing[-200:]))


def is_left_open(closing: str | None) -> bool:
    """The turn was interrupted, asks something or lists options. The end of a cut text may ask."""
    if closing is None or closing.endswith("…"):
        return True
    return ends_with_a_question(closing) or bool(options_in(closing))


def last_question(closing: str) -> str | None:
    """The block that has it, if that is one of the last two."""
    for block in reversed(blocks_of(closing)[-2:]):
        if _HAS_A_QUESTION.search(block.text):
            return block.text if len(block.text) <= LONGEST else f"…{block.text[-LONGEST:]}"
    return None


def options_in(closing: str) -> Options:
    """Those of the last list before its question. A heading has the blocks below it."""
    options: Options = {}
    asked: Options = {}
    heading = None
    for block in blocks_of(closing):
        if (
            options
            and not heading
            and block.kind == "paragraph"
            and _HAS_A_QUESTION.search(block.text)
        ):
            asked = options
        found = _OPTION.match(block.text)
        if found and (block.kind == "heading" or not heading):
            mark = (found[1] or found[2] or found[3]).lower()
            if mark in ("1", "a"):
                options = {}
            options[mark] = block.text.strip("| ").replace(" | ", ": ") if found[3] else block.text
            heading = mark if block.kind == "heading" else None
        elif block.kind == "heading":
            heading = None
        elif heading and len(options[heading]) < LONGEST:
            options[heading] += f"\n{block.text}"
    options = asked or options
    return options if len(options) > 1 else {}


def since_the_offer(talk: list[Turn], reply: str) -> list[Turn]:
    """The turns from a list of options on, if each later prompt speaks of one by its number.

    "1. A fee.  2. Four a day.  Which?"    "What does 2 cost?"    "More."    "ok do 2"
    """
    prompts = [reply]
    for count, turn in enumerate(reversed(talk[-MOST_TALK:]), 1):
        closing = turn.closing_words() or ""
        if options := options_in(closing):
            is_about_them = count > 1 and all(marks_in(each, options) for each in prompts)
            return talk[-count:] if is_about_them and last_question(closing) else []
        prompts.append((turn.prompt and turn.prompt.text) or "")
    return []


def _bullets_in(closing: str) -> Options:
    """Those of the list just before its question, numbered as a reader would count them."""
    items = list(takewhile(lambda block: block.kind == "item", reversed(blocks_of(closing)[:-1])))
    if len(items) < 2 or not ends_with_a_question(closing):
        return {}
    return {str(number): item.text for number, item in enumerate(reversed(items), 1)}


def choice_in(reply: str, closing: str, work: Work) -> Choice | None:
    """Only the reply can say that an option was not chosen. The edits show only what was done."""
    options = options_in(closing)
    if not options and has_an_ordinal(reply):
        options = _bullets_in(closing)
    fits = {
        mark: work.words_in_common(text) + 2 * bool(work.calls_named_in(text))
        for mark, text in options.items()
    }
    picked = picked_by_number(reply, options)
    if not options or not (picked or last_question(closing)):
        return None  # a summary is a numbered list too

    if not picked and marks_in(reply, options):
        return None  # it only says what not to do

    if picked := picked or _picked_by_words(reply, options):
        if _belies(fits, picked):
            return None
        others = [_title(text) for mark, text in options.items() if mark not in picked]
        others = [title for title in others if not title.endswith("?")]  # it is only unanswered
        return Choice([clipped(options[mark], LONGEST) for mark in picked], others)

    best, second = sorted(fits, key=fits.__getitem__, reverse=True)[:2]
    if fits[best] > 2 * fits[second] and not work.has_word_of(reply):
        return Choice([clipped(options[best], LONGEST)])
    return None


def _belies(fits: dict[str, int], picked: list[str]) -> bool:
    """Whether the edits carry out other options, as after "all but 3" in any language."""
    best = max(fits[mark] for mark in picked)
    others = [fit for mark, fit in fits.items() if mark not in picked]
    as_good = [fit for fit in others if fit >= max(best, _CARRIED_OUT)]
    return max(others, default=0) > best + 1 or len(as_good) > 1


def _picked_by_words(reply: str, options: Options) -> list[str]:
    """As "use backoff", if half of its words are in the title of one option, and of no other."""
    said = set() if has_a_denial(reply) else set(stems(reply))
    common = {mark: said.intersection(stems(_title(text))) for mark, text in options.items()}
    named = [mark for mark, words in common.items() if words]
    return named if len(named) == 1 and 2 * len(common[named[0]]) >= len(said) else []


def _title(option: str) -> str:
    return clipped(option.partition("\n")[0], _LONGEST_TITLE)
