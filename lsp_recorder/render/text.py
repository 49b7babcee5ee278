"""An outline for the terminal."""

import click

from lsp_recorder.render.outline import Code, Outline, Row, one_line

_COLOURS = {"good": "green", "bad": "red", "warn": "yellow"}


def as_text(outline: Outline, width: int | None = None) -> str:
    """With a width, a row's closing prose is cut to fit. A path never is: it must be clicked."""
    lines = [click.style(one_line(outline.title), bold=True), *map(one_line, outline.byline)]
    for section in outline.sections:
        if section.rows:
            lines += ["", click.style(one_line(section.title), bold=True)]
            lines += [_row(row, width) for row in section.rows]
    return "\n".join(lines) + "\n"


def _row(row: Row, width: int | None) -> str:
    parts = [one_line(part) for part in row.parts]
    line = "  " * (row.depth + 1) + "".join(parts)
    if width and len(line) > width and len(parts[-1]) > 60 and not isinstance(row.parts[-1], Code):
        line = line[: max(width, len(line) - len(parts[-1]) + 60) - 1] + "…"
    line = line.rstrip()
    if row.tone == "plain":
        return line
    return click.style(line, fg=_COLOURS.get(row.tone), dim=row.tone == "faint" or None)
