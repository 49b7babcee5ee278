"""Finds what the agent claimed in its own words. When in doubt, a sentence is no claim.

A claim is a subject and a good result, with few words between them:

    All 41 tests pass.        | Tests | ✅ |        Hooks (tests, lint, types) all passed.

A condition, a wish or an admitted failure anywhere in the sentence makes it none.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from lsp_recorder.record.reach_claims import ReachClaim, reach_claims

_LONGEST_SENTENCE = 800  # the patterns are slow on longer ones
_MAX_KEPT = 12
_SENTENCES = re.compile(r"(?<=[.!?])\s+|[。;]")
# Quotations, open boxes and marks of work still to do
_NOT_ITS_WORD = re.compile(r"\s*(?:>|│|[-*] \[ \])|.*[⏳❌✗]")
_TICK = r"[✅✓✔]️?"

_TYPES = r"(?:types|type[- ]?check(?:s|er|ing)?|mypy|pyright|tsc|typescript(?= compil))"
_TESTS = r"(?:tests?(?::\w+)?|test (?:suites?|cases)|suite|specs|pytest|jest|vitest)"
_ANY_CHECK = (
    r"(?:(?:all|every) (?:\w+ )?checks?|everything(?= (?:\w+ )?(?:green|pass))"
    r"|^\W*all(?: \d+)?(?= (?:green|pass)))"
)
# Words that may stand between the subject and the result, also in a list
_LISTED = (
    r"(?:all|and|are|is|both|now|still|also|the|\d+|continues? to|have|has|ran|run|unit|integration"
    r"|e2e|full|lint\w*|fmt|format\w*|builds?|clippy|checks?|tests?|types?|typecheck\w*|ruff|mypy)"
)
_BETWEEN = rf"(?:(?:[^\w\n]{{1,8}}{_LISTED}\b){{0,10}}?[^\w\n]{{1,8}}|(?: [\w./'-]+){{1,5}}? )"
# The word must end the thought: "the tests pass currency" and "added tests successfully" do not.
_ENDS = (
    r"(?=\W*$| ?[^\w\s/'-]| -|\W+(?:now|locally|cleanly|successfully|consistently|again|too|as|and"
    r"|with|without|on|in|after|for|including|across|but|except|\d+)\b)"
)
_GOOD = (
    r"(?:(?:(?<!to )|(?<=continue to )|(?<=continues to ))pass(?:es|ed|ing)?|green|succeed(?:s|ed)?"
    rf"|(?<=is )clean|(?<=are )clean|ok|(?:ran|runs?|completed) (?:successfully|cleanly)){_ENDS}"
)
_TESTS_PASS = re.compile(
    rf"\b{_TESTS}\b{_BETWEEN}{_GOOD}|\bpass(?:es|ed)? (?:all|the|every|\d+) (?:\w+ ){{0,2}}tests\b"
    r"|\b(?:validation|verification|checks?) passed\b[^.]{0,120}?\b\d+ tests\b"
    r"|^\W*\d+ passed\W*$|テスト.{0,20}(?:通り|通っ|通過|パスし|成功)",
    re.I,
)
_CHECKS_PASS = re.compile(rf"{_ANY_CHECK}\b{_BETWEEN}{_GOOD}", re.I)
_TYPES_PASS = re.compile(
    rf"\b{_TYPES}\b(?:(?:\W{{1,8}}{_LISTED}\b){{0,10}}?\W{{1,8}})"
    rf"(?:{_GOOD}|(?:clean|compiles?|check out){_ENDS})"
    r"|\b(?:it|code|everything) type[- ]?checks\W*$",
    re.I,
)
# In a list of commands that passed, it stands between the tests and the result.
_OTHER_COMMAND = re.compile(r"(?<=[ ,])`(?![^`]*(?:test|type|tsc|mypy))\w[^`. ]* [^`.]{1,60}`")
_CODE = re.compile(r"`[^`]{1,200}`")
_RESULT_FIRST = re.compile(r"(?i)\b(all )?(?:checks?|hooks?) (?:all )?pass\w* \(([^()]{1,80})\)")
_ALL_THE_TESTS = re.compile(r"(?i)(?:^\W*|[,:—-] |\band |\ball |\bfull )(?:the )?$")
_NAMES_A_PART = re.compile(
    r"(?i)(?:\w+ ){1,3}(?:in|for|of|under) (?!\d|total|the (?:repo|project))"
)
_NO_TYPE_ERRORS = re.compile(r"\b(?:no|zero|0) (?:new |more )?type errors\b", re.I)
_ALL_WELL = re.compile(
    r"\b(?:no|zero|0|without|none)(?: \w+)? (?:fail\w*|errors?|regressions?)\b"
    r"|\b(?:that|which) (?:had |previously |was |were )?fail(?:ed|ing)\b",
    re.I,
)
_UNSURE = re.compile(
    r"\b(?:if|once|unless|until|whether|except|fails?|failed|unable|untested|todo)\b"
    r"|\b\d+ (?:\w+ )?fail|\bstill failing|\?|ません|ない|はず|失敗",
    re.I,
)
# Before the result, these make it a wish, a rule or someone else's word.
_NOT_A_FACT = re.compile(
    r"\b(?:should|would|could|might|may|will|expects?|hope\w*|assum\w+|please|make sure|ensures?"
    r"|needs? to|previously|before|only after|checks that|requir\w+|said|says|prints)\b",
    re.I,
)
_NEGATED = re.compile(
    r"\b(?:not|no|never|none|cannot|without|some|most|other|remaining|keep(?:s|ing)?"
    r"|mak(?:es?|ing)(?! (?:test|check)\b)|when|why|verify|confirm|to (?:check|see|get))\b|n['’]t",
    re.I,
)
_DENIED = re.compile(r"\b(?:not|no|never|none|cannot|without)\b|n['’]t", re.I)
_CLAUSE_BREAK = re.compile(r"[,:()—–]| - |\b(?:but|though|although|however)\b", re.I)
_FRACTION = re.compile(r"\b(\d{1,9})(?:/| of | out of )(\d{1,9})\b")
_LOOKED = re.compile(
    r"(?:^\W*|\bI(?:['’]ve| have)? (?:also )?)(?:(?:double-)?checked|reviewed|inspected|verified"
    r"|examined|audited|looked (?:at|through))\b|\bI (?:also )?read\b",
    re.I,
)
_FILE = re.compile(r"(?<![\w./-])[\w./-]{1,200}\.[A-Za-z]\w{0,7}(?![\w(])")
_YES = re.compile(r"\W*(?:yes|y|true|all|green|ok|pass\w*|\d+(?:/\d+)? pass\w*|はい)\b", re.I)


# Of tests: all of them, all of a number that it gives, some that it describes, or just "the checks"
Extent = Literal["all", "counted", "some", "checks"]


@dataclass(frozen=True)
class Claim:
    about: Literal["tests", "types", "file"]
    quote: str
    file: str | None = None
    extent: Extent = "all"


def claims_in(text: str) -> Iterator[Claim]:
    for sentence in _sentences(text):
        plain = _plain(sentence)
        if _UNSURE.search(plain) or any(part != whole for part, whole in _FRACTION.findall(plain)):
            continue

        if found := _affirmed(_TESTS_PASS, plain):
            yield Claim("tests", sentence, extent=_extent_of(found, plain))
        elif _affirmed(_CHECKS_PASS, plain):
            yield Claim("tests", sentence, extent="checks")
        if _NO_TYPE_ERRORS.search(sentence) or _affirmed(_TYPES_PASS, plain):
            yield Claim("types", sentence)
        if (verb := _LOOKED.search(plain)) and not _NOT_A_FACT.search(plain[: verb.end()]):
            yield from files_in(re.split(r"\b(?:but|not|that)\b", plain[verb.end() :])[0], sentence)


def _extent_of(found: re.Match[str], plain: str) -> Extent:
    before, after = plain[: found.start()], plain[found.start() :]
    if _NAMES_A_PART.match(after):
        return "some"
    if "suite" in found[0] or (_ALL_THE_TESTS.search(before) and "tests" in found[0].lower()):
        return "all"
    number = re.search(r"(?:\d+/)?\d+ $", before)
    return "counted" if number and _ALL_THE_TESTS.search(before[: number.start()]) else "some"


def _sentences(text: str) -> Iterator[str]:
    is_code = False
    for line in text.split("\n"):
        if line.lstrip().startswith("```"):
            is_code = not is_code
        elif not is_code and not _NOT_ITS_WORD.match(line):
            sentences = map(str.strip, _SENTENCES.split(line))
            yield from (each for each in sentences if 0 < len(each) <= _LONGEST_SENTENCE)


def _plain(sentence: str) -> str:
    """Without Markdown and quoted words, with a table's row or a tick put as a plain statement."""
    plain = _OTHER_COMMAND.sub("check", _ALL_WELL.sub("", sentence))
    plain = _CODE.sub(_as_words, plain)
    plain = re.sub(r'[*`]|"[^"]*"|“[^”]*”', "", plain)
    plain = re.sub(r" ?\| ?", ": ", plain.strip("| "))
    plain = re.sub(
        rf"(?i)^(\W*(?:\w+ )?(?:{_TESTS}|{_TYPES})\b[ :—-]*){_TICK}\W*$", r"\1 pass", plain
    )
    return _RESULT_FIRST.sub(r"\1checks (\2) pass", plain)


def _as_words(code: re.Match[str]) -> str:
    """A command without its options. A quoted line of output is nothing."""
    return "" if re.search(r"tests? pass", code[0]) else re.sub(r" --?[\w=-]+", "", code[0])


def _affirmed(pattern: re.Pattern[str], plain: str) -> re.Match[str] | None:
    """The first match that has no "not" or the like in it, or before it in its clause."""
    for found in pattern.finditer(plain):
        lead_in = _CLAUSE_BREAK.split(plain[: found.start()])[-1].rpartition(" and ")[2]
        if not _NEGATED.search(lead_in + found[0]) and not _NOT_A_FACT.search(plain[: found.end()]):
            return found
    return None


def claims_in_answer(question: str, answer: str) -> list[Claim]:
    """The question is the subject that a bare "yes" or list of files lacks."""
    if question == "tests" and _YES.match(answer):
        plain = _ALL_WELL.sub("", answer)
        if not _UNSURE.search(plain) and not _NOT_A_FACT.search(plain):
            return [Claim("tests", f"Tests pass: {answer}")]
    if question == "regressions":
        parts = re.split(r"[;\n]|\. |\bbut\b", answer)
        affirmed = [part for part in parts if not _DENIED.search(_ALL_WELL.sub("", part))]
        return list(files_in(" ".join(affirmed), f"Checked for regressions: {answer}"))
    return list(claims_in(answer))


def files_in(text: str, quote: str) -> Iterator[Claim]:
    for name in dict.fromkeys(_FILE.findall(text)):
        yield Claim("file", quote, name.removeprefix("./"))


def reach_claims_in(text: str) -> Iterator[ReachClaim]:
    for sentence in _sentences(text):
        yield from reach_claims(sentence)


def claiming_sentences(text: str) -> list[str]:
    """Those of a long message that are kept when it is cut."""
    quotes = [claim.quote for claim in claims_in(text)]
    quotes += [claim.quote for claim in reach_claims_in(text)]
    return list(dict.fromkeys(quotes))[-_MAX_KEPT:]
