"""An outline as Markdown, in which recorded text cannot become markup, a link or a mention."""

import os
import re
from collections.abc import Iterator
from urllib.parse import quote

from lsp_recorder.model.phrases import clipped
from lsp_recorder.render.outline import Aside, Code, Link, Outline, Row, Source, one_line, with_code

_SPECIAL = re.compile(
    r"[\\`*\[\]|~$!#]|(?<![^\W_])_|_(?![^\W_])|(?<=\w):(?=//)|(?<=www)\.|^[-+=]|^\d{1,9}[.)]"
)
MAX_COMMENT = 60_000
_MAX_HEAD_LINE, _MAX_HEAD_LINES = 300, 20
_LONGEST_SOURCE = 160
_CUT = "… cut to fit; run `lsp-recorder review` for the rest"
_MARKS = {"bad": "❌", "warn": "⚠️", "good": "✅", "plain": "⚪", "faint": "⚪"}
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "@\u2060"})


def as_markdown(outline: Outline, site: str | None = None) -> str:
    """With the address of the repository's `site`, each place is a link to its line."""
    lines = []
    if verdict := outline.verdict:
        lines += [f"{_MARKS[verdict.tone]} **{_words([verdict.headline], site)}**", ""]
        if verdict.facts:
            lines += [_words([" ".join(verdict.facts)], site), ""]
        head = [escaped(outline.title), *(_words([line], site) for line in outline.byline)]
        lines.append("  \n".join(head))
    elif outline.title:
        lines += [f"## {escaped(outline.title)}", "", "  \n".join(map(escaped, outline.byline))]

    for section in outline.sections:
        rows = _list(section.rows, site, 0)
        if rows and section.is_detail:
            lines += ["", *_details(section.title, rows)]
        elif rows:
            lines += ["", f"#### {escaped(section.title)}", "", *rows]
    if outline.footer:
        lines += ["", f"<sub>{_words([outline.footer], site)}</sub>"]
    return "\n".join(lines).lstrip() + "\n"


def as_hover(outline: Outline) -> str:
    """Short paragraphs, with no link or tag: some editors show Markdown nearly as it is."""
    paragraphs = []
    for row in (row for section in outline.sections for row in section.rows):
        label, *words = row.parts
        paragraphs.append(f"**{escaped(label)}** {_words(words, None)}")
    source = " · ".join(map(escaped, [outline.title, *outline.byline]))
    return "\n\n".join([*paragraphs, source])


def _list(rows: list[Row], site: str | None, outer_depth: int) -> list[str]:
    lines: list[str] = []
    depth = -1
    for row in rows:
        depth = min(max(row.depth - outer_depth, 0), depth + 1)  # a deeper one would be code
        if row.folded:
            inside = _details("".join(row.parts), _list(row.folded, site, row.depth))
            lines += ["", *(f"{'  ' * depth}{line}".rstrip() for line in inside), ""]
        else:
            lines.append(f"{'  ' * depth}- {_words(row.parts, site)}")
    return lines


def _details(summary: str, lines: list[str]) -> list[str]:
    title = one_line(summary).translate(_ENTITIES)
    return [f"<details><summary>{title}</summary>", "", *lines, "", "</details>"]


def as_comment(outline: Outline, site: str | None = None) -> str:
    """Within GitHub's limit. The longest list gives way, so the verdict and the gaps stay."""
    outline.title = clipped(outline.title, _MAX_HEAD_LINE)
    outline.byline = [clipped(line, _MAX_HEAD_LINE) for line in outline.byline[:_MAX_HEAD_LINES]]
    while len(text := as_markdown(outline, site)) > MAX_COMMENT:
        lists = [rows for section in outline.sections for rows in _lists_in(section.rows)]
        longest = max(lists, key=lambda rows: sum(len(p) for row in rows for p in row.parts))
        del longest[max(len(longest) // 2 - 1, 0) :]
        longest.append(Row([_CUT]))
    return text


def _lists_in(rows: list[Row]) -> Iterator[list[Row]]:
    """Those that can still be cut."""
    if [row.parts for row in rows] != [[_CUT]]:
        yield rows
    for row in rows:
        yield from _lists_in(row.folded)


def escaped(text: str) -> str:
    return _SPECIAL.sub(
        lambda found: found[0][:-1] + "\\" + found[0][-1], one_line(text)
    ).translate(_ENTITIES)


def fence(text: str, least: int = 1) -> str:
    return "`" * max(least, 1 + max(map(len, re.findall("`+", text)), default=0))


def _words(parts: list[str], site: str | None) -> str:
    return "".join(_part(part, site) for part in with_code(parts))


def _part(part: str, site: str | None) -> str:
    if isinstance(part, Aside):
        return f" <sub>{escaped(part)}</sub>"
    if not isinstance(part, Code):
        return escaped(part)

    text = one_line(clipped(part, _LONGEST_SOURCE) if isinstance(part, Source) else part)
    space = " " if "`" in text else ""
    code = f"{fence(text)}{space}{text}{space}{fence(text)}"
    if site and isinstance(part, Link) and part.commit:
        anchor = f"#L{part.line}" if part.line else ""
        return f"[{code}]({site}/blob/{part.commit}/{quote(os.fsencode(part.path))}{anchor})"
    return code
