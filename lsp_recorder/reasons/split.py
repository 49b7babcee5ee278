"""Cuts Markdown into passages of a few sentences. Code blocks are left out.

It goes by lines and loads no parser, since git waits for it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

LONGEST = 450  # characters
_FENCE = re.compile(r"[\s>]*(?:[-*+] +|\d{1,3}[.)] +)?(`{3,}(?!.*`)|~{3,})")
_ITEM = re.compile(r" ?(?:[-*+•]|\d{1,3}[.)]|\**(?:\w{2,12} )?[A-E\d]\**[.):]\**) |\s*\|")
_HEADING = re.compile(r"#{1,6} |\*\*[^*]{1,100}\*\*:?\s*$")
_NO_WORDS = re.compile(r"[\W_]*|</?\w+>")
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|(?<=[。！？])|\n")


@dataclass
class Block:
    kind: Literal["heading", "item", "paragraph"]
    text: str


def blocks_of(markdown: str) -> list[Block]:
    """An item has the lines that are indented under it, and a row of a table is an item."""
    blocks: list[Block] = []
    is_open = False
    for line in _outside_code(markdown):
        if _NO_WORDS.fullmatch(line.strip()):
            is_open = False
        elif _HEADING.match(line):
            blocks.append(Block("heading", line.strip()))
            is_open = False
        elif _ITEM.match(line):
            blocks.append(Block("item", line.strip()))
            is_open = False
        elif is_open or (blocks and blocks[-1].kind == "item" and line.startswith("  ")):
            blocks[-1].text += f"\n{line.rstrip()}"
        elif not line.startswith(("    ", "\t")):  # that is code too
            blocks.append(Block("paragraph", line.strip()))
            is_open = True
    return blocks


def _outside_code(markdown: str) -> Iterator[str]:
    fence = None
    for line in markdown.split("\n"):
        mark = _FENCE.match(line)
        if fence and mark and mark[1].startswith(fence):
            fence = None
        elif mark and not fence:
            fence = mark[1]
            yield ""
        elif not fence:
            yield line


def passages_in(markdown: str, items_apart: bool = False) -> list[str]:
    """Short blocks under one heading are joined, and a long one is cut between sentences."""
    passages: list[str] = []
    previous: Block | None = None
    for block in blocks_of(markdown):
        follows_heading = previous is not None and previous.kind == "heading"
        is_apart = items_apart and "item" in (block.kind, previous and previous.kind)
        may_join = follows_heading or not (block.kind == "heading" or is_apart)
        for number, piece in enumerate(_pieces(block.text)):
            fits = bool(passages) and len(passages[-1]) + len(piece) < LONGEST
            if number == 0 and may_join and fits:
                passages[-1] += f"\n{piece}"
            else:
                passages.append(piece)
        previous = block
    return [
        text for text in passages if not all(map(_HEADING.match, text.split("\n")))
    ] or passages[:1]


def _pieces(text: str) -> Iterator[str]:
    """Each ends with a sentence if it can, and else with a word."""
    start = 0
    while len(text) - start > LONGEST:
        ends = [end.end() for end in _SENTENCE_END.finditer(text, start + 1, start + LONGEST)]
        end = (
            ends[-1] if ends else text.rfind(" ", start + 1, start + LONGEST) + 1 or start + LONGEST
        )
        yield text[start:end].strip()
        start = end
    if rest := text[start:].strip():
        yield rest
