import click

from lsp_recorder.cli.output import emit, format_option, say
from lsp_recorder.model.phrases import counted, first_few
from lsp_recorder.pruning.prune import prune as prune_store
from lsp_recorder.record.catch_up import caught_up
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.render.as_json import dumps


@click.command()
@click.option(
    "--older-than",
    type=click.IntRange(0),
    metavar="DAYS",
    help="In place of the keep_days setting.",
)
@click.option("--waiting", is_flag=True, help="Also drop sessions whose work was never committed.")
@format_option()
def prune(older_than: int | None, waiting: bool, form: str) -> None:
    """Expire local journals and snapshots. Notes are kept."""
    workspace = Workspace.at()
    settings = workspace.settings.model_copy(
        update={} if older_than is None else {"keep_days": older_than}
    )
    with caught_up(workspace) as held:
        result = prune_store(held, settings, waiting)
    if form == "json":
        return emit(dumps(vars(result)))
    count = len(result.removed) + len(result.waiting_removed)
    say(
        f"Removed {counted(count, 'session')} and {result.bytes_freed / 1e6:.1f} MB. "
        f"The store holds {result.bytes_left / 1e6:.1f} MB."
    )
    for name in result.waiting_removed:
        say(f"Dropped {name}, whose work was still waiting for a commit.")
    for name in result.waiting_kept:
        say(f"Kept {name}: its work still waits for a commit. --waiting drops it.")
    if result.texts_dropped:
        say(
            f"To keep the limit, dropped earlier texts of {first_few(result.texts_dropped)}. "
            "Their uncommitted edits may be recorded without lines."
        )
    return None
