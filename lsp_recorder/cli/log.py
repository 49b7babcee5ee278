import click

from lsp_recorder.cli import complete
from lsp_recorder.cli.output import current_workspace, emit, format_option, say, terminal_width
from lsp_recorder.git.history import CommitInfo, commits_in
from lsp_recorder.git.notes import SUMMARY
from lsp_recorder.git.repo import Repo
from lsp_recorder.model.notes import Summary
from lsp_recorder.model.record import Record
from lsp_recorder.record.notes.read import records_of
from lsp_recorder.record.notes.stored import StoredNotes
from lsp_recorder.record.query.listing import summaries
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.render.as_json import dumps
from lsp_recorder.render.log import Entry, entry_json, log_table
from lsp_recorder.review.evidence import add_findings
from lsp_recorder.review.past_reviews import standing_of

_RECENT, _MOST_SEARCHED = 20, 10_000


@click.command()
@click.argument("name", required=False, metavar="[RANGE]", shell_complete=complete.refs)
@click.option(
    "-n", "--limit", type=click.IntRange(1, 10**9), metavar="N", help="List the last N only."
)
@format_option()
def log(name: str | None, limit: int | None, form: str) -> None:
    """List commits, with what was asked and whether tests passed.

    The default is the last 20. Once you have run `review` on one, its findings are counted too.
    """
    workspace = current_workspace()
    commits = _newest_first(workspace.repo, name, limit)
    entries = [
        _entry(workspace, *summary, record)
        for summary, record in zip(
            summaries(workspace, commits), records_of(workspace, commits), strict=True
        )
    ]

    if form == "json":
        emit(dumps({"commits": list(map(entry_json, entries))}))
    elif not entries:
        say("No commits.")
    else:
        emit(log_table(entries, terminal_width()))
        if not any(entry.record.sessions for entry in entries):
            _point_to_records(workspace.repo, commits[0])


def _point_to_records(repo: Repo, tip: str) -> None:
    """After an import, the recorded commits may all be older than those that were listed."""
    recorded = set(StoredNotes(repo).commits(SUMMARY))
    earlier = _newest_first(repo, tip, _MOST_SEARCHED) if recorded else []
    if latest := next((commit for commit in earlier if commit in recorded), None):
        command = f"lsp-recorder log {latest[:7]}"
        say(f"None of these has a record. For the latest that do, run `{command}`.", err=True)


def _entry(
    workspace: Workspace, info: CommitInfo, sessions: list[Summary], record: Record
) -> Entry:
    if record.sessions:
        add_findings(workspace, record)
    return Entry(info, sessions, record, standing_of(workspace.store, record))


def _newest_first(repo: Repo, name: str | None, limit: int | None) -> list[str]:
    if not name and not repo.commit_id("HEAD"):
        return []
    is_range = ".." in (name or "")
    return commits_in(repo, name or "HEAD", limit or (None if is_range else _RECENT))[::-1]
