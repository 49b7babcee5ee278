"""What the commands share: opening the repository, the format option, and printing."""

import math
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from pathlib import Path
from typing import Any

import click

from lsp_recorder.capture.agent_habits import calling_sessions
from lsp_recorder.record.catch_up import settle
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.render.outline import Outline, visible
from lsp_recorder.render.text import as_text
from lsp_recorder.sharing.follow import follow
from lsp_recorder.store.locks import BusyError, hurry

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def format_option(*others: str) -> Decorator:
    choice = click.Choice(["text", "json", *others])
    return click.option("--format", "form", type=choice, default="text", help="The output format.")


def output_option() -> Decorator:
    path = click.Path(dir_okay=False, path_type=Path)
    return click.option("-o", "--output", type=path, help="Write to this file.")


def all_option() -> Decorator:
    text = "Show what one screen leaves out, and dismissed findings with their reasons."
    return click.option("--all", "in_full", is_flag=True, help=text)


def limit_option(default: int, text: str = "How many to list.") -> Decorator:
    kind = click.IntRange(1, 100_000)
    return click.option(
        "-n",
        "--limit",
        default=default,
        type=kind,
        metavar="N",
        help=f"{text} The default is {default}.",
    )


def time_limit_option() -> Decorator:
    return click.option(
        "--time-limit",
        default=600,
        type=click.IntRange(1),
        metavar="SECONDS",
        help="Stop the search after this long. The default is 600.",
    )


@contextmanager
def progress(so_far: Callable[[], Outline] | None = None) -> Iterator[Callable[[str], None]]:
    """On stderr: a spinner in a terminal, else a line now and then.

    `so_far` is what is known when the waiting begins. A terminal shows it until the end.
    """

    @cache
    def head() -> str:
        return as_text(so_far(), terminal_width(), brief=True) if so_far else ""

    with _spinner(head) if sys.stderr.isatty() else nullcontext(_now_and_then(head)) as show:
        yield show


@contextmanager
def _spinner(head: Callable[[], str]) -> Iterator[Callable[[str], None]]:
    from rich.console import Console, Group
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.text import Text

    live, spinner = Live(console=Console(stderr=True), transient=True), Spinner("dots")

    def spin(text: str) -> None:
        spinner.update(text=Text(visible(text)))
        live.update(Group(spinner, Text.from_ansi(head())) if head() else spinner)
        live.start(refresh=True)

    try:
        yield spin
    finally:
        live.stop()


def _now_and_then(head: Callable[[], str]) -> Callable[[str], None]:
    last = -math.inf

    def show(text: str) -> None:
        nonlocal last
        if last == -math.inf and head():
            click.echo(head(), err=True)
        if time.monotonic() - last > 5:
            last = time.monotonic()
            say(f"{text} …", err=True)

    return show


def current_workspace(
    may_fetch: bool = False, follows: bool = True, place: str | Path = "."
) -> Workspace:
    """The repository that we are in, with its records up to date if they can be written.

    `may_fetch` is for a command that needs texts which a partial clone may lack.
    """
    workspace = Workspace.at(place)
    workspace.repo.may_fetch = may_fetch
    workspace.settings  # noqa: B018  # broken settings stop every command, with one message
    hurry_inside_an_agent(workspace)
    try:
        settle(workspace)
        if follows:
            follow(workspace)
    except (OSError, BusyError) as error:
        say(f"The newest steps could not be saved, and may be missing here: {error}", err=True)
    return workspace


def hurry_inside_an_agent(workspace: Workspace) -> None:
    """An agent is better told to try again than kept waiting for a lock."""
    if calling_sessions(str(workspace.store.path)):
        hurry.begin()


def terminal_width() -> int | None:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else None


def emit_outline(outline: Outline, file: Path | None = None, brief: bool = False) -> None:
    emit(as_text(outline, None if file else terminal_width(), brief), file)


def emit(text: str, file: Path | None = None) -> None:
    if file and str(file) != "-":
        file.write_text(click.unstyle(text), "utf-8")
    else:
        is_plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
        click.echo(text, nl=False, color=False if is_plain else None)


def say(line: str, err: bool = False) -> None:
    click.echo(visible(line), err=err)
