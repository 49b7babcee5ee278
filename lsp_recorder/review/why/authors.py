"""The commit that wrote each line of a file. It looks past reformatting and moves."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache

from lsp_recorder.capture import layout
from lsp_recorder.git.blame import Blamed, blame
from lsp_recorder.git.history import one_commit
from lsp_recorder.git.repo import GitError
from lsp_recorder.languages.module import Module
from lsp_recorder.languages.registry import language_of
from lsp_recorder.model.base import RecorderError
from lsp_recorder.model.ranges import Ranges, from_lines, spelled
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.review.why.moves import Moves
from lsp_recorder.text.diff import Lines, split_lines

_MAX_REFORMATS = 10  # and moves, of one line
_NEAR_LINES, _LONGEST_LINE = 8, 400


@dataclass
class Written:
    at: Blamed
    reformatted_by: list[str]  # the latest first
    moves: list[Blamed] = field(default_factory=list)  # where each put the line, the latest first

    @property
    def moved_by(self) -> list[str]:
        return [move.commit or "" for move in self.moves]


def authors_of(
    workspace: Workspace, path: str, lines: Ranges, revision: str | None
) -> dict[int, Written]:
    written = {
        line: Written(at, []) for line, at in _blamed(workspace, path, lines, revision).items()
    }
    reformats, moves = _Reformats(workspace), Moves(workspace)
    waiting = list(written.values())
    for _ in range(_MAX_REFORMATS):
        waiting = _go_back(workspace, reformats, moves, waiting)
    return written


def code_at(workspace: Workspace, at: Blamed) -> tuple[str, str]:
    return code_in(text_at(workspace, at), at)


def text_at(workspace: Workspace, at: Blamed) -> Lines:
    texts = workspace.texts
    return texts.lines(texts.blob_at(at.commit or "", at.path)) or []


def code_in(lines: Lines, at: Blamed) -> tuple[str, str]:
    """The line with its neighbours, and the code round those with the file's name."""

    def within(distance: int) -> str:
        around = lines[max(at.line - 1 - distance, 0) : at.line + distance]
        return b"\n".join(line[:_LONGEST_LINE] for line in around).decode(errors="replace")

    return within(1), f"{at.path}\n{within(_NEAR_LINES)}"


def _blamed(
    workspace: Workspace, path: str, lines: Ranges, revision: str | None
) -> dict[int, Blamed]:
    repo, file = workspace.repo, workspace.repo.root / path
    commit = one_commit(repo, revision) if revision else None
    try:
        return blame(repo, path, lines, commit)
    except GitError as error:
        if (holder := layout.find_worktree(str(file))) and holder.root != str(repo.root):
            raise RecorderError(
                f"{path} is in another repository. Run `why` in {holder.root}."
            ) from None
        if revision or not file.is_file() or repo.is_tracked(file):
            place = f"{path}:{spelled(lines)}" if lines else path
            raise RecorderError(f"Cannot trace {place}: {error}.") from None

    length = len(split_lines(file.read_bytes()))
    first, last = lines[0] if lines else (1, length)
    numbers = range(first, max(min(last, length), first) + 1)
    return {line: Blamed(None, path, line, None) for line in numbers}


def _go_back(
    workspace: Workspace, reformats: "_Reformats", moves: Moves, lines: list[Written]
) -> list[Written]:
    """Takes each line that was only reformatted or moved one commit back. Gives those lines."""
    by_parent: dict[tuple[str, str], list[tuple[Written, int]]] = defaultdict(list)
    for each in lines:
        if each.at.parent and (earlier := reformats.line_before(each.at)):
            each.reformatted_by.append(each.at.commit or "")
            by_parent[each.at.parent].append((each, earlier))
        elif source := moves.source_of(each.at):
            each.moves.append(each.at)
            by_parent[source.commit, source.path].append((each, source.line))

    moved = []
    for (commit, path), entries in by_parent.items():
        blamed = blame(workspace.repo, path, from_lines(line for _, line in entries), commit)
        for each, line in entries:
            each.at = blamed[line]
            moved.append(each)
    return moved


class _Reformats:
    def __init__(self, workspace: Workspace) -> None:
        self._texts = workspace.texts
        self._sources = cache(self._read_sources)
        self._module = cache(self._parse)

    def line_before(self, at: Blamed) -> int | None:
        """The parent's line that this is another layout of.

        Layout can be meaning, as indentation is in Python. So the syntax must be the same too.
        """
        if not at.commit or not at.parent:
            return None
        old, new = self._texts.blob_at(*at.parent), self._texts.blob_at(at.commit, at.path)
        line = self._sources(old, new).get(at.line)
        if line and self._shape(at.path, old, line) == self._shape(at.path, new, at.line):
            return line
        return None

    def _read_sources(self, old: str | None, new: str | None) -> dict[int, int]:
        diff = self._texts.diff(old, new)
        if diff is None:
            return {}
        sources = {now + 1: was + 1 for was, now in diff.kept.items()}  # as when line ends change
        for was, indexes in reversed(diff.reformatted.items()):
            sources |= {index + 1: was + 1 for index in indexes}
        return sources

    def _parse(self, path: str, blob: str | None) -> Module | None:
        return language_of(path).parse(path, b"\n".join(self._texts.lines(blob) or []))

    def _shape(self, path: str, blob: str | None, line: int) -> list[object]:
        module = self._module(path, blob)
        return module.shape_around(line) if module else []
