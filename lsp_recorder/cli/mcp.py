import asyncio
from pathlib import Path

import click

from lsp_recorder.git.repo import Repo


@click.command()
@click.argument("folder", default=".", type=click.Path(exists=True, path_type=Path))
def mcp(folder: Path) -> None:
    """Answer an agent's questions about code, as an MCP server.

    It speaks on stdin and stdout, about the repository that holds FOLDER (the current one).
    """
    from lsp_recorder.mcp.server import McpServer

    asyncio.run(McpServer(Repo.at(folder)).serve())
