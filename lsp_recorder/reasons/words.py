"""The words by which talk and code can be compared."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cached_property
from itertools import pairwise

from lsp_recorder.model.places import Edit
from lsp_recorder.model.steps import Tool

_STEM = 4  # letters; shorter words are left out
_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*")
_NAME = re.compile(r"`[\w.:]*?(\w+)(?:\(\))?`|(?<!\w)(\w+)\(|(?<!\w)(\w+)")
_COMPOUND = re.compile(r"[a-z\d][A-Z]|[^\W_]_[^\W_]")
_FILE = re.compile(r"(?<![\w.-])[\w-]++(?:\.[\w-]++)+")
_FEWEST_PHRASES, _SHARE_OF_PHRASES = 3, 0.1
_MAX_CALLS = 20  # that one passage names


def stems(text: str) -> list[str]:
    return [word[:_STEM].lower() for word in _WORD.findall(text) if len(word) >= _STEM]


def code_names(text: str) -> set[str]:
    """The names that a text writes as code: in backticks, called, or in several parts."""
    names = set()
    for quoted, called, plain in _NAME.findall(text):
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
        self._texts: list[tuple[str, str]] = []
        self._calls_by_name: dict[str, dict[str, None]] = defaultdict(dict)
        for tool, edit in edits:
            text = written_by([edit]) if written_by else os.path.splitext(edit.path)[0]
            self._texts.append((tool.id, text))
            names = set(re.findall(r"\w+", text))
            self._stems.update(stems(" ".join(names - self._calls_by_name.keys())))
            for name in (*names, os.path.basename(edit.path)):
                self._calls_by_name[name][tool.id] = None

    def calls_named_in(self, text: str) -> list[str]:
        """Those whose file it names, or something in whose lines it writes as code."""
        names = (code_names(text) | set(_FILE.findall(text))) & self._calls_by_name.keys()
        rarest_first = sorted(names, key=lambda name: (len(self._calls_by_name[name]), name))
        calls = (call for name in rarest_first for call in self._calls_by_name[name])
        return list(dict.fromkeys(calls))[:_MAX_CALLS]

    def calls_that_carry_out(self, text: str) -> list[str]:
        """Those whose lines have several of its phrases, and a fair share of them."""
        phrases = set(pairwise(stems(text)))
        common = Counter(
            call for phrase in phrases for call in self._calls_by_phrase.get(phrase, ())
        )
        named = self.calls_named_in(text) if common else []
        enough = max(_FEWEST_PHRASES, _SHARE_OF_PHRASES * len(phrases))
        return sorted(call for call, count in common.items() if count + (call in named) >= enough)[
            :_MAX_CALLS
        ]

    @cached_property
    def _calls_by_phrase(self) -> dict[tuple[str, str], set[str]]:
        calls = defaultdict(set)
        for call, text in self._texts:
            for phrase in pairwise(stems(text)):
                calls[phrase].add(call)
        return calls

    def words_in_common(self, text: str) -> int:
        return len(self._stems.intersection(stems(text)))

    def has_word_of(self, text: str) -> bool:
        """Also a short one, such as "tax"."""
        words = (word for word in re.findall(r"\w{3,}", text))
        is_a_name = any(
            word in self._calls_by_name or word.lower() in self._calls_by_name for word in words
        )
        return is_a_name or self.words_in_common(text) > 0
