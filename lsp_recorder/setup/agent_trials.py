"""`doctor`'s trials of the agents: their versions, our MCP server, and whether events arrive."""

import asyncio
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from lsp_recorder.agents.adapter import Adapter
from lsp_recorder.model.base import RecorderError
from lsp_recorder.record.catch_up import settle
from lsp_recorder.record.query.listing import recent_sessions
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.setup import install
from lsp_recorder.setup.arrivals import last_event, unheard_agents
from lsp_recorder.setup.trial import SECONDS, Trial, tried

_RECENT = 10


def agent_trials(workspace: Workspace, broken: set[str]) -> Iterator[Trial]:
    agents = install.connected(workspace)
    if "agent configuration" not in broken:
        titles = ", ".join(agent.title for agent in agents)
        yield Trial("agent configuration", True, titles or "no agent is installed")
    if "rival plugin" not in broken:
        yield Trial("rival plugin", True, "none")
    yield from versions(agents)

    if any(agent.uses_mcp(setup) for agent, setup in install.setups(workspace)):
        yield tried("mcp", install.how_to_reinstall(workspace), partial(_mcp_server, workspace))
    if "notes" not in broken:
        yield from _arrivals(workspace)


def versions(agents: list[Adapter]) -> list[Trial]:
    with ThreadPoolExecutor() as pool:
        return list(pool.map(_version, agents))


def _version(agent: Adapter) -> Trial:
    version = agent.version()
    if version and version.rpartition(".")[0] in agent.tested:
        return Trial("agent version", True, f"{agent.title} {version}")

    words = f"{agent.title} {version} is a version that we do not know"
    if agent.tested:
        words += f" (we know {' and '.join(agent.tested)})"
    if version is None:
        words = f"`{agent.program} --version` gave no version"
    fix = "after a session, check that `lsp-recorder report` shows it"
    return Trial("agent version", True, words, fix, warning=True)


def _mcp_server(workspace: Workspace) -> str:
    from mcp import Client, StdioServerParameters  # slow to load

    launcher = str(workspace.launcher())
    server = StdioServerParameters(command=launcher, args=["mcp"], env=dict(os.environ))

    async def count_tools() -> int:
        async with Client(server, read_timeout_seconds=SECONDS) as client:
            return len((await client.list_tools()).tools)

    try:
        return f"our MCP server starts, and offers {asyncio.run(count_tools())} tools"
    except ExceptionGroup as failures:
        raise RecorderError(f"our MCP server does not answer: {failures.exceptions[0]}") from None


def _arrivals(workspace: Workspace) -> Iterator[Trial]:
    try:
        settle(workspace)
    except OSError as error:
        yield Trial("events", False, f"they cannot be stored: {error}", "free some disk space")
        return

    recent = recent_sessions(workspace, _RECENT)
    unheard = list(unheard_agents(workspace, recent))
    for problem in unheard:
        yield Trial("events", False, problem.cause, problem.fix)

    if last_event(workspace, recent) is None and not unheard:
        fix = "start a new session of your agent, then run this again"
        yield Trial("events", True, "none has come from an agent yet", fix, warning=True)
    elif not unheard:
        yield Trial("events", True, "they arrive")
