"""What the commands share: opening the repository, the format option, and printing."""

import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from lsp_recorder.record.settle import settle
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.render.outline import visible
from lsp_recorder.store.store import BusyError

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def format_option(*others: str) -> Decorator:
    choice = click.Choice(["text", "json", *others])
    return click.option("--format", "form", type=choice, default="text", help="The output format.")


def output_option() -> Decorator:
    path = click.Path(dir_okay=False, path_type=Path)
    return click.option("-o", "--output", type=path, help="Write to this file.")


def current_workspace() -> Workspace:
    """The repository that we are in, with its records up to date if they can be written."""
    workspace = Workspace.at()
    workspace.settings  # noqa: B018  # broken settings stop every command, with one message
    try:
        settle(workspace)
    except (OSError, BusyError) as error:
        say(f"The newest steps could not be saved, and may be missing here: {error}", err=True)
    return workspace


def terminal_width() -> int | None:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else None


def emit(text: str, file: Path | None = None) -> None:
    if file:
        file.write_text(click.unstyle(text), "utf-8")
    else:
        click.echo(text, nl=False, color=False if os.environ.get("NO_COLOR") else None)


def say(line: str, err: bool = False) -> None:
    click.echo(visible(line), err=err)
