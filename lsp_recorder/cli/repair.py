import click

from lsp_recorder.cli import complete
from lsp_recorder.cli.output import current_workspace, emit, format_option, say
from lsp_recorder.git.history import commits_in
from lsp_recorder.model.phrases import counted
from lsp_recorder.render.as_json import dumps
from lsp_recorder.sharing.repair import repair as repair_records

_IN_JSON = ("commit", "source", "reason", "sure")
_RECENT = 100


@click.command()
@click.argument("name", required=False, metavar="[RANGE]", shell_complete=complete.refs)
@format_option()
def repair(name: str | None, form: str) -> None:
    """Find records that a rewrite left behind.

    For a forge's squash or rebase, another clone, or hooks that were off. It carries over the sure
    matches and lists the doubtful ones. The default range is the last 100 commits.
    """
    workspace = current_workspace(may_fetch=True, follows=False)  # it tells what it finds
    commits = commits_in(workspace.repo, name or "HEAD", None if name else _RECENT)
    matches = repair_records(workspace, commits)
    if form == "json":
        rows = [{key: getattr(match, key) for key in _IN_JSON} for match in matches]
        return emit(dumps({"matches": rows}))
    for match in sorted(matches, key=lambda match: not match.sure):
        commit, source = match.commit[:7], match.source[:7]
        if match.sure:
            say(f"{commit} now has the record of {source}: {match.reason}.")
        else:
            say(f"{commit} may come from {source}: {match.reason}. If it does:")
            say(f"  lsp-recorder attach {match.commit[:12]} --from {match.source}")
    if not matches:
        say(
            f"Found no record to bring over to {counted(len(commits), 'commit')}. "
            "`lsp-recorder sync --fetch` brings those of other clones."
        )
    if workspace.repo.is_shallow():
        say(
            "This clone is shallow, so older commits were not searched. "
            "Run `git fetch --unshallow`."
        )
    return None
