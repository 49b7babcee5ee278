"""An outline for the terminal."""

import textwrap

import click

from lsp_recorder.render.outline import Code, Outline, Prose, Row, one_line

_COLOURS = {"good": "green", "bad": "red", "warn": "yellow"}
_KEPT_PROSE = 60
_NARROWEST = 30
_GLUE = "\0"  # stands for a space at which a line must not break; `one_line` leaves none


def as_text(outline: Outline, width: int | None = None, brief: bool = False) -> str:
    """`brief` cuts a row's closing prose to fit. A path stays whole, so that it can be clicked."""
    lines = [click.style(wrapped([outline.title], width), bold=True)]
    lines += [wrapped([text], width) for text in outline.byline]
    for section in outline.sections:
        if section.rows:
            lines += ["", click.style(wrapped([section.title], width), bold=True)]
            lines += [_row(row, width, brief) for row in section.rows]
    return "\n".join(lines) + "\n"


def wrapped(
    parts: list[str], width: int | None, indent: int = 0, hanging: int = 2, most: int | None = None
) -> str:
    """Past the `most` lines, the text is cut."""
    glued = (one_line(p).replace(" ", _GLUE) if _is_path(p) else one_line(p) for p in parts)
    line = " " * indent + "".join(glued).rstrip()
    if width and len(line) > width:
        line = textwrap.fill(
            line,
            max(width, _NARROWEST),
            subsequent_indent=" " * (indent + hanging),
            break_long_words=False,
            break_on_hyphens=False,
            max_lines=most,
            placeholder=" …",
        )
    return line.replace(_GLUE, " ")


def _is_path(part: str) -> bool:
    return isinstance(part, Code) and ", " not in part


def _row(row: Row, width: int | None, brief: bool) -> str:
    *parts, last = row.parts or [""]
    indent = 2 * (row.depth + 1)
    most = None
    if brief and isinstance(last, Prose):
        most = wrapped([*parts, last[:_KEPT_PROSE], " …"], width, indent).count("\n") + 1
    line = wrapped([*parts, last], width, indent, most=most)
    if row.tone == "plain":
        return line
    return click.style(line, fg=_COLOURS.get(row.tone), dim=row.tone == "faint" or None)
