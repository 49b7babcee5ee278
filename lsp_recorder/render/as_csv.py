"""Rows for a spreadsheet, in which recorded text cannot become a formula."""

import csv
import io
import json
import re
from collections.abc import Iterable

from lsp_recorder.model.base import Json
from lsp_recorder.render.outline import one_line

# Also after a semicolon: in many languages a spreadsheet takes that for the separator.
_FORMULA = re.compile(r"""(?:^|(?<=;))(?=[\s"]{0,20}[=+\-@＝＋－＠])|^(?=\s)""")


def as_csv(keys: Iterable[str], rows: Iterable[Json]) -> str:
    output = io.StringIO()
    writer = csv.DictWriter(output, list(keys))
    writer.writeheader()
    writer.writerows({key: _cell(value) for key, value in row.items()} for row in rows)
    return output.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        value = " | ".join(value)
    elif isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False) if value else ""
    return _FORMULA.sub("'", one_line(value)) if isinstance(value, str) else value
