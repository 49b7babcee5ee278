"""The tools as a model reads them. It pays for these words in each request, so they are few."""

from mcp.types import Tool, ToolAnnotations

from lsp_recorder.model.base import Json
from lsp_recorder.model.gate import QUESTIONS

_TEXT: Json = {"type": "string"}
_PAGE: Json = {"type": "integer"}
_BY_NAME: Json = {
    "name": {**_TEXT, "description": "Such as total or Cart.total"},
    "path": {**_TEXT, "description": "The definition's file, folder or file:line"},
    "page": _PAGE,
}


def _tool(name: str, words: str, arguments: Json, required: str = "", reads: bool = True) -> Tool:
    schema: Json = {"type": "object", "properties": arguments}
    if required:
        schema["required"] = [required]
    hints = ToolAnnotations(read_only_hint=reads, destructive_hint=False, open_world_hint=False)
    return Tool(name=name, description=words, input_schema=schema, annotations=hints)


ALWAYS = [
    _tool(
        "find_definition",
        "Where a function, class, method, field or constant is defined.",
        _BY_NAME,
        "name",
    ),
    _tool(
        "find_uses",
        "Every use of a definition, from the language server and up to date with the disk. "
        "Unlike grep, it leaves out namesakes, strings and comments. Call it before a change.",
        _BY_NAME,
        "name",
    ),
    _tool(
        "find_errors",
        "Type errors in a file, a folder or, with no path, the project.",
        {"path": _TEXT, "page": _PAGE},
    ),
    _tool(
        "check_changes",
        "Reviews uncommitted work: new errors, and affected uses that you have not seen. "
        "Call it before you commit.",
        {"path": {**_TEXT, "description": "Only for another worktree"}},
    ),
    _tool(
        "annotate",
        "Records your reasons with the coming commit. Give any of the fields, briefly.",
        {
            "summary": _TEXT,
            "subjects": {"type": "array", "items": _TEXT},
            **dict.fromkeys(QUESTIONS, _TEXT),
            "regressions": {**_TEXT, "description": "Files that you checked"},
        },
        reads=False,
    ),
]
WITH_RECALL = [
    _tool(
        "why",
        "The past work that wrote a file, file:line or file:from-to.",
        {"path": _TEXT},
        "path",
    ),
    _tool("recall", "Past work here, by words, a symbol or a path.", {"query": _TEXT}, "query"),
]
