"""Rust. Its definitions come from the server alone."""

import re

# A `use` declaration holds only names, braces and stars, so a pattern can find its end.
_USE = re.compile(rb"^[ \t]*(?:pub(?:\([\w :]+\))? +)?use\s[\w\s:,{}*]{1,5000};", re.M)


def import_lines(content: bytes) -> set[int]:
    lines: set[int] = set()
    line, position = 1, 0
    for found in _USE.finditer(content):
        line += content.count(b"\n", position, found.start())
        position = found.start()
        lines.update(range(line, line + found[0].count(b"\n") + 1))
    return lines
