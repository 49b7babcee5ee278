"""Takes out of a prompt what an agent, an editor or a front end has put round the person's words.

    <ide_selection>The user selected lines 1 to 2 …</ide_selection>      a tagged block
    Raise the rent, as in @rates.md                                      what was typed
    --- Content from referenced files ---                                the rest is attached

One function serves every agent, because a front end can drive any of them.
"""

import re

_MAX_BLOCKS = 200  # past them, the rest of a prompt is left out
_OPENING = re.compile(r"<([A-Za-z][\w:-]{0,60})(\s[^<>]{0,2000})?(?<!/)>")
# A tag with one of these in its name is a program's, wherever it stands.
_OF_A_PROGRAM = {
    *("system", "ide", "editor", "hook", "environment", "terminal", "browser", "context"),
    *("attached", "attachment", "attachments", "notification", "teammate", "command", "bash"),
}
_NAMES_A_SOURCE = re.compile(r'<[a-z]+\s[^<>]*?\b(?:(?:uri|path|file|tabGroupId)="|ref="\w+://)')
# These hold the person's own words, so only the tags go.
_ROUND_OWN_WORDS = re.compile(r"</?(?:user_(?:query|input|request)|pasted_content)\b[^<>]{0,400}>")

# Codex's editor plug-in and app put their context first.
_CONTEXT_FIRST = re.compile(r"\s*# (?:Context from my IDE setup|Files mentioned by the user):")
_REQUEST_FOLLOWS = re.compile(r"(?m)^## My request(?: for Codex)?:")
# Gemini and Qwen append each mention under a ruled title, and OpenCode under its address.
_ATTACHED_FOLLOWS = re.compile(
    r"--- (?:Content from |Referenced session |Extension: |MCP Server: )[^\n]{1,300} ---"
    r"|^\[(?:\w+://[^\]\n]{1,1000}|/[^\]\n]{1,1000}[.:]\w{1,9})\]\n",
    re.M,
)


def typed_in(prompt: str) -> str:
    """Empty if the program wrote all of it."""
    if not _CONTEXT_FIRST.match(prompt):  # an attached file may have Codex's heading in it
        prompt = _ATTACHED_FOLLOWS.split(prompt, maxsplit=1)[0]
    before, *requests = _REQUEST_FOLLOWS.split(prompt)
    if not requests and _CONTEXT_FIRST.match(before):
        return ""
    text = requests[-1] if requests else before
    text = _ATTACHED_FOLLOWS.split(text, maxsplit=1)[0]

    text = without_program_blocks(_ROUND_OWN_WORDS.sub("", text)).strip()
    # A person may write a whole prompt in tags of their own.
    return _without_outer_blocks(text) or text


def without_program_blocks(text: str) -> str:
    pieces = []
    position = 0
    for number, opening in enumerate(filter(_is_a_programs, _OPENING.finditer(text))):
        if opening.start() < position:
            continue
        end = _end_of(opening) if number < _MAX_BLOCKS else len(text)
        if end is None and not (_starts_line(opening) and text.endswith("…")):
            continue  # a program closes its tags, unless we cut the text
        pieces.append(text[position : opening.start()])
        position = end or len(text)
    return "".join(pieces) + text[position:]


def _is_a_programs(opening: re.Match[str]) -> bool:
    """People also write `<context>`, but with no source and no second word."""
    words, attributes = re.split(r"[_:-]", opening[1].lower()), opening[2] or ""
    if len(words) > 1 or attributes:
        is_named = not _OF_A_PROGRAM.isdisjoint(words)
    else:
        is_named = words[0].startswith("attach")
    return is_named or (_starts_line(opening) and bool(_NAMES_A_SOURCE.match(opening[0])))


def _without_outer_blocks(text: str) -> str:
    """A front end that we do not know also names its tags in several words, unlike HTML."""
    for _ in range(_MAX_BLOCKS):
        first = _OPENING.match(text)
        closing = re.search(r"</([\w:-]{1,60})>\Z", text[-70:])
        if first and not first[1].isalnum() and (end := _end_of(first)):
            text = text[end:].lstrip()
        elif closing and not closing[1].isalnum() and f"\n<{closing[1]}" in text:
            text = text.rpartition(f"\n<{closing[1]}")[0].rstrip()
        else:
            break
    return text


def _end_of(opening: re.Match[str]) -> int | None:
    """The last closing tag before the next such block: a file's text is not escaped."""
    text, closing = opening.string, f"</{opening[1]}>"
    first = text.find(closing, opening.end())
    if first < 0:
        return None
    following = text.find(f"<{opening[1]}", first)
    return text.rfind(closing, first, following if following >= 0 else None) + len(closing)


def _starts_line(opening: re.Match[str]) -> bool:
    return opening.string[max(opening.start() - 1, 0) : opening.start()] in ("", "\n")
