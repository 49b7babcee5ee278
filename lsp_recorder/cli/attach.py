import click

from lsp_recorder.cli import complete
from lsp_recorder.cli.output import say
from lsp_recorder.git.history import one_commit
from lsp_recorder.importing.attach import attach_by_hand, attach_from
from lsp_recorder.record.workspace import Workspace


@click.command()
@click.argument("commit", default="HEAD", shell_complete=complete.refs)
@click.option("--session", metavar="ID", help="Link this session, whatever the commit holds.")
@click.option(
    "--from",
    "source",
    metavar="RANGE",
    shell_complete=complete.refs,
    help="Carry over the records of these commits.",
)
def attach(commit: str, session: str | None, source: str | None) -> None:
    """Attach a commit's record by hand, as the git hook does."""
    if session and source:
        raise click.UsageError("Give --session or --from, not both.")
    workspace = Workspace.at()
    target = one_commit(workspace.repo, commit)
    record = (
        attach_from(workspace, target, source)
        if source
        else attach_by_hand(workspace, target, session)
    )
    linked = record.roots()
    for each in linked:
        say(f"{target[:7]} has session {each.id[:8]} ({each.agent}): {each.reason}.")
    if not linked:
        say(
            f"{target[:7]} holds no recorded session's work, so it gets no note. "
            "--session ID links one anyway."
        )
