import click

from lsp_recorder.cli.output import say
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.setup import install


@click.command()
def uninstall() -> None:
    """Undo init, and remove the copies of files. The records are kept."""
    for line in install.uninstall(Workspace.at()):
        say(line)
