"""One commit's source files, and the questions that a language server answers about them."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache

from lsp_recorder.languages.module import Module
from lsp_recorder.languages.registry import language_of
from lsp_recorder.languages.shapes import Occurrence, Point


@dataclass(frozen=True, order=True)
class Spot:
    path: str
    line: int
    column: int

    @property
    def point(self) -> Point:
        return self.line, self.column


@dataclass(frozen=True)
class Error:
    at: Spot
    message: str
    code: str | None


class Sources(ABC):
    files: list[str]  # those in the server's language
    all_files: Collection[str]

    def __init__(self) -> None:
        self._module = cache(_parsed)
        self._lines = cache(_as_lines)

    @abstractmethod
    def content(self, path: str) -> bytes: ...

    @abstractmethod
    async def references(self, at: Spot) -> list[Spot]: ...

    @abstractmethod
    async def definitions(self, at: Spot) -> list[Spot]: ...

    @abstractmethod
    async def implementations(self, at: Spot) -> list[Spot]: ...

    def module(self, path: str) -> Module | None:
        return self._module(path, self.content(path))

    def lines(self, path: str) -> list[str]:
        return self._lines(self.content(path))

    def line(self, path: str, number: int) -> str:
        lines = self.lines(path)
        return lines[number - 1] if 0 < number <= len(lines) else ""

    def word_at(self, at: Spot) -> str:
        found = re.match(r"#?[\w$]*", self.line(at.path, at.line)[at.column - 1 :])
        return found[0] if found else ""

    def words(self, path: str, line: int, word: str) -> list[Spot]:
        """Where a word stands on a line, other than as part of a longer one."""
        found = re.finditer(rf"(?<![\w$]){re.escape(word)}(?![\w$])", self.line(path, line))
        return [Spot(path, line, each.start() + 1) for each in found]

    def spots_in(self, path: str, word: str) -> list[Spot]:
        spots = []
        for number, line in enumerate(self.lines(path), 1):
            if word in line:
                spots += self.words(path, number, word)
        return spots

    def files_with(self, text: str) -> list[str]:
        wanted = text.encode(errors="replace")
        return [path for path in self.files if wanted in self.content(path)]

    def spots_of(self, word: str) -> list[Spot]:
        """Where a word stands in any source file."""
        return [spot for path in self.files_with(word) for spot in self.spots_in(path, word)]

    def occurrence(self, at: Spot) -> Occurrence:
        module = self.module(at.path)
        return module.occurrence(at.point) if module else Occurrence("value", (at.line, at.line))


def _parsed(path: str, content: bytes) -> Module | None:
    return language_of(path).parse(path, content)


def _as_lines(content: bytes) -> list[str]:
    return content.decode("utf-8-sig", errors="replace").split("\n")
