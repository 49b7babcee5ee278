import shlex

import click

from lsp_recorder.cli import complete
from lsp_recorder.cli.output import say
from lsp_recorder.git.remote import Remote
from lsp_recorder.model.phrases import counted
from lsp_recorder.record.catch_up import caught_up
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.sharing.forget import Forgotten
from lsp_recorder.sharing.forget import forget as forget_here
from lsp_recorder.sharing.sync import sync
from lsp_recorder.sharing.take_back import take_back


@click.command()
@click.argument("name", metavar="SESSION|COMMIT|STEP", shell_complete=complete.refs)
@click.option(
    "--remote",
    metavar="REMOTE",
    shell_complete=complete.remotes,
    help="Also take it out of this remote's notes and their history.",
)
def forget(name: str, remote: str | None) -> None:
    """Remove a session, a commit's record or one prompt, for good.

    STEP is the id of a prompt, statement or command, as `sync --dry-run` shows it.
    """
    workspace = Workspace.at()
    if remote:  # it may be in notes that only the remote has, such as a teammate's copy
        sync(workspace, Remote(workspace.repo, remote), send=False)
    with caught_up(workspace) as held:
        result = forget_here(held, name)
    _tell(result)

    if remote:
        take_back(workspace, Remote(workspace.repo, remote))
        say(f"Removed it from the notes on {remote}, and from their history.")
        say("Each other clone drops it at its next sync. This cannot reach one that never syncs.")
        say("The host keeps unreachable objects until it collects garbage: you can ask it to.")
    else:
        say("If it was ever synced, this cannot reach the remote's history. For that, run:")
        say(f"  lsp-recorder forget {shlex.quote(name)} --remote REMOTE")
    say("Treat any secret that was synced as leaked, and replace it.")


def _tell(result: Forgotten) -> None:
    say(
        f"Removed {result.what} from the journals, the notes of "
        f"{counted(result.notes, 'commit')}, and the notes' local history."
    )
    if result.shared_steps:
        say(
            f"Kept {counted(result.shared_steps, 'step')} that "
            f"{', '.join(commit[:7] for commit in result.sharing)} also has. "
            "Forget the session to remove those too."
        )
    say("Git keeps the unreachable objects here until `git gc --prune=now`.")
