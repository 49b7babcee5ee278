"""Short tables for the terminal."""

import io
import shutil
import sys
from collections.abc import Sequence

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from lsp_recorder.model.phrases import clipped
from lsp_recorder.render.outline import Code, one_line
from lsp_recorder.render.text import wrapped

_UNLIMITED = 10_000
_LAST_AT_LEAST = 20


def as_table(
    headings: Sequence[str], rows: Sequence[Sequence[object]], lead: Sequence[int] = (0, -1)
) -> str:
    """The last column gives way on a narrow terminal. Cells are never read as markup.

    `lead` are the columns that say what a row is about.
    """
    headings, rows, lead = _without_empty_columns(headings, rows, lead)
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else _UNLIMITED
    columns = [Column(heading, no_wrap=True) for heading in headings]
    cells = [[Text(one_line("-" if cell is None else str(cell))) for cell in row] for row in rows]
    widths = [
        max(len(name), *(row[n].cell_len for row in cells)) for n, name in enumerate(headings)
    ]
    room = width - sum(each + 2 for each in widths[:-1])
    if room < min(widths[-1], _LAST_AT_LEAST):
        return _stacked(headings, rows, width, lead)
    for index, column in enumerate(columns):
        if all(isinstance(row[index], int | None) for row in rows) and column is not columns[-1]:
            column.justify = "right"
    columns[-1].max_width = room
    table = Table(*columns, box=None, pad_edge=False)
    for row in cells:
        if len(row[-1]) > room:
            row[-1] = Text(clipped(row[-1].plain, room))
        table.add_row(*row)
    output = io.StringIO()
    Console(file=output, width=_UNLIMITED, color_system=None).print(table)
    return "".join(line.rstrip() + "\n" for line in output.getvalue().split("\n")[:-1])


def _without_empty_columns(
    headings: Sequence[str], rows: Sequence[Sequence[object]], lead: Sequence[int]
) -> tuple[list[str], list[list[object]], list[int]]:
    leading = [number % len(headings) for number in lead]
    filled = {number for row in rows for number, cell in enumerate(row) if cell is not None}
    kept = sorted({*filled, *leading})
    cells = [[row[number] for number in kept] for row in rows]
    return [headings[number] for number in kept], cells, list(map(kept.index, leading))


def _stacked(
    headings: Sequence[str], rows: Sequence[Sequence[object]], width: int, lead: Sequence[int]
) -> str:
    """Where the columns do not fit, each row is a short paragraph, and loses nothing."""
    lines = []
    for row in rows:
        rest = [n for n, cell in enumerate(row) if cell is not None and n not in lead]
        facts = [f"{headings[n]}: {row[n]}" for n in rest]
        pieces = [Code(fact) if len(fact) + 4 <= width else fact for fact in facts]
        lines += [
            wrapped([f"{row[n]}  " for n in lead if row[n] is not None], width, hanging=4),
            wrapped([part for piece in pieces for part in (piece, "  ")], width, 4, 0),
        ]
    return "".join(f"{line}\n" for line in lines)
