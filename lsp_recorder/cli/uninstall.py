import click

from lsp_recorder.cli.output import say
from lsp_recorder.model.base import RecorderError
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.setup import for_user, install


@click.command()
@click.option("--global", "is_global", is_flag=True, help="Undo `init --global`.")
def uninstall(is_global: bool) -> None:
    """Undo init, and remove the copies of files. The records are kept."""
    if not is_global and for_user.is_all_there_is():
        raise RecorderError("This folder is in no repository. Did you mean `uninstall --global`?")
    for line in for_user.uninstall() if is_global else install.uninstall(Workspace.at()):
        say(line)
