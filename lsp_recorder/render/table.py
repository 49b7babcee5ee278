"""Short tables for the terminal."""

import io
import shutil
import sys
from collections.abc import Sequence

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from lsp_recorder.render.outline import one_line


def as_table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """The last column gives way on a narrow terminal. Cells are never read as markup."""
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 10_000
    columns = [Column(heading, no_wrap=True) for heading in headings]
    cells = [[Text(one_line("-" if cell is None else str(cell))) for cell in row] for row in rows]
    for index, column in enumerate(columns):
        column.min_width = max(len(headings[index]), *(row[index].cell_len for row in cells))
        if all(isinstance(row[index], int | None) for row in rows):
            column.justify = "right"
    columns[-1].max_width = max(width - sum((c.min_width or 0) + 2 for c in columns[:-1]), 10)
    columns[-1].min_width = None
    table = Table(*columns, box=None, pad_edge=False)
    for row in cells:
        table.add_row(*row)
    output = io.StringIO()
    Console(file=output, width=10_000, color_system=None).print(table)
    return "".join(line.rstrip() + "\n" for line in output.getvalue().split("\n")[:-1])
