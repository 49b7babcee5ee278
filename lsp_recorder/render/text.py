"""An outline for the terminal."""

import textwrap

import click

from lsp_recorder.model.phrases import clipped
from lsp_recorder.render.outline import (
    Aside,
    Code,
    Label,
    Outline,
    Prose,
    Row,
    Source,
    one_line,
    unfolded,
)

_COLOURS = {"good": "green", "bad": "red", "warn": "yellow"}
_KEPT_PROSE = 160
_LABEL = 9  # columns
_NARROWEST = 30
_WIDEST_SOURCE = 120
_GLUE = "\0"  # stands for a space at which a line must not break; `one_line` leaves none


def as_text(outline: Outline, width: int | None = None, brief: bool = False) -> str:
    """`brief` leaves folds shut, and cuts a row's closing prose. A path stays whole, to click."""
    lines = []
    if verdict := outline.verdict:
        words = wrapped([verdict.headline], width, hanging=0)
        lines.append(click.style(words, fg=_COLOURS.get(verdict.tone), bold=True))
        lines += [wrapped([fact], width) for fact in verdict.facts]
        lines.append("")
    lines.append(click.style(wrapped([outline.title], width), bold=True))
    lines += [wrapped([text], width) for text in outline.byline]

    for section in outline.sections:
        if section.rows:
            lines += ["", click.style(wrapped([section.title], width), bold=True)]
            rows = section.rows if brief else unfolded(section.rows)
            lines += [_row(row, width, brief) for row in rows]
    return "\n".join(lines) + "\n"


def wrapped(
    parts: list[str], width: int | None, indent: int = 0, hanging: int = 2, most: int | None = None
) -> str:
    """Past the `most` lines, the text is cut."""
    glued = (one_line(p).replace(" ", _GLUE) if _is_one_piece(p) else one_line(p) for p in parts)
    line = " " * indent + "".join(glued).rstrip()
    if width and len(line) > width:
        line = textwrap.fill(
            line,
            max(width, _NARROWEST),
            subsequent_indent=" " * (indent + hanging),
            break_long_words=False,
            break_on_hyphens=False,
            max_lines=most,
            placeholder=" … (see --all)",
        )
    return line.replace(_GLUE, " ")


def _is_one_piece(part: str) -> bool:
    return isinstance(part, Source) or (isinstance(part, Code) and ", " not in part)


def _row(row: Row, width: int | None, brief: bool) -> str:
    indent = 2 * (row.depth + 1)
    parts = [_fitted(part, width, indent) for part in row.parts] or [""]
    if row.folded:
        parts.append(" (see --all)")

    last, most = parts[-1], None
    if brief and isinstance(last, Prose):
        most = wrapped([*parts[:-1], last[:_KEPT_PROSE], " …"], width, indent).count("\n") + 1
    hanging = _LABEL if isinstance(row.parts[:1] and row.parts[0], Label) else 2
    line = wrapped(parts, width, indent, hanging, most)

    aside = ""
    if isinstance(last, Aside):
        line, bracket, aside = line.rpartition("[")
        aside = click.style(bracket + aside, dim=True)
    if row.tone != "plain":
        line = click.style(line, fg=_COLOURS.get(row.tone), dim=row.tone == "faint" or None)
    return line + aside


def _fitted(part: str, width: int | None, indent: int) -> str:
    if isinstance(part, Label):
        return part.ljust(_LABEL)
    if isinstance(part, Aside):
        return Aside(f"  [{part}]")
    if isinstance(part, Source):
        room = max(width - indent - 2, _NARROWEST) if width else _WIDEST_SOURCE
        return Source(clipped(part, room))
    return part
