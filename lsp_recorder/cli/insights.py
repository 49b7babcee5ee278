import functools
import os
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from typing import Any

import click

from lsp_recorder.agents.registry import ADAPTERS
from lsp_recorder.capture import layout, register
from lsp_recorder.capture.exclusions import is_excluded
from lsp_recorder.cli import complete
from lsp_recorder.cli.learned import ask, repo_path
from lsp_recorder.cli.output import (
    current_workspace,
    emit,
    format_option,
    limit_option,
    progress,
    say,
    terminal_width,
)
from lsp_recorder.git.repo import Repo
from lsp_recorder.insights import cochange as pairs
from lsp_recorder.insights import hotspots as weekly
from lsp_recorder.insights import listing
from lsp_recorder.insights.episodes import Episode
from lsp_recorder.model.base import Json, RecorderError
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.render import insights as shown
from lsp_recorder.render.as_csv import as_csv
from lsp_recorder.render.as_json import dumps

_DAYS = 30
_DATE = click.DateTime(["%Y-%m-%d"])
_NONE_YET = (
    "Each turn of an agent leaves an entry, and `lsp-recorder sync --fetch` brings the team's."
)


@click.group()
def insights() -> None:
    """Sum up past sessions, and find hotspots and related files."""


def _filtered(command: Callable[..., None]) -> Callable[..., None]:
    @click.option(
        "--path",
        metavar="PATH",
        shell_complete=complete.paths,
        help="Only work that changed this file or folder.",
    )
    @click.option("--agent", metavar="NAME", help="Only this agent's work, such as claude-code.")
    @click.option("--since", type=_DATE, metavar="YYYY-MM-DD", help="From this day.")
    @click.option("--until", type=_DATE, metavar="YYYY-MM-DD", help="To this day's end.")
    @functools.wraps(command)
    def with_filter(
        path: str | None,
        agent: str | None,
        since: datetime | None,
        until: datetime | None,
        **rest: Any,
    ) -> None:
        wanted = listing.Filter(path and repo_path(path), agent)
        try:
            wanted.since = since.timestamp() if since else wanted.since
            wanted.until = (until + timedelta(1)).timestamp() if until else wanted.until
        except (OverflowError, ValueError):
            raise click.UsageError("That date is out of range.") from None
        command(wanted, **rest)

    return with_filter


@insights.command()
@click.option("--since", type=_DATE, metavar="YYYY-MM-DD", help="From this day, not 30 days back.")
@click.option("--until", type=_DATE, metavar="YYYY-MM-DD", help="To this day's end.")
@click.option("--all-repos", is_flag=True, help="Cover each repository that is recorded for you.")
@format_option("csv")
def summary(since: datetime | None, until: datetime | None, all_repos: bool, form: str) -> None:
    """Sum up the agents' share of the work, by week and by agent.

    It counts the commits of HEAD by the day on which they were written, without merges.
    """
    from lsp_recorder.render import totals
    from lsp_recorder.review.totals import Summary

    try:
        last = until or datetime.combine(datetime.now(), datetime.min.time())
        first = since or last - timedelta(_DAYS - 1)
        period = first.timestamp(), (last + timedelta(1)).timestamp()
    except (OverflowError, ValueError):
        raise click.UsageError("That date is out of range.") from None
    if first > last:
        raise click.UsageError(
            "--since is after the last day. Give an earlier one, or a later --until."
        )

    found = Summary()
    with progress() as show:
        for workspace in (
            _recorded_workspaces() if all_repos else [current_workspace(may_fetch=True)]
        ):
            show(f"Counting {workspace.repo.root.name}")
            found.add_repository(workspace, *period)

    days = first.date(), last.date()
    if form == "json":
        emit(dumps(totals.summary_json(found, *days)))
    elif form == "csv":
        emit(as_csv(totals.CSV_KEYS, totals.summary_rows(found)))
    else:
        emit(totals.summary_text(found, *days, terminal_width()))


def _recorded_workspaces() -> Iterator[Workspace]:
    """One that cannot be read is named, and left out."""
    user = layout.user_state()
    here = layout.find_worktree(".")
    stores = [*([here.store] if here and os.path.isdir(here.store) else []), *register.stores(user)]
    for store in dict.fromkeys(stores):
        try:
            repo = Repo.of_store(store)
            if not is_excluded(repo.worktree, user):
                yield current_workspace(may_fetch=True, place=repo.root)
        except (RecorderError, OSError) as error:
            say(f"Left out {os.path.dirname(store)}: {error}", err=True)


@insights.command()
@_filtered
@limit_option(20)
@format_option("csv")
def activity(wanted: listing.Filter, limit: int, form: str) -> None:
    """List the entry of each recent turn."""
    found = ask(lambda index, names: listing.activity(index, names, wanted, limit))
    rows = [shown.entry_json(*each) for each in found]
    telling = [(entry, commits) for entry, commits in found if entry.summary or entry.changed()]
    text = shown.activity_table(telling) if telling else _none(wanted, len(found))
    _print(form, "entries", shown.ENTRY_KEYS, rows, text)


@insights.command()
@click.option(
    "--weeks", default=4, type=click.IntRange(1, 520), show_default=True, help="How far back."
)
@limit_option(5, "Files for each week.")
@format_option("csv")
def hotspots(weeks: int, limit: int, form: str) -> None:
    """Show where calls fail and edits bring errors, by week.

    The rate is of the calls with a known outcome. A failed check counts for the file that it names.
    """
    found = ask(lambda index, names: weekly.hotspots(index, names, time.time(), weeks, limit))
    rows = [spot.model_dump() for spot in found]
    telling = [spot for spot in found if spot.file or spot.failed > 1]
    text = "No file has a failure or a new error in these weeks.\n"
    if telling:
        text = shown.hotspots_table(telling)
    _print(form, "hotspots", weekly.Hotspot.model_fields, rows, text)


@insights.command()
@click.argument("path", required=False, shell_complete=complete.paths)
@limit_option(10)
@format_option("csv")
def cochange(path: str | None, limit: int, form: str) -> None:
    """Show the files that change together.

    Support counts the commits with both files. Confidence is their share of the first file's
    commits. With PATH, it also shows what agents looked at before they changed that file.
    """
    file = path and repo_path(path)
    together, first = ask(
        lambda index, names: (
            (
                pairs.partners(index, names, file)[:limit],
                pairs.looked_at_first(index, names, file)[:limit],
            )
            if file
            else (pairs.strongest_pairs(index, names, limit), [])
        )
    )
    lists = {
        "pairs": [each.model_dump() for each in together],
        "looked_up": [each.model_dump() for each in first],
    }
    if form == "json":
        emit(dumps(lists))
    elif form == "csv":
        keys = {"relation": None, **pairs.Pair.model_fields, **pairs.LookedAt.model_fields}
        emit(as_csv(keys, ({"relation": name, **row} for name in lists for row in lists[name])))
    else:
        if together:
            emit(shown.pairs_table(together))
        elif not file:
            say("No two files have changed together twice.")
        elif os.path.lexists(Repo.at().root / file):
            say(f"No commit has {file} and another file.")
        else:
            say(f"There is no {file} here, and no commit has it with another file.")
        emit("\n" + shown.looked_at_table(first) if first else "")


@insights.command()
@_filtered
@limit_option(20)
@format_option("csv")
def episodes(wanted: listing.Filter, limit: int, form: str) -> None:
    """List related turns as pieces of work, with their outcome."""
    found = ask(lambda index, names: listing.episodes(index, names, wanted, limit))
    rows = list(map(shown.episode_json, found))
    telling = [each for each in found if each.files or each.commits or each.summaries]
    text = shown.episodes_table(telling) if telling else _none(wanted, len(found))
    _print(form, "episodes", Episode.model_fields, rows, text)


def _none(wanted: listing.Filter, idle: int) -> str:
    if idle:
        return f"The latest {idle} changed no file and have no summary.\n"
    if wanted.agent and wanted.agent not in ADAPTERS:
        return f"Nothing matches. The agents' names are: {', '.join(ADAPTERS)}.\n"
    return f"No entries. {_NONE_YET}\n" if wanted == listing.Filter() else "Nothing matches.\n"


def _print(form: str, name: str, keys: Iterable[str], rows: list[Json], text: str) -> None:
    """JSON and CSV have every row. The text leaves out those that say nothing."""
    if form == "json":
        emit(dumps({name: rows}))
    elif form == "csv":
        emit(as_csv(keys, rows))
    else:
        emit(text)
