"""The words by which talk and code can be compared."""

import os
import re
from collections import defaultdict
from collections.abc import Callable

from lsp_recorder.model.places import Edit
from lsp_recorder.model.steps import Tool

_STEM = 4  # letters; shorter words are left out
_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*")
_WIDE = re.compile("[\u2e80-\ud7a3]")
_NAME = re.compile(r"`[\w.:]*?(\w+)(?:\(\))?`|(?<!\w)(\w+)\(|(?<!\w)(\w+)")
_COMPOUND = re.compile(r"[a-z\d][A-Z]|[^\W_]_[^\W_]")
_FILE = re.compile(r"(?<![\w.-])[\w-]++(?:\.[\w-]++)+")
FEWEST_IN_COMMON = 3  # words
_MAX_CALLS = 20  # that one passage names


def length_of(text: str) -> int:
    """In Latin letters. A character of Chinese, Japanese or Korean says as much as three."""
    return len(text) + 2 * len(_WIDE.findall(text))


def stems(text: str) -> list[str]:
    return [word[:_STEM].lower() for word in _WORD.findall(text) if len(word) >= _STEM]


def code_names(text: str) -> set[str]:
    """The names that a text writes as code: in backticks, called, or in several parts."""
    names = set()
    for quoted, called, plain in set(_NAME.findall(text)):
        if quoted or called or _COMPOUND.search(plain):
            names.add(quoted or called or plain)
    return names


class Work:
    """Some edits, by the words that they wrote. Where their text is not at hand, by their paths."""

    def __init__(
        self, edits: list[tuple[Tool, Edit]], written_by: Callable[[list[Edit]], str] | None = None
    ) -> None:
        self.calls = {tool.id for tool, _ in edits}
        self._stems: set[str] = set()
        self._calls_by_name: dict[str, dict[str, None]] = defaultdict(dict)
        for tool, edit in edits:
            text = written_by([edit]) if written_by else os.path.splitext(edit.path)[0]
            names = set(re.findall(r"\w+", text))
            self._stems.update(stems(" ".join(names - self._calls_by_name.keys())))
            for name in (*names, os.path.basename(edit.path)):
                self._calls_by_name[name][tool.id] = None

    def calls_named_in(self, text: str) -> list[str]:
        """Those whose file it names, or something in whose lines it writes as code."""
        names = code_names(text) & self._calls_by_name.keys()
        rarest_first = sorted(names, key=lambda name: (len(self._calls_by_name[name]), name))
        calls = {call: None for name in rarest_first for call in self._calls_by_name[name]}
        for file in sorted(set(_FILE.findall(text)) & self._calls_by_name.keys()):
            if calls.keys().isdisjoint(self._calls_by_name[file]):  # else it says which of them
                calls |= self._calls_by_name[file]
        return list(calls)[:_MAX_CALLS]

    def is_about(self, text: str) -> bool:
        return bool(self.calls_named_in(text)) or self.words_in_common(text) >= FEWEST_IN_COMMON

    def words_in_common(self, text: str) -> int:
        return len(self._stems.intersection(stems(text)))

    def has_word_of(self, text: str) -> bool:
        """Also a short one, such as "tax"."""
        words = (word for word in re.findall(r"\w{3,}", text))
        is_a_name = any(
            word in self._calls_by_name or word.lower() in self._calls_by_name for word in words
        )
        return is_a_name or self.words_in_common(text) > 0
