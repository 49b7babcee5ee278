"""Reads what is given to `annotate`, and cuts it to size."""

import re
import time
from dataclasses import dataclass, field
from typing import Any, get_args

from lsp_recorder.model.activity import Area, Deed
from lsp_recorder.model.base import Json, RecorderError, stable_id
from lsp_recorder.model.gate import QUESTIONS
from lsp_recorder.model.steps import Annotation, Step, Verdict
from lsp_recorder.record.privacy.redact import Redactor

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
        has_words = any(getattr(said, key) for key in (*_CHOICES, *said.free_text))
        return [*([said] if has_words else []), *self.verdicts]


def read_stated(given: Json, redactor: Redactor) -> Stated:
    now = time.time()
    stated = Stated(Annotation(id=stable_id("annotation", now), session="", time=now))

    def text(name: str, value: Any, limit: int) -> str | None:
        whole = " ".join(_words(value).split())
        kept = redactor.trimmed(whole, limit)
        if len(kept) == limit and kept.endswith("…"):
            stated.remarks.append(f"Trimmed {name} to {limit} characters: {kept}")
        return kept or None

    given = {key.replace("-", "_"): value for key, value in given.items()}
    given |= nested if isinstance(nested := given.pop("answers", None), dict) else {}
    said = stated.annotation
    said.summary = text("the summary", given.get("summary"), MAX_SUMMARY)
    words = (
        text("a subject", word.lower(), MAX_WORD)
        for word in re.split("[,;]", _words(given.get("subjects")))
    )
    subjects = list(dict.fromkeys(word for word in words if word))
    said.subjects = subjects[:MAX_SUBJECTS]
    if subjects[MAX_SUBJECTS:]:
        stated.remarks.append(f"Kept the first {MAX_SUBJECTS} subjects: {', '.join(said.subjects)}")
    said.scope = text("the scope", _words(given.get("scope")).lower(), MAX_WORD)
    for key, choices in _CHOICES.items():
        if (word := _words(given.get(key)).strip().lower()) in choices:
            setattr(said, key, word)
        elif word:
            stated.remarks.append(
                f"Left out the {key} '{word[:MAX_WORD]}'. It is one of: {', '.join(choices)}."
            )
    said.answers = {
        key: kept for key in QUESTIONS if (kept := text(key, given.get(key), MAX_ANSWER))
    }
    verdicts = given.get("verdicts") or []
    verdicts = verdicts if isinstance(verdicts, list) else [verdicts]
    for number, entry in enumerate(verdicts[:MAX_VERDICTS]):
        if not isinstance(entry, dict) or not entry.get("reviewer") or not entry.get("verdict"):
            raise RecorderError("A verdict needs both, as in: --reviewer security --verdict pass")
        stated.verdicts.append(
            Verdict(
                id=stable_id("verdict", now, number),
                session="",
                time=now + number / 1e5,
                reviewer=text("a reviewer", entry["reviewer"], MAX_WORD) or "",
                verdict=text("a verdict", entry["verdict"], MAX_WORD) or "",
                note=text("a note", entry.get("note"), MAX_ANSWER),
            )
        )
    if verdicts[MAX_VERDICTS:]:
        stated.remarks.append(f"Kept the first {MAX_VERDICTS} verdicts.")
    if unknown := [key for key in given if key not in KEYS]:
        stated.remarks.append(
            f"Left out {', '.join(unknown)[:200]}. The keys are: {', '.join(KEYS)}."
        )
    return stated


def _words(value: Any) -> str:
    if isinstance(value, dict):
        return ": ".join(map(_words, value.values()))
    if isinstance(value, list | tuple):
        return "; ".join(map(_words, value))
    return "" if value is None else ("no", "yes")[value] if isinstance(value, bool) else str(value)
