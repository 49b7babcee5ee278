"""An agent's Markdown as plain sentences, for one row of a report."""

import re
from functools import cache
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

from lsp_recorder.model.phrases import clipped
from lsp_recorder.model.plans import plan_in_prompt

_ENDS_A_BLOCK = {"heading_close": ":", "list_item_close": ";", "tr_close": ";", "td_close": ","}
_DRAWN_LINE = re.compile(r" ?[\u2500-\u257f]{3,}")  # of box-drawing characters
_STOPS = ".!?:;,…。"


def _tokens(markdown: str) -> list[Token]:
    return _parser().parse(markdown)


@cache
def _parser() -> MarkdownIt:
    """Tags, entities and backslashes stay as they were typed."""
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    return parser.disable(["escape", "entity", "autolink", "reference", "code"])


def as_prose(markdown: str) -> str:
    text, is_table_head = "", False
    for token in _tokens(markdown):
        if token.type in ("thead_open", "thead_close"):
            is_table_head = token.type == "thead_open"
        elif is_table_head:
            continue
        elif token.type in ("inline", "fence"):
            text += f" {_words(token)}"
        elif token.type.endswith("_list_close") or token.type == "table_close":
            text = _ended(text.removesuffix(";"), ".")
        elif token.type in _ENDS_A_BLOCK:
            text = _ended(text.removesuffix(","), _ENDS_A_BLOCK[token.type])
    return _DRAWN_LINE.sub("", text).strip()


def _ended(text: str, mark: str) -> str:
    text = text.rstrip()
    return text + mark if text and text[-1] not in _STOPS else text


def _words(token: Token) -> str:
    if token.children is None:
        return token.content
    pieces = []
    for child in token.children:
        if child.type.endswith("break"):
            pieces.append(" ")
        elif child.markup.startswith("_"):  # as in __init__.py
            pieces.append(child.markup)
        else:
            pieces.append(child.content)
    return "".join(pieces)


def gist_of(prompt: str) -> str:
    """Of a pasted plan, its title and first paragraph. Any other prompt stays as it was typed."""
    plan = plan_in_prompt(prompt)
    if plan is None and not re.search(r"(?m)\A(?:.*\n){0,3}# \S.*\n[\s\S]*^## \S", prompt):
        return prompt

    tokens = _tokens(plan or prompt)
    blocks = [(opening.type, inline) for opening, inline in pairwise(tokens)]
    start = next((n for n, (kind, _) in enumerate(blocks) if kind == "heading_open"), None)
    if start is None:
        return f"Plan: {as_prose(plan or prompt)}"
    title = re.sub(r"(?i)^plan\b\W*", "", _words(blocks[start][1]))
    return f"Plan: {_ended(title, '.')} {_first_paragraph(blocks[start:])}".strip()


def _first_paragraph(blocks: list[tuple[str, Token]]) -> str:
    """One that ends with a colon comes with what it introduces."""
    text = ""
    for opening, token in blocks:
        if opening == "paragraph_open" or (text and token.type == "fence"):
            text += f" {_words(token).strip()}"
            if not text.endswith(":"):
                break
    return text.strip()


def excerpt_of(prompt: str, limit: int) -> str:
    """A long prompt keeps its end too: after a pasted log or remark, the request comes last."""
    gist = gist_of(prompt)
    text = " ".join(gist.split())
    if gist != prompt or len(text) <= limit:
        return clipped(text, limit)

    end = text[-(limit // 2) :]
    start_of_sentence = re.search(r"[.!?;] (?=\S)", end) or re.search(" ", end)
    end = end[start_of_sentence.end() :] if start_of_sentence else end
    return f"{clipped(text, limit - len(end) - 1)} {end}"
