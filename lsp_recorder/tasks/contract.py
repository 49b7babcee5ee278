"""A task's contract, read as people type it."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pathspec import GitIgnoreSpec
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode, SequenceNode

from lsp_recorder.model import formats
from lsp_recorder.model.base import RecorderError
from lsp_recorder.model.finding_kinds import parse_kinds
from lsp_recorder.model.task_files import FOLDER, task_owning

MAX_CONTRACT_BYTES = 100_000
UI_EVIDENCE = ("preview_url", "route", "reproduce", "artifact")
_KEYS = (
    *("id", "goal", "base_commit", "branch", "scope", "setup"),
    *("acceptance", "stop_when", "evidence", "fail_on"),
)


@dataclass
class TaskContract:
    id: str
    base_commit: str
    branch: str
    allow: list[str] = field(default_factory=list)
    deny: list[str] = field(default_factory=list)
    acceptance: list[tuple[str, str]] = field(default_factory=list)  # name and command
    stop_when: list[str] = field(default_factory=list)
    evidence: list[str] = field(default_factory=list)
    fail_on: list[str] = field(default_factory=list)
    goal: str | None = None
    setup: list[str] = field(default_factory=list)  # commands that prepare a new checkout

    @property
    def folder(self) -> str:
        return f"{FOLDER}/{self.id}"

    def is_own_file(self, path: str) -> bool:
        return task_owning(path) == self.id

    def permits(self, path: str) -> bool:
        """Deny wins. With no allow list, all else is allowed."""
        allow, deny = self._specs
        return self.is_own_file(path) or (
            not deny.match_file(path) and (not self.allow or allow.match_file(path))
        )

    @cached_property
    def _specs(self) -> list[GitIgnoreSpec]:
        return [
            GitIgnoreSpec.from_lines(re.sub(r"^\./", "/", glob) for glob in globs)
            for globs in (self.allow, self.deny)
        ]


def checked_id(task: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,79}", task) or ".." in task or task.endswith((".", ".lock")):
        raise RecorderError(
            f"'{task}' cannot be a task's id. Use letters, digits, '-', '_' and single dots."
        )
    return task


def parse_contract(content: bytes, source: str, task: str) -> TaskContract:
    """Every value is taken as text, so that a commit id such as 0123456 or 12e4567 survives."""
    if len(content) > MAX_CONTRACT_BYTES:
        raise RecorderError(f"{source} is over the limit of {MAX_CONTRACT_BYTES // 1000} kB.")
    try:
        root = YAML().compose(content)
    except (YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or "it is not YAML in UTF-8"
        line = f", line {mark.line + 1}" if mark else ""
        raise RecorderError(
            f"{source}{line}: {problem}. Put globs and commands in quotes, and indent with spaces."
        ) from None
    return _Reader(source).contract(root, task)


class _Reader:
    def __init__(self, source: str) -> None:
        self._source = source

    def contract(self, root: Any, task: str) -> TaskContract:
        self._check_format(root)
        top = self._table(root, "the contract", (*_KEYS, "format"))
        scope = self._table(top.get("scope"), "scope", ("allow", "deny"))
        for key in ("id", "base_commit", "branch", "acceptance"):
            if not self._items(top.get(key)):
                raise self._wrong(top.get(key, root), key, "is missing or empty")

        name, base, branch = (self._text(top[key], key) for key in ("id", "base_commit", "branch"))
        if name != task:
            raise self._wrong(top["id"], "id", f"is '{name}', but its folder is '{task}'")
        if re.search(r"^[-/.]|[\s~^:?*\[\\]|\.\.|@\{|//|[/.]$", branch):
            raise self._wrong(top["branch"], "branch", "is no name that git allows")

        return TaskContract(
            name,
            base,
            branch,
            allow=self._globs(scope, "allow"),
            deny=self._globs(scope, "deny"),
            stop_when=self._texts(top, "stop_when"),
            evidence=self._evidence(top),
            fail_on=self._kinds(top),
            goal="\n".join(self._texts(top, "goal")) or None,
            setup=self._texts(top, "setup"),
            acceptance=[self._command(item) for item in self._items(top["acceptance"])],
        )

    def _check_format(self, root: Any) -> None:
        if not isinstance(root, MappingNode):
            return
        for key, value in root.value:
            if key.value == "format" and re.fullmatch(r"\d{1,9}", str(value.value)):
                formats.TASK_FILES.refuse_newer(int(value.value), self._source)

    def _texts(self, table: dict[str, Any], key: str) -> list[str]:
        return [self._text(item, key) for item in self._items(table.get(key))]

    def _globs(self, scope: dict[str, Any], key: str) -> list[str]:
        globs = self._texts(scope, key)
        try:
            GitIgnoreSpec.from_lines(globs)
        except ValueError as error:
            raise self._wrong(scope[key], f"scope.{key}", f"has a bad glob: {error}") from None
        return globs

    def _evidence(self, top: dict[str, Any]) -> list[str]:
        wanted: list[str] = []
        for word in self._texts(top, "evidence"):
            wanted += UI_EVIDENCE if word == "ui" else [word]
        return wanted

    def _kinds(self, top: dict[str, Any]) -> list[str]:
        words = self._texts(top, "fail_on")
        try:
            return sorted(parse_kinds(",".join(words)))
        except RecorderError as error:
            problem = f"is wrong: {str(error).rstrip('.')}"
            raise self._wrong(top["fail_on"], "fail_on", problem) from None

    def _command(self, node: Any) -> tuple[str, str]:
        if not isinstance(node, MappingNode):
            return self._text(node, "acceptance"), self._text(node, "acceptance")
        entry = self._table(node, "acceptance (quote a command that has ': ')", ("name", "run"))
        command = self._text(entry.get("run", node), "acceptance.run")
        return self._text(entry["name"], "acceptance.name") if "name" in entry else command, command

    def _table(self, node: Any, name: str, keys: tuple[str, ...]) -> dict[str, Any]:
        if not self._items(node):
            return {}
        if not isinstance(node, MappingNode):
            raise self._wrong(node, name, f"must have the keys {', '.join(keys)}")
        table: dict[str, Any] = {}
        for key, value in node.value:
            word = self._text(key, name)
            if word not in keys or word in table:
                problem = (
                    "is given twice"
                    if word in table
                    else f"is no key of {name}; the keys are {', '.join(keys)}"
                )
                raise self._wrong(key, word, problem)
            table[word] = value
        return table

    def _items(self, node: Any) -> list[Any]:
        """One value stands for a list of one."""
        items = node.value if isinstance(node, SequenceNode) else [node]
        return [item for item in items if item is not None and not str(item.tag).endswith(":null")]

    def _text(self, node: Any, key: str) -> str:
        if not isinstance(node, ScalarNode) or not node.value.strip():
            raise self._wrong(node, key, "must be text")
        return str(node.value).strip()

    def _wrong(self, node: Any, key: str, problem: str) -> RecorderError:
        return RecorderError(
            f"{self._source}, line {node.start_mark.line + 1 if node else 1}: {key} {problem}."
        )
