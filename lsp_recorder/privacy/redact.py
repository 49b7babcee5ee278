"""Takes secrets and this machine's paths out of recorded text."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache

from lsp_recorder.capture.inbox import secret_values
from lsp_recorder.model.fates import Fate, parts_of, rewrite
from lsp_recorder.model.record import Session
from lsp_recorder.model.steps import Spoken, Step
from lsp_recorder.privacy.known_shapes import Span, filled_slots, tokens_in
from lsp_recorder.privacy.lone_values import lone_values
from lsp_recorder.privacy.named_values import named_values
from lsp_recorder.privacy.path_names import portable_name

MARK = "[REDACTED]"

_REMEMBERED = 4096  # texts: the same labels and paths come in step after step
_FINDERS = (tokens_in, filled_slots, named_values, lone_values)
_FOLDER = r"/[^\s/\"'`:;,|&<>()]++"
_ABSOLUTE = re.compile(
    r"(?:(?<![\w.~/>}*)\]-])|(?<=file://)|(?<= -[A-Za-z])|(?<=[\s\d>]>))" + f"(?:{_FOLDER}){{2,}}"
)
_SAME_EVERYWHERE = ("/dev/", "/bin/", "/usr/bin/")


class Redactor:
    def __init__(self, patterns: Iterable[str], roots: Iterable[str]) -> None:
        self._own = [re.compile(pattern) for pattern in patterns]
        self._values = set(secret_values())
        self._roots = sorted(set(roots) - {"/"}, key=len, reverse=True)
        self._done: dict[str, str] = {}

    def learn(self, values: Iterable[str], roots: Iterable[str]) -> None:
        known = len(self._values), len(self._roots)
        self._values.update(values)
        self._roots = sorted({*self._roots, *roots} - {"/"}, key=len, reverse=True)
        if known != (len(self._values), len(self._roots)):
            self._done.clear()

    def text(self, text: str) -> str:
        if text not in self._done:
            self._done[text] = self._without_paths(self.secrets(text))
        return self._done[text]

    def trimmed(self, text: str, limit: int) -> str:
        """Redact first: the cut could leave part of a secret that no pattern knows."""
        clean = self.text(text[: limit + 8000])
        if len(clean) <= limit and len(text) <= limit + 8000:
            return clean
        return clean[: limit - 1] + "…"

    def secrets(self, text: str) -> str:
        for value in sorted(self._values, key=len, reverse=True):
            text = text.replace(value, MARK)
        for pattern in self._own:
            text = MARK.join(pattern.sub(_hide, part) for part in text.split(MARK))
        return _without_secrets(text)

    def step(self, step: Step | Session, paths_too: bool = False) -> None:
        """Redact each field as its type asks. A journal keeps its paths, to link by them."""
        changes = {Fate.FREE_TEXT: self.text, Fate.LABEL: self.secrets}
        if paths_too:
            changes[Fate.PATH] = _without_tokens
        if isinstance(step, Spoken) and step.question and step.text:
            step.text = self.answer(step.question, step.text)
        for part in parts_of(step):
            rewrite(part, changes)

    def answer(self, question: str, text: str) -> str:
        """A bare word is known for a password only by the question that it answers."""
        return text if self.text(f"{question} {text}").endswith(self.text(text)) else MARK

    def _without_paths(self, text: str) -> str:
        if "/" not in text:
            return text
        for root in self._roots:
            text = re.sub(rf"(?:file://)?{re.escape(root)}(?:(/)(?=\S)|(?![\w.-]))", _inside, text)
        return _ABSOLUTE.sub(_portable, text)


def secret_spans(text: str) -> list[Span]:
    return [span for find in _FINDERS for span in find(text)]


@lru_cache(maxsize=_REMEMBERED)
def _without_secrets(text: str) -> str:
    return _without(text, secret_spans(text))


@lru_cache(maxsize=_REMEMBERED)
def _without_tokens(path: str) -> str:
    """A file's name must stay exact, so only what is certainly a secret goes."""
    return _without(path, tokens_in(path))


def _without(text: str, spans: Iterable[Span]) -> str:
    pieces = []
    position = 0
    for start, end in sorted(spans):
        if start >= position:
            pieces += [text[position:start], MARK]
        position = max(position, end)
    return "".join(pieces) + text[position:]


def _hide(found: re.Match[str]) -> str:
    return MARK if found[0] else ""


def _inside(found: re.Match[str]) -> str:
    return "" if found[1] else "."


def _portable(found: re.Match[str]) -> str:
    """`/api/users` is no path of this machine: its first folder does not exist."""
    path = found[0]
    if path.startswith(_SAME_EVERYWHERE) or not os.path.isdir("/" + path.split("/")[1]):
        return path
    return "~" if path == os.path.expanduser("~") else portable_name(path)
