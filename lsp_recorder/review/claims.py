"""Finds what the agent claimed in its own words. When in doubt, a sentence is no claim."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

_LONGEST_SENTENCE = 800  # as a statement that we wrote; the patterns are slow on longer ones
_SENTENCES = re.compile(r"(?<=[.!?])\s+|[\n。;]")
_CLAUSES = re.compile(r"[,;:()—–]| - |\b(?:but|though|although|however)\b", re.I)
# The word must end the thought: "the tests pass currency" and "added tests successfully" do not.
_GOOD = (
    r"(?:(?<!to )pass(?:es|ed|ing)?|green|succeed(?:s|ed)?|(?<=is )clean|(?<=are )clean|ok"
    r"|(?:ran|runs?|completed) (?:successfully|cleanly))"
    r"(?=\W*$|\W+(?:now|locally|cleanly|successfully|again|too|as|and|with|on|in|after|for|\d+)\b)"
)
_TYPES = r"(?:types|type[- ]?check(?:s|er|ing)?|mypy|pyright|tsc)"
_TESTS = r"(?:tests?|test suite|suite|specs|pytest|jest|vitest)"
_PASSES = {
    "tests": re.compile(
        rf"\b{_TESTS}\b(?:\W+[\w./`]+){{0,5}}?\W+{_GOOD}"
        rf"|\bpass(?:es|ed)? (?:\w+ ){{0,3}}tests\b|テスト.{{0,20}}(?:通り|通っ|通過|パスし|成功)",
        re.I,
    ),
    "types": re.compile(
        rf"\b{_TYPES}\b(?:\W+\w+){{0,3}}?\W+(?:{_GOOD}|check out)|\btype[- ]?checks\W*$", re.I
    ),
}
_NO_TYPE_ERRORS = re.compile(r"\b(?:no|zero|0) (?:new |more )?type errors\b", re.I)
_ALL_WELL = re.compile(
    r"\b(?:no|zero|0|without|none)(?: \w+)? (?:fail\w*|errors?|regressions?)\b", re.I
)
# Anywhere in the sentence, these make it a condition, a wish or an admission.
_UNSURE = re.compile(
    r"\b(?:if|once|unless|until|whether|should|would|could|might|may|will|expect\w*|hope\w*|assum\w+"
    r"|please|make sure|ensure|need|needs|except|fails?|failed|previously|before|unable|untested)\b"
    r"|\b\d+ (?:\w+ )?fail|\bstill failing|\?|ません|ない|はず|失敗",
    re.I,
)
_NEGATED = re.compile(
    r"\b(?:not|no|never|none|cannot|without|some|most|to (?:verify|confirm|check|see))\b|n['’]t",
    re.I,
)
_LOOKED = re.compile(
    r"\b(?:checked|reviewed|inspected|verified|examined|audited"
    r"|looked (?:at|through))\b|\bI (?:also )?read\b",
    re.I,
)
_FILE = re.compile(r"(?<![\w./-])[\w./-]{1,200}\.[A-Za-z]\w{0,7}(?![\w(])")
_YES = re.compile(r"\W*(?:yes|y|true|all|green|ok|pass\w*|\d+(?:/\d+)? pass\w*|はい)\b", re.I)


@dataclass(frozen=True)
class Claim:
    about: Literal["tests", "types", "file"]
    quote: str
    file: str | None = None


def claims_in(text: str) -> Iterator[Claim]:
    for sentence in filter(None, map(str.strip, _SENTENCES.split(text))):
        if len(sentence) > _LONGEST_SENTENCE:
            continue
        plain = _ALL_WELL.sub("", sentence)
        if _UNSURE.search(plain):
            continue
        labelled = re.sub(r"(?i)^(\W*(?:tests?|types)\W*):", r"\1", plain)
        clauses = [clause for clause in _CLAUSES.split(labelled) if not _NEGATED.search(clause)]
        if any(_PASSES["tests"].search(clause) for clause in clauses):
            yield Claim("tests", sentence)
        if _NO_TYPE_ERRORS.search(sentence) or any(_PASSES["types"].search(c) for c in clauses):
            yield Claim("types", sentence)
        if (verb := _LOOKED.search(plain)) and not _NEGATED.search(plain[: verb.start()]):
            yield from files_in(re.split(r"\b(?:but|not)\b|;", plain[verb.end() :])[0], sentence)


def claims_in_answer(question: str, answer: str) -> list[Claim]:
    """The question is the subject that a bare "yes" or list of files lacks."""
    if question == "tests" and _YES.match(answer) and not _UNSURE.search(_ALL_WELL.sub("", answer)):
        return [Claim("tests", f"Tests pass: {answer}")]
    if question == "regressions":
        parts = [
            part
            for part in re.split(r"[;\n]|\. |\bbut\b", answer)
            if not _NEGATED.search(_ALL_WELL.sub("", part))
        ]
        return list(files_in(" ".join(parts), f"Checked for regressions: {answer}"))
    return list(claims_in(answer))


def files_in(text: str, quote: str) -> Iterator[Claim]:
    for name in dict.fromkeys(_FILE.findall(text)):
        yield Claim("file", quote, name.removeprefix("./"))
