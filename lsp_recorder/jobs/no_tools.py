"""An MCP server with no tools. An agent starts ours everywhere, and shows an error if it ends."""

from mcp.server.mcpserver import MCPServer

from lsp_recorder.model.mcp_tools import SERVER


def run(_: str) -> None:
    MCPServer(SERVER).run()
