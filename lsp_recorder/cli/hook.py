"""Only the help of `hook`: a real run leaves in `__main__`, before click is loaded."""

import click

from lsp_recorder.capture.entry import run


@click.command()
@click.argument("name")
@click.argument("arguments", nargs=-1)
def hook(name: str, arguments: tuple[str, ...]) -> None:
    """Take one event from an agent or from git.

    NAME is an agent, whose payload comes on stdin, or a git hook. It prints nothing and exits 0,
    whatever happens; `status` tells of anything that was missed.
    """
    run(["hook", name, *arguments])
