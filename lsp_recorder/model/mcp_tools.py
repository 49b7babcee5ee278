"""The names by which agents know our MCP server and its questions about code."""

import re

SERVER = "lsp-recorder"
NO_HOOKS = "mcp"  # the agent of a session that we know only by its questions
OPS = {
    "find_definition": "definition",
    "find_uses": "references",
    "find_errors": "diagnostics",
    "check_changes": "review",
}
# Each agent puts the server's name before a tool's, in its own way.
_AS_AGENTS_NAME_IT = re.compile(rf"lsp[-_]recorder[-_./]+({'|'.join(OPS)})$")


def op_of(tool: str) -> str | None:
    """The kind of lookup that an agent's tool makes, if it is one of ours."""
    found = _AS_AGENTS_NAME_IT.search(tool)
    return OPS[found[1]] if found else None


def parts_of(name: str) -> list[str]:
    """Of `shop.Cart.total`, `Cart::total`, `Cart.#total` or `def total(prices)`."""
    words = name.strip().removeprefix("(").replace(").", ".").partition("(")[0].split()
    return re.findall(r"(?:(?<![\w$])#)?[\w$]+", words[-1] if words else "") or [""]
