"""Reads what is given to `annotate`, and cuts it to size."""

import re
import time
from dataclasses import dataclass, field
from typing import Any, get_args

from lsp_recorder.model.activity import Area, Deed
from lsp_recorder.model.base import Json, RecorderError, stable_id
from lsp_recorder.model.fates import Fate, fields_by_fate
from lsp_recorder.model.gate import QUESTIONS
from lsp_recorder.model.phrases import counted
from lsp_recorder.model.steps import Annotation, Step, Verdict
from lsp_recorder.privacy.redact import Redactor

MAX_SUMMARY, MAX_ANSWER, MAX_WORD, MAX_SUBJECTS, MAX_VERDICTS = 200, 500, 40, 5, 10
_CHOICES = {"area": get_args(Area), "action": get_args(Deed)}
KEYS = ("summary", "subjects", *_CHOICES, "scope", *QUESTIONS, "verdicts")


@dataclass
class Stated:
    """What was given, cut to size. Nothing is refused for its length."""

    annotation: Annotation
    verdicts: list[Verdict] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # on what was trimmed or left out

    def steps(self) -> list[Step]:
        said = self.annotation
        keys = [*_CHOICES, *fields_by_fate(Annotation)[Fate.FREE_TEXT]]
        has_words = any(getattr(said, key) for key in keys)
        return [*([said] if has_words else []), *self.verdicts]

    def parts(self) -> str:
        """In words, what it has."""
        said = self.annotation
        keys = ("summary", "area", "action", "scope")
        parts = [f"the {key}" for key in keys if getattr(said, key)]
        counts = {
            "subject": len(said.subjects),
            "answer": len(said.answers),
            "verdict": len(self.verdicts),
        }
        parts += [counted(count, noun) for noun, count in counts.items() if count]
        return ", ".join(parts)


def read_stated(given: Json, redactor: Redactor) -> Stated:
    given = {key.replace("-", "_"): value for key, value in given.items()}
    if isinstance(nested := given.pop("answers", None), dict):
        given |= nested

    reader = _Reader(given, redactor)
    reader.read_words()
    reader.read_verdicts()

    if unknown := [key for key in given if key not in KEYS]:
        reader.remark(f"Left out {', '.join(unknown)[:200]}. The keys are: {', '.join(KEYS)}.")
    return reader.stated


class _Reader:
    def __init__(self, given: Json, redactor: Redactor) -> None:
        self._given = given
        self._redactor = redactor
        self._now = time.time()
        self.stated = Stated(
            Annotation(id=stable_id("annotation", self._now), session="", time=self._now)
        )

    def remark(self, text: str) -> None:
        self.stated.remarks.append(text)

    def read_words(self) -> None:
        given, said = self._given, self.stated.annotation
        said.summary = self._text("the summary", given.get("summary"), MAX_SUMMARY)
        said.subjects = self._subjects()
        said.scope = self._text("the scope", _words(given.get("scope")).lower(), MAX_WORD)
        for key, choices in _CHOICES.items():
            setattr(said, key, self._choice(key, choices))
        for key in QUESTIONS:
            if answer := self._text(key, given.get(key), MAX_ANSWER):
                said.answers[key] = answer

    def read_verdicts(self) -> None:
        entries = self._given.get("verdicts") or []
        if not isinstance(entries, list):
            entries = [entries]
        for number, entry in enumerate(entries[:MAX_VERDICTS]):
            self.stated.verdicts.append(self._verdict(number, entry))
        if len(entries) > MAX_VERDICTS:
            self.remark(f"Kept the first {MAX_VERDICTS} verdicts.")

    def _verdict(self, number: int, entry: Any) -> Verdict:
        if not isinstance(entry, dict) or not entry.get("reviewer") or not entry.get("verdict"):
            raise RecorderError("A verdict needs both, as in: --reviewer security --verdict pass")
        return Verdict(
            id=stable_id("verdict", self._now, number),
            session="",
            time=self._now + number / 1e5,
            reviewer=self._text("a reviewer", entry["reviewer"], MAX_WORD) or "",
            verdict=self._text("a verdict", entry["verdict"], MAX_WORD) or "",
            note=self._text("a note", entry.get("note"), MAX_ANSWER),
        )

    def _subjects(self) -> list[str]:
        typed = re.split("[,;]", _words(self._given.get("subjects")))
        words = [self._text("a subject", word.lower(), MAX_WORD) for word in typed]
        subjects = list(dict.fromkeys(filter(None, words)))
        if len(subjects) > MAX_SUBJECTS:
            del subjects[MAX_SUBJECTS:]
            self.remark(f"Kept the first {MAX_SUBJECTS} subjects: {', '.join(subjects)}")
        return subjects

    def _choice(self, key: str, choices: tuple[str, ...]) -> str | None:
        word = _words(self._given.get(key)).strip().lower()
        if word in choices:
            return word
        if word:
            self.remark(
                f"Left out the {key} '{word[:MAX_WORD]}'. It is one of: {', '.join(choices)}."
            )
        return None

    def _text(self, name: str, value: Any, limit: int) -> str | None:
        kept = self._redactor.trimmed(" ".join(_words(value).split()), limit)
        if len(kept) == limit and kept.endswith("…"):
            self.remark(f"Trimmed {name} to {limit} characters: {kept}")
        return kept or None


def _words(value: Any) -> str:
    if isinstance(value, dict):
        return ": ".join(map(_words, value.values()))
    if isinstance(value, list | tuple):
        return "; ".join(map(_words, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else str(value)
