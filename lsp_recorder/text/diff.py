"""Compares two texts line by line, in near-linear time."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate, compress, count
from operator import ne
from typing import NamedTuple

Lines = Sequence[bytes]
LinesOf = Callable[[str], Lines | None]  # None for a file that is not there, or not text
_SMALL = 40_000  # pairs of lines that may be compared one with another
_MAX_DEPTH = 8
_ALIKE = 0.6
_LAYOUT = b" \t\r'\",;()\\"  # what formatters add, drop or exchange


class Hunk(NamedTuple):
    old: range  # of indexes, from 0
    new: range


def split_lines(content: bytes) -> list[bytes]:
    """Git's lines, without what a checkout or an editor adds to them."""
    text = content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
    return text.removesuffix(b"\n").split(b"\n") if text else []


class Diff:
    def __init__(self, old: Lines, new: Lines) -> None:
        self.old, self.new = old, new
        self.kept = dict(_matches(old, new, range(len(old)), range(len(new)), _MAX_DEPTH))

    @cached_property
    def hunks(self) -> list[Hunk]:
        hunks = []
        a = b = 0
        for i, j in [*sorted(self.kept.items()), (len(self.old), len(self.new))]:
            if i > a or j > b:
                hunks.append(Hunk(range(a, i), range(b, j)))
            a, b = i + 1, j + 1
        return hunks

    @cached_property
    def added(self) -> set[int]:
        return {index for hunk in self.hunks for index in hunk.new}

    @cached_property
    def removed(self) -> set[int]:
        return {index for hunk in self.hunks for index in hunk.old}

    def changed_lines(self) -> list[bytes]:
        return [*(self.old[n] for n in self.removed), *(self.new[n] for n in self.added)]

    @cached_property
    def reformatted(self) -> dict[int, range]:
        """The lines that an old one became, in the hunks that change only layout and quotes."""
        became: dict[int, range] = {}
        for hunk in self.hunks:
            if hunk.old and hunk.new:
                became |= _reflowed(self.old, self.new, hunk)
        return became

    @property
    def is_only_formatting(self) -> bool:
        return not self.hunks or _substance(b"".join(self.old)) == _substance(b"".join(self.new))

    def follow(self, line: int, through_edits: bool = False) -> int | None:
        """Where an old line is now, both counted from 1. None if it changed, or else is gone."""
        index = self.kept.get(line - 1)
        if index is None and through_edits and 0 < line <= len(self.old):
            index = self.edited(line - 1)
        return None if index is None else index + 1

    def follow_all(self, lines: Iterable[int]) -> list[int]:
        """Where those of these lines are now that did not change."""
        return [now for now in map(self.follow, lines) if now]

    def hunk_of(self, old_index: int) -> Hunk:
        """The hunk that took out this line."""
        return self.hunks[bisect_left(self.hunks, old_index + 1, key=lambda hunk: hunk.old.stop)]

    def edited(self, old_index: int) -> int | None:
        """The line that a removed one became, if each is the other's closest likeness."""
        hunk = self.hunk_of(old_index)
        near = hunk.new.start + old_index - hunk.old.start
        best = _likest(self.old[old_index], self.new, hunk.new, near)
        if best is None or _likest(self.new[best], self.old, hunk.old, old_index) != old_index:
            return None
        return best


def _substance(text: bytes) -> bytes:
    return text.translate(None, _LAYOUT)


def _reflowed(old: Lines, new: Lines, hunk: Hunk) -> dict[int, range]:
    before = [_substance(old[index]) for index in hunk.old]
    after = [_substance(new[index]) for index in hunk.new]
    if b"".join(before) != b"".join(after):
        return {}

    ends = list(accumulate(map(len, after)))
    became, start = {}, 0
    for index, line in zip(hunk.old, before, strict=True):
        if line:
            first, end = bisect_right(ends, start), start + len(line)
            # A line of brackets alone goes with the one before it.
            stop = max(bisect_right(ends, end), bisect_left(ends, end) + 1)
            became[index] = hunk.new[first:stop]
            start = end
    return became


def _likest(line: bytes, lines: Lines, among: range, near: int) -> int | None:
    def likeness(index: int) -> float:
        ours, theirs = line.strip()[:200], lines[index].strip()[:200]
        matcher = SequenceMatcher(None, ours, theirs, autojunk=False)
        if not ours or matcher.quick_ratio() < _ALIKE / 2:
            return 0
        # A line that only gained or lost text is the same line, however much.
        common = sum(block.size for block in matcher.get_matching_blocks())
        whole = common == min(len(ours), len(theirs)) >= 8
        return max(matcher.ratio(), _ALIKE * whole)

    near = min(near, among.stop)
    close = range(max(among.start, near - 20), min(among.stop, near + 20))
    score, _, index = max(((likeness(i), -abs(i - near), i) for i in close), default=(0, 0, 0))
    return index if score >= _ALIKE else None


def _matches(old: Lines, new: Lines, a: range, b: range, depth: int) -> Iterator[tuple[int, int]]:
    """Patience diff: the common ends, then lines that are unique on both sides, then the rest."""
    shorter = min(len(a), len(b))
    ours, theirs = old[a.start : a.stop], new[b.start : b.stop]
    head = next(compress(count(), map(ne, ours, theirs)), shorter)
    tail = next(compress(count(), map(ne, reversed(ours), reversed(theirs))), shorter)
    tail = min(tail, shorter - head)
    yield from zip(a[:head], b[:head], strict=True)
    yield from zip(a[len(a) - tail :], b[len(b) - tail :], strict=True)
    a, b = a[head : len(a) - tail], b[head : len(b) - tail]
    if not a or not b:
        return
    if anchors := _anchors(old, new, a, b) if depth else []:
        yield from anchors
        i, j = a.start, b.start
        for next_i, next_j in [*anchors, (a.stop, b.stop)]:
            if next_i > i and next_j > j:
                yield from _matches(old, new, range(i, next_i), range(j, next_j), depth - 1)
            i, j = next_i + 1, next_j + 1
    elif len(a) * len(b) <= _SMALL:
        matcher = SequenceMatcher(None, old[a.start : a.stop], new[b.start : b.stop], False)
        for i, j, size in matcher.get_matching_blocks():
            yield from zip(a[i : i + size], b[j : j + size], strict=True)


def _anchors(old: Lines, new: Lines, a: range, b: range) -> list[tuple[int, int]]:
    """The longest chain of lines that stand once on each side, in the same order."""
    in_old, in_new = Counter(old[i] for i in a), Counter(new[j] for j in b)
    where = {new[j]: j for j in b if in_new[new[j]] == 1 == in_old[new[j]] and new[j].strip()}
    ends: list[int] = []
    earlier: dict[int, tuple[int, int | None]] = {}
    for i in a:
        if (j := where.get(old[i])) is not None:
            length = bisect_left(ends, j)
            ends[length : length + 1] = [j]
            earlier[j] = (i, ends[length - 1] if length else None)
    chain = []
    last = ends[-1] if ends else None
    while last is not None:
        i, previous = earlier[last]
        chain.append((i, last))
        last = previous
    return chain[::-1]
