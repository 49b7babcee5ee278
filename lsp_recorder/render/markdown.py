"""An outline as Markdown, in which recorded text cannot become markup, a link or a mention."""

import re

from lsp_recorder.render.outline import Code, Outline, clipped, one_line

_SPECIAL = re.compile(
    r"[\\`*\[\]|~$!#]|(?<!\w)_|_(?!\w)|(?<=\w):(?=//)|(?<=www)\.|^[-+=]|(?<=^\d)[.)]"
)
MAX_COMMENT = 60_000
_MAX_HEAD_LINE, _MAX_HEAD_LINES = 300, 20
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "@\u2060"})


def as_markdown(outline: Outline) -> str:
    lines = [f"## {escaped(outline.title)}", "", "  \n".join(map(escaped, outline.byline))]
    for section in outline.sections:
        if section.rows:
            lines += ["", f"### {section.title}", ""]
            lines += [
                "  " * row.depth + "- " + "".join(map(_part, row.parts)) for row in section.rows
            ]
    return "\n".join(lines) + "\n"


def as_comment(outline: Outline) -> str:
    """Within GitHub's limit. Findings give way, so that what was not searched is always there."""
    outline.title = clipped(outline.title, _MAX_HEAD_LINE)
    outline.byline = [clipped(line, _MAX_HEAD_LINE) for line in outline.byline[:_MAX_HEAD_LINES]]
    while len(text := as_markdown(outline)) > MAX_COMMENT:
        longest = max(
            outline.sections,
            key=lambda section: sum(len(p) for row in section.rows for p in row.parts),
        )
        del longest.rows[len(longest.rows) // 2 - 1 :]
        longest.add("… cut to fit; run `lsp-recorder review` for the rest")
    return text


def escaped(text: str) -> str:
    return _SPECIAL.sub(
        lambda found: found[0][:-1] + "\\" + found[0][-1], one_line(text)
    ).translate(_ENTITIES)


def fence(text: str, least: int = 1) -> str:
    return "`" * max(least, 1 + max(map(len, re.findall("`+", text)), default=0))


def _part(part: str) -> str:
    if not isinstance(part, Code):
        return escaped(part)
    text = one_line(part)
    space = " " if "`" in text else ""
    return f"{fence(text)}{space}{text}{space}{fence(text)}"
