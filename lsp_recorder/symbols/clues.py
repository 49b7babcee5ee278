"""What a session's steps say about which definitions it cared for, in the commit's lines."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from lsp_recorder.git.history import CommitInfo, FileChange
from lsp_recorder.languages.registry import language_of
from lsp_recorder.model.places import Edit, Location
from lsp_recorder.model.ranges import each_line
from lsp_recorder.model.steps import Lookup, Step, Tool
from lsp_recorder.text.blobs import Blobs
from lsp_recorder.text.diff import Diff, Hunk

Line = tuple[str, int]  # a path and a line

_MAX_HITS = 300  # of one name
# What stands for text in a regular expression: classes, escapes such as \b, counts and flags.
_PATTERN_SYNTAX = re.compile(r"\[(?:\[:\w+:\]|[^]])*\]|\\[A-Za-z]|\{\d*,?\d*\}|\(\?[a-z]*[:)]")
_WORD = re.compile(r"(?<![\w$])[^\W\d][\w$]*")
_COMPOUND = re.compile(r"[a-z\d][A-Z]|[A-Z]{2}[a-z]|[^\W_]_|_[^\W_]")


@dataclass
class Sought:
    """A name that the session searched for."""

    calls: list[str] = field(default_factory=list)
    hits: set[Line] = field(default_factory=set)  # of those searches, with the name in them


@dataclass
class ChangedLines:
    """A definition is the session's change only if it holds a line of each kind."""

    in_commit: set[float]  # 4.5 stands for lines that were removed between 4 and 5
    by_session: set[float] | None  # None if that is not known
    added: set[int]
    old_names: dict[int, str] = field(default_factory=dict)  # of renamed definitions, by their line


@dataclass
class Clues:
    changed: dict[str, ChangedLines] = field(default_factory=dict)
    sought: dict[str, Sought] = field(default_factory=lambda: defaultdict(Sought))
    looked_up: list[tuple[Lookup, Location]] = field(default_factory=list)

    def paths(self) -> list[str]:
        """The files that say which servers to ask."""
        hit = (path for sought in self.sought.values() for path, _ in sorted(sought.hits))
        asked = (place.path_in_commit for _, place in self.looked_up)
        return list(dict.fromkeys([*self.changed, *asked, *hit]))


def clues_in(steps: list[Step], files: list[str], commit: CommitInfo, texts: Blobs) -> Clues:
    """`files` are those of the commit that hold the session's work."""
    clues = Clues()
    edits: dict[str, list[Edit]] = defaultdict(list)
    for step in steps:
        match step:
            case Tool(after_commit=False):
                for edit in step.edits:
                    edits[edit.path_in_commit].append(edit)
                _add_search(clues, step, commit.id, texts)
            case Lookup(after_commit=False, by_client=False):
                _add_lookup(clues, step)

    for change in commit.changes:
        if change.path in files and (lines := _changed_lines(change, edits[change.path], texts)):
            clues.changed[change.path] = lines
    return clues


def _changed_lines(change: FileChange, edits: list[Edit], texts: Blobs) -> ChangedLines | None:
    diff = texts.diff(change.before, change.after)
    if diff is None or not change.after:
        return None

    lines = ChangedLines(set(), _written(edits, change.after, texts), set())
    for hunk in diff.hunks:
        lines.in_commit.update(_lines_of(hunk))
        if not hunk.old:
            lines.added.update(index + 1 for index in hunk.new)
    lines.old_names = dict(_old_names(change.path, diff))
    return lines


def _old_names(path: str, diff: Diff) -> Iterator[tuple[int, str]]:
    """A definition is gone, and its line was edited into another's."""
    old, new = (language_of(path).parse(path, b"\n".join(side)) for side in (diff.old, diff.new))
    if old is None or new is None:
        return
    for name, gone in old.definitions.items():
        if name in new.definitions or gone.is_implied or diff.follow(gone.at[0]):
            continue
        if line := diff.follow(gone.at[0], through_edits=True):
            yield line, gone.name


def names_in(pattern: str) -> list[str]:
    """The names that a search pattern asks for.

    `def total\\(|cartSize` asks for `total` and `cartSize`. In a phrase such as `no such cart`,
    only a word that looks like code counts.
    """
    names = []
    whole = re.sub(r"[\w$]*…$", "", pattern)  # a long pattern is cut, perhaps within a name
    for alternative in _PATTERN_SYNTAX.sub(" ", whole).split("|"):
        words = [word.rstrip("$") for word in _WORD.findall(alternative)]
        compound = [word for word in words if _COMPOUND.search(word)]
        is_phrase = len(words) > 2 and not re.search(r"[(.:=]", alternative)
        if compound or is_phrase:
            names += compound
        else:
            names += words[-1:]
    return [name for name in dict.fromkeys(names) if len(name) > 1]


def _add_search(clues: Clues, search: Tool, commit: str, texts: Blobs) -> None:
    if not search.searches or not search.pattern:
        return
    hits = list(_hit_lines(search, commit, texts))
    for name in names_in(search.pattern):
        sought = clues.sought[name]
        sought.calls.append(search.id)
        wanted = name.lower().encode(errors="replace")
        for line, text in hits:
            if wanted in text and len(sought.hits) < _MAX_HITS:
                sought.hits.add(line)


def _hit_lines(search: Tool, commit: str, texts: Blobs) -> Iterator[tuple[Line, bytes]]:
    """Those that the commit has, each with its text in lower case."""
    for span in search.hits:
        if span.commit_lines:
            lines = texts.lines(texts.blob_at(commit, span.path_in_commit)) or []
            for number in each_line(span.commit_lines, len(lines)):
                yield (span.path_in_commit, number), lines[number - 1].lower()


def _add_lookup(clues: Clues, lookup: Lookup) -> None:
    if lookup.op == "documentSymbol":
        return
    places = [place for place in (lookup.at, *lookup.results[:1]) if place and place.commit_line]
    clues.looked_up += [(lookup, place) for place in places]


def _lines_of(hunk: Hunk) -> list[float]:
    return [index + 1 for index in hunk.new] or [hunk.new.start + 0.5]


def _written(edits: list[Edit], committed: str, texts: Blobs) -> set[float] | None:
    """Where these edits' work is in the committed text, also if a formatter has been over it."""
    lines: set[float] = set()
    for edit in edits:
        made = texts.diff(edit.before, edit.blob) if edit.blob else None
        onward = texts.diff(edit.blob, committed)
        if made is None or onward is None:
            return None
        for hunk in made.hunks:
            lines.update(_hunk_became(hunk, onward))
    return lines if edits else None


def _hunk_became(hunk: Hunk, onward: Diff) -> list[float]:
    if hunk.new:
        return [line for index in hunk.new for line in _became(onward, index)]
    # A removal is known by the line above it.
    above = _became(onward, hunk.new.start - 1) if hunk.new.start else [0]
    return [int(line) + 0.5 for line in above]


def _became(diff: Diff, index: int) -> list[float]:
    if now := diff.follow(index + 1):
        return [now]
    return _lines_of(diff.hunk_of(index))
