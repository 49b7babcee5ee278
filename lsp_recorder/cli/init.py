import click

from lsp_recorder.agents.registry import ADAPTERS
from lsp_recorder.cli.output import say
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.setup.install import install, save_settings


@click.command()
@click.option(
    "--agent",
    "agents",
    multiple=True,
    type=click.Choice(list(ADAPTERS)),
    help="Connect this agent, not all that are found.",
)
@click.option(
    "--hint/--no-hint", default=None, help="Tell the agent to prefer its LSP tool (the default)."
)
def init(agents: tuple[str, ...], hint: bool | None) -> None:
    """Connect this repository's agents, language servers and git.

    It changes no tracked file, and can be run again at any time.
    """
    workspace = Workspace.at()
    workspace.store.settings(workspace.repo.root)
    if hint is not None:
        save_settings(workspace.store.settings_file, {"hint": hint})
    for line in install(workspace, list(agents)):
        say(line)
