import click

from lsp_recorder.cli import complete
from lsp_recorder.cli.output import say
from lsp_recorder.model.phrases import counted
from lsp_recorder.record.catch_up import settled
from lsp_recorder.record.commands.forget import forget_commit, forget_ids
from lsp_recorder.record.query.by_name import session_or_commit
from lsp_recorder.record.workspace import Workspace

_OUT_OF_REACH = """\
Git keeps the unreachable objects until `git gc --prune=now`.
If the record was ever synced, this cannot reach:
  - other clones and the remote's notes. Run `lsp-recorder sync`, and have each clone sync.
  - the history of the remote's notes. To drop that, sync, then run
      git push REMOTE --delete refs/notes/lsp-recorder refs/notes/lsp-recorder-process
    (and -transcript, if it exists), sync again, and have the host collect garbage.
Treat any secret that was synced as leaked, and replace it."""


@click.command()
@click.argument("name", metavar="SESSION|COMMIT", shell_complete=complete.refs)
def forget(name: str) -> None:
    """Remove a session, or a commit's record, for good."""
    workspace = Workspace.at()
    with settled(workspace) as held:
        kind, found = session_or_commit(workspace, name)
        result = forget_commit(held, found) if kind == "commit" else forget_ids(held, {found})
    what = f"the record of {found[:7]}" if kind == "commit" else f"session {found}"
    say(
        f"Removed {what} from the journals, the notes of {counted(result.notes, 'commit')}, "
        "and the notes' local history."
    )
    if result.shared_steps:
        say(
            f"Kept {counted(result.shared_steps, 'step')} that "
            f"{', '.join(c[:7] for c in result.sharing)} also has. "
            "Forget the session to remove those too."
        )
    say(_OUT_OF_REACH)
