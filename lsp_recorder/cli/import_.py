import sys

import click

from lsp_recorder.cli import complete
from lsp_recorder.cli.output import emit, progress, say
from lsp_recorder.git.history import commits_in
from lsp_recorder.importing import import_sessions as importing
from lsp_recorder.importing.find_repositories import find_repositories
from lsp_recorder.importing.share_imported import local_records, local_words, share_imported
from lsp_recorder.model.base import RecorderError
from lsp_recorder.model.notes import Note
from lsp_recorder.model.phrases import clipped, counted
from lsp_recorder.record.catch_up import settle
from lsp_recorder.record.notes.words import Words, words_in
from lsp_recorder.record.notes.write import infos_for
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.render.words import words_as_text
from lsp_recorder.setup.for_user import refuse_if_excluded

_LISTED = 10


@click.command("import")
@click.argument("name", metavar="[RANGE]", required=False, shell_complete=complete.refs)
@click.option(
    "--dry-run", is_flag=True, help="Show which commits would get a record, or be shared."
)
@click.option("--share", is_flag=True, help="Let `sync` send the imported records.")
@click.option(
    "--global", "is_global", is_flag=True, help="Do it in each repository that they name."
)
def import_(name: str | None, dry_run: bool, share: bool, is_global: bool) -> None:
    """Make records for past commits, from the agents' own transcripts.

    RANGE is a commit or a range such as main..HEAD. The default is every local branch. The records
    stay in this clone until you give --share.
    """
    if is_global and (name or share):
        raise RecorderError("RANGE and --share are for one repository. Leave out --global there.")
    if is_global:
        _import_everywhere(dry_run)
    else:
        _import_here(name, dry_run, share)


def _import_everywhere(dry_run: bool) -> None:
    """One repository that fails does not stop the others."""
    with progress() as show:
        repositories = find_repositories(show)
    if not repositories:
        say("The agents' transcripts name no git repository, other than those that are left out.")

    has_failed = False
    for repo in repositories:
        try:
            with progress() as show:
                result = importing.import_sessions(
                    Workspace(repo), None, dry_run, show, symbols=False
                )
        except (RecorderError, OSError) as error:
            has_failed = True
            say(f"{repo.root}: {error}", err=True)
            continue
        for problem in result.problems:
            say(f"Skipped: {problem}", err=True)
        verb = "would make" if dry_run else "made"
        sessions = counted(len(result.search.sessions), "session")
        say(f"{repo.root}: {verb} {counted(len(result.new), 'record')} from {sessions}.")

    if repositories and not dry_run:
        say("They stay on this machine. In one of those folders, try `lsp-recorder log`.")
    sys.exit(2 if has_failed else 0)


def _import_here(name: str | None, dry_run: bool, share: bool) -> None:
    workspace = Workspace.at()
    refuse_if_excluded(workspace)
    only = commits_in(workspace.repo, name) if name else None
    settle(workspace)
    earlier = local_records(workspace, only)
    free = local_words if dry_run else share_imported
    # Before the import, which may add words to these that nobody has read.
    freed = free(workspace, earlier) if share else {}
    with progress() as show:
        result = importing.import_sessions(workspace, only, dry_run, show)

    for problem in result.problems:
        say(f"Skipped: {problem}", err=True)
    _tell_found(result)
    _tell_new(result, dry_run)
    if completed := len(result.with_new_passages):
        verb = "Would add" if dry_run else "Added"
        say(f"{verb} what was said and decided to {counted(completed, 'earlier record')}.")

    # Someone who imported, and then read the records, has not read those that are new.
    if share and (name or not earlier):
        new = result.new.keys() - earlier
        freed |= _drafted_words(result, new) if dry_run else share_imported(workspace, new)
    if share:
        _tell_shared(workspace, freed, dry_run)

    local = local_records(workspace, only)
    if local and not dry_run:
        say(
            f"Kept here, whatever `sync` does: {counted(len(local), 'imported record')}. "
            "`lsp-recorder import --share --dry-run` lists them, and `--share` lets them leave."
        )


def _drafted_words(result: importing.Imported, commits: set[str]) -> dict[str, list[Words]]:
    words = {}
    for commit in commits:
        draft = result.drafts[commit]
        words[commit] = words_in(Note(draft.process.lines | draft.transcript.lines), Note())
    return words


def _tell_shared(workspace: Workspace, freed: dict[str, list[Words]], dry_run: bool) -> None:
    if not freed:
        say("There is no imported record to share.")
        return
    records = counted(len(freed), "record")
    if dry_run:
        say(f"Would share {records}:")
    else:
        say(f"Shared {records}, to leave with the next `lsp-recorder sync`:")
    for info in sorted(infos_for(workspace, sorted(freed)), key=lambda info: -info.time):
        emit(words_as_text(info, freed[info.id]))


def _tell_found(result: importing.Imported) -> None:
    search = result.search
    if search.sessions:
        say(f"Found {counted(len(search.sessions), 'session')} in the agents' transcripts.")
    else:
        say("The agents' transcripts have no session to import for this repository.")
    if search.recorded:
        say(f"Besides, the hooks have recorded {counted(len(search.recorded), 'session')} already.")
    if search.sessions and not result.linked:
        say("None of these commits holds their edits. `attach COMMIT --session ID` links by hand.")
    elif search.sessions and not result.new and not result.with_new_passages:
        say(f"Nothing is new: {counted(len(result.linked), 'commit')} had a record already.")


def _tell_new(result: importing.Imported, dry_run: bool) -> None:
    newest_first = sorted(result.new.values(), key=lambda info: -info.time)
    if not newest_first:
        return
    verb = "Would make" if dry_run else "Made"
    say(f"{verb} a record for {counted(len(newest_first), 'commit')}:")
    listed = newest_first if dry_run else newest_first[:_LISTED]
    for info in listed:
        say(f"  {info.id[:7]}  {clipped(info.subject, 70)}")
    if len(listed) < len(newest_first):
        say(f"  and {len(newest_first) - len(listed)} more (see `lsp-recorder log`)")

    if result.queued:
        say(
            f"A language server is working out the symbols of {counted(result.queued, 'commit')} "
            "in the background. It runs none of the project's code."
        )
    if not dry_run:
        say(f"Try: lsp-recorder report {newest_first[0].id[:7]}")
