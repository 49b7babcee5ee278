"""What a short prompt answers, in the words that ended the turn before it.

    "1. Add a fee.  2. Charge four a day.  Which one?"        "let's do 2 pls"

No list of go-ahead words is used, so that it works in any language.

An option is picked by its number, its letter or its words, or else by the edits that carry it out.
None is picked if the edits carry out others, or if the reply rules a number out: "all except 9".
"""

import re
from dataclasses import dataclass, field

from lsp_recorder.model.phrases import clipped
from lsp_recorder.reasons.split import LONGEST, blocks_of
from lsp_recorder.reasons.words import Work, stems

_ENDS_WITH_A_QUESTION = re.compile(r"[?？؟].{0,80}\Z", re.S)
_HAS_A_QUESTION = re.compile(r"[?？؟](?:\W|\Z)")
# As `2.`, `**B)**` or `### Option 2:`
_OPTION = re.compile(
    r"[\W_]{0,8}(?:(\d\d?|[A-Ea-e])[.)]|[^\W\d]{2,12} (\d|[A-E])\b\W{0,2}[.):—–(-])"
)
_MARK = re.compile(r"(?a)(?<![\w.'’/-])(\d\d?|[A-Eb-e])(?![\w'’/À-ɏ-]|\.\w)|^\W*(a)\W*$")
_RULES_OUT = re.compile(
    r"(?i)\b(?:except|excluding|not|skip|without|(?:all|everything) but|other than|apart from)"
    r"(?:\W+[a-z]+)?\W+(?:\d\d?|(?-i:[A-E]))\b"
)
_ORDINALS = ("first", "second", "third", "fourth")
_LONGEST_TITLE = 120
_CARRIED_OUT = 3  # points of fit: one for each word in common, and two for naming an edit

Options = dict[str, str]  # by number or letter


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
            mark = (found[1] or found[2]).lower()
            if mark in ("1", "a"):
                options = {}
            options[mark] = block.text
            heading = mark if block.kind == "heading" else None
        elif block.kind == "heading":
            heading = None
        elif heading and len(options[heading]) < LONGEST:
            options[heading] += f"\n{block.text}"
    options = asked or options
    return options if len(options) > 1 else {}


def picked_by_number(reply: str, options: Options) -> list[str]:
    marks = {(found[1] or found[2]).lower() for found in _MARK.finditer(reply)}
    for first, last in re.findall(r"\b(\d\d?) ?[-–] ?(\d\d?)\b", reply):
        marks.update(map(str, range(int(first), int(last) + 1)))
    words = re.findall(r"\w+", reply.lower())[-2:]  # not as in "first run the tests"
    marks.update(mark for mark, word in zip(options, _ORDINALS, strict=False) if word in words)
    return [mark for mark in options if mark in marks]


def choice_in(reply: str, closing: str, work: Work) -> Choice | None:
    """Only the reply can say that an option was not chosen. The edits show only what was done."""
    options = options_in(closing)
    fits = {
        mark: work.words_in_common(text) + 2 * bool(work.calls_named_in(text))
        for mark, text in options.items()
    }
    picked = picked_by_number(reply, options)
    if not options or not (picked or last_question(closing)):
        return None  # a summary is a numbered list too

    if picked := picked or _picked_by_words(reply, options):
        if _RULES_OUT.search(reply) or _belies(fits, picked):
            return None
        others = [_title(text) for mark, text in options.items() if mark not in picked]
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
    said = set(stems(reply))
    common = {mark: said.intersection(stems(_title(text))) for mark, text in options.items()}
    named = [mark for mark, words in common.items() if words]
    return named if len(named) == 1 and 2 * len(common[named[0]]) >= len(said) else []


def _title(option: str) -> str:
    return clipped(option.partition("\n")[0], _LONGEST_TITLE)
