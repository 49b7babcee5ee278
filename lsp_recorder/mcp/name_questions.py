"""Answers `find_definition` and `find_uses`, with the server of each language that has the name."""

import asyncio
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath

from lsp_recorder.code.by_name import definitions_named, meant_by, users_of
from lsp_recorder.code.catalogue import Catalogue
from lsp_recorder.code.live import LiveServers
from lsp_recorder.code.outline import Declared
from lsp_recorder.languages.registry import language_of
from lsp_recorder.mcp.answer import Answer, Line
from lsp_recorder.mcp.near_names import near_names
from lsp_recorder.mcp.scope import Scope
from lsp_recorder.model.base import RecorderError
from lsp_recorder.model.mcp_tools import parts_of
from lsp_recorder.model.phrases import counted, first_few
from lsp_recorder.servers import table
from lsp_recorder.servers.launch import RefusedError, ServerError
from lsp_recorder.servers.table import Choice


@dataclass
class _Match:
    declared: Declared
    line: Line
    choice: Choice

    @property
    def name(self) -> str:
        owner = self.declared.owner
        return f"{owner}.{self.declared.name}" if owner else self.declared.name


class NameQuestion:
    def __init__(self, servers: LiveServers, query: str, scope: Scope, answer: Answer) -> None:
        self._servers, self._query, self._scope, self._answer = servers, query, scope, answer
        self._name = parts_of(query)[-1]
        self._with_the_name: dict[str, list[str]] = defaultdict(list)  # files, by their server
        self._namesakes: list[_Match] = []

    async def find_definition(self) -> None:
        if match := await self._only_match():
            first, last = match.declared.extents[0][0], match.declared.extents[-1][1]
            match.line.remark = f"lines {first}-{last}" if last > first else ""
            self._answer.heading = f"{match.name} is defined at"
            self._answer.definition = match.line

    async def find_uses(self) -> None:
        if match := await self._only_match():
            await self._servers.ask(match.choice, partial(self._add_users, match))
            others = self._with_the_name.keys() - {match.choice.server.name}
            if paths := [path for name in sorted(others) for path in self._with_the_name[name]]:
                self._answer.heading = (
                    f"Files in other languages also have the word: {first_few(paths, 3)}. "
                    f"{self._answer.heading}"
                )

    async def _only_match(self) -> _Match | None:
        """With none or several, it gives the answer itself."""
        if not self._name:
            raise RecorderError("Give a name, such as total or Cart.total.")
        await asyncio.gather(*map(self._search, self._choose_servers()))

        in_scope = [each.declared for each in self._namesakes if self._is_in_scope(each.declared)]
        meant = meant_by(self._query, in_scope)
        matches = [each for each in self._namesakes if each.declared in meant]
        if len(matches) == 1:
            return matches[0]

        self._answer.op = "symbol"
        if matches:
            example = f"{matches[0].line.at.path}:{matches[0].line.at.line}"
            how = f"To choose one, ask with its place, as in path={example}"
            self._list(matches, f"{self._query} has {len(matches)} definitions. {how}")
        elif self._namesakes:
            where = f" in {self._scope.given}" if self._scope.path else ""
            self._list(self._namesakes, f"There is no {self._query}{where}. These have its name:")
        else:
            self._answer.heading = await self._nothing_found()
        return None

    def _choose_servers(self) -> list[Choice]:
        disk, wanted = self._servers.disk, self._name.encode(errors="replace")
        as_a_word = re.compile(rb"(?<![\w$])%b(?![\w$])" % re.escape(wanted))
        chosen: dict[str, Choice] = {}
        unserved: dict[str, list[str]] = defaultdict(list)
        for path, text in disk.texts.items():
            if wanted not in text or not as_a_word.search(text):
                continue
            if choice := self._servers.choice_for(path):
                chosen[choice.server.name] = choice
                self._with_the_name[choice.server.name].append(path)
            elif reason := table.why_none(PurePath(path).suffix):
                unserved[reason].append(path)

        for reason, paths in unserved.items():
            self._servers.choose_again()
            self._answer.gaps.append(f"the word is also in {first_few(paths, 3)}, but {reason}")
        if unread := sorted(filter(table.is_code, disk.unread)):
            self._answer.gaps.append(f"too large or unreadable: {first_few(unread, 3)}")
        return list(chosen.values())

    async def _search(self, choice: Choice) -> None:
        async def search(catalogue: Catalogue) -> list[_Match]:
            tree = catalogue.tree
            found = await definitions_named(catalogue, self._name, self._is_pointed_at)
            self._note_refusals(catalogue)
            if found:
                self._answer.server = tree.client.label
            return [_Match(each, Line.of(tree, each.at), choice) for each in found]

        try:
            found = await self._servers.ask(choice, search)
        except ServerError as error:
            self._answer.gaps.append(str(error))
        else:
            self._namesakes = sorted([*self._namesakes, *found], key=lambda each: each.line.at)

    def _is_pointed_at(self, path: str) -> bool:
        return path == self._scope.path or PurePath(path).stem in parts_of(self._query)[:-1]

    def _is_in_scope(self, declared: Declared) -> bool:
        is_at_line = self._scope.line is None or self._scope.line in declared.name_lines
        return is_at_line and self._scope.holds(declared.at.path)

    def _list(self, matches: list[_Match], heading: str) -> None:
        self._answer.heading = heading
        for match in matches:
            match.line.remark = match.name if match.declared.owner else ""
            self._answer.lines.append(match.line)

    async def _nothing_found(self) -> str:
        words = f"Found no definition of {self._query} in this repository."
        if self._with_the_name:
            words += " The word is there, so it may be a local name, an alias or a library's."
        if near := await asyncio.to_thread(near_names, self._name, self._servers.disk.texts):
            words += f" Near names: {', '.join(near)}."
        return words

    async def _add_users(self, match: _Match, catalogue: Catalogue) -> None:
        answer, tree = self._answer, catalogue.tree
        if tree.content(match.line.at.path) != match.line.content:
            raise RecorderError(f"{match.line.at.path} has just changed. Ask again.")
        try:
            users = await users_of(catalogue, match.declared)
        except RefusedError as error:
            raise RecorderError(f"The uses of {match.name} are not known: {error}") from None

        self._note_refusals(catalogue)
        if users.unchecked:
            answer.gaps.append(
                f"{counted(users.unchecked, 'more place')} with the name were not checked"
            )
        if language_of(match.line.at.path).is_called_unnamed(match.declared.name):
            answer.gaps.append("operators and built-in functions call it without its name")
        answer.definition, answer.server = match.line, tree.client.label
        answer.lines = [
            Line.of(tree, at, "" if relation in ("use", "import") else relation)
            for at, relation in sorted(users.places.items())
        ]

        counts = Counter({"use": 0})
        counts.update(users.places.values())
        found = ", ".join(counted(count, relation) for relation, count in counts.items())
        files = counted(len({at.path for at in users.places}), "file")
        answer.heading = f"{match.name} has {found}, in {files}. It is defined at"

    def _note_refusals(self, catalogue: Catalogue) -> None:
        if refused := sorted(catalogue.refused):
            self._answer.gaps.append(f"the server gave no answer about {first_few(refused, 3)}")
