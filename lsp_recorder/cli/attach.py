import click

from lsp_recorder.cli.output import say
from lsp_recorder.git.history import one_commit
from lsp_recorder.record.by_hand import attach_by_hand
from lsp_recorder.record.workspace import Workspace


@click.command()
@click.argument("commit", default="HEAD")
@click.option("--session", metavar="ID", help="Link this session, whatever the commit holds.")
def attach(commit: str, session: str | None) -> None:
    """Attach a commit's record by hand, as the git hook does."""
    workspace = Workspace.at()
    target = one_commit(workspace.repo, commit)
    linked = [s for s in attach_by_hand(workspace, target, session).sessions if s.parent is None]
    for each in linked:
        say(f"{target[:7]} has session {each.id[:8]} ({each.agent}): {each.reason}.")
    if not linked:
        say(
            f"{target[:7]} holds no recorded session's work, so it gets no note. "
            "--session ID links one anyway."
        )
