"""An answer about code, and the page of it that the model gets.

total has 1 use and 1 import, in 1 file. It is defined at
shop/pricing.py:1  def total(prices):

shop/cart.py:1  from shop.pricing import total
shop/cart.py:5  return total(prices)
"""

import math
from dataclasses import dataclass, field

from lsp_recorder.code.sources import Sources, Spot
from lsp_recorder.model.base import RecorderError
from lsp_recorder.model.phrases import clipped
from lsp_recorder.render.outline import one_line

PAGE = 40  # with the limit on a line, a page stays under what any agent cuts from a result
_LONGEST_LINE, _LONGEST_REMARK = 140, 200


@dataclass
class Line:
    at: Spot
    content: bytes  # of its file, as the server had it
    text: str
    remark: str = ""
    is_shown: bool = False

    @classmethod
    def of(cls, sources: Sources, at: Spot, remark: str = "") -> "Line":
        return cls(at, sources.content(at.path), sources.line(at.path, at.line), remark)

    def printed(self) -> str:
        words = f"{self.at.path}:{self.at.line}  {self._near_the_place()}"
        if self.remark:
            words += f"  ({clipped(self.remark, _LONGEST_REMARK)})"
        return one_line(words)

    def _near_the_place(self) -> str:
        text = self.text.strip()
        if len(text) <= _LONGEST_LINE:
            return text
        start = self.at.column - _LONGEST_LINE // 2
        if start <= len(self.text) - len(self.text.lstrip()):
            return f"{text[:_LONGEST_LINE]}…"
        rest = self.text[start:].rstrip()
        return f"…{rest[:_LONGEST_LINE]}…" if rest[_LONGEST_LINE:] else f"…{rest}"


@dataclass
class Answer:
    op: str
    heading: str = ""
    path: str | None = None  # if the question was about one file
    definition: Line | None = None  # it stands on each page
    lines: list[Line] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)  # why it may not be whole
    server: str | None = None

    def page(self, number: int) -> str:
        """Marks the lines on it as shown."""
        pages = max(math.ceil(len(self.lines) / PAGE), 1)
        if number > pages:
            raise RecorderError(f"There is no page {number}: the last is {pages}.")

        rows = [one_line(f"Not whole: {gap}.") for gap in dict.fromkeys(self.gaps)]
        rows.append(one_line(self.heading))
        if self.definition:
            self.definition.is_shown = True
            rows += [self.definition.printed(), ""]
        for line in self.lines[(number - 1) * PAGE : number * PAGE]:
            line.is_shown = True
            rows.append(line.printed())

        if number < pages:
            rows.append(f"Page {number} of {pages}. For more, ask with page={number + 1}.")
        elif pages > 1:
            rows.append(f"Page {number} of {pages}.")
        return "\n".join(rows).strip()
