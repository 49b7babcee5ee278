"""Sets of line numbers, as sorted inclusive ranges."""

from collections.abc import Iterable, Iterator

Ranges = list[tuple[int, int]]


def joined(ranges: Iterable[tuple[int, int]]) -> Ranges:
    result: Ranges = []
    for first, last in sorted(ranges):
        if result and first <= result[-1][1] + 1:
            result[-1] = (result[-1][0], max(last, result[-1][1]))
        elif first <= last:
            result.append((first, last))
    return result


def from_lines(lines: Iterable[int]) -> Ranges:
    return joined((line, line) for line in lines)


def each_line(ranges: Ranges, limit: int) -> Iterator[int]:
    """The lines up to `limit`. A range from a note can claim any length."""
    for first, last in joined(ranges):
        yield from range(max(first, 1), min(last, limit) + 1)


def holds(ranges: Ranges, line: int) -> bool:
    return any(first <= line <= last for first, last in ranges)


def spelled(ranges: Ranges) -> str:
    return ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in ranges)
