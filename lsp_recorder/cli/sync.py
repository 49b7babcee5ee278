from dataclasses import asdict

import click

from lsp_recorder.cli import complete
from lsp_recorder.cli.output import emit, format_option, say
from lsp_recorder.git.history import on_a_branch
from lsp_recorder.git.remote import Remote, default_remote
from lsp_recorder.importing.share_imported import local_records
from lsp_recorder.model.base import Json
from lsp_recorder.model.phrases import counted, first_few
from lsp_recorder.record.notes.write import infos_for
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.render.as_json import dumps
from lsp_recorder.render.words import words_as_text
from lsp_recorder.setup import git_side
from lsp_recorder.sharing.sync import Synced
from lsp_recorder.sharing.sync import sync as sync_notes


@click.command()
@click.argument("remote", required=False, shell_complete=complete.remotes)
@click.option("--fetch", is_flag=True, help="Only receive.")
@click.option("--dry-run", is_flag=True, help="Show every word that would leave, and send nothing.")
@format_option()
def sync(remote: str | None, fetch: bool, dry_run: bool, form: str) -> None:
    """Exchange records with a remote.

    It sends only the notes of commits that the remote has, and never forces.
    """
    workspace = Workspace.at()
    workspace.repo.may_fetch = True
    name = remote or default_remote(workspace.repo)
    result = sync_notes(workspace, Remote(workspace.repo, name), not fetch, dry_run)
    if not dry_run:
        git_side.add_reminder(workspace.repo)
    if form == "json":
        emit(dumps({"remote": name, "dry_run": dry_run, **_as_json(result, dry_run)}))
        return

    receive, send = ("Would receive", "Would send") if dry_run else ("Received", "Sent")
    say(f"{receive} {counted(len(result.received), 'record')} from {name}.")
    if not fetch:
        say(f"{send} {counted(len(result.sent), 'record')}.")
    if dry_run:
        _list_words(workspace, result)
    _tell_what_stayed(workspace, result, name)


def _as_json(result: Synced, dry_run: bool) -> Json:
    fields = asdict(result)
    words = fields.pop("words")
    lists = {key: sorted(commits) for key, commits in fields.items()}
    return lists | {"words": words} if dry_run else lists


def _list_words(workspace: Workspace, result: Synced) -> None:
    for info in sorted(infos_for(workspace, list(result.sent)), key=lambda info: -info.time):
        emit(words_as_text(info, result.words[info.id], result.sent[info.id]))
    if any(result.words.values()):
        say("To keep a prompt or a statement back, run `lsp-recorder forget ID` with its id.")


def _tell_what_stayed(workspace: Workspace, result: Synced, name: str) -> None:
    if unpushed := on_a_branch(workspace.repo, result.held_back):  # not those that were rewritten
        say(
            f"Held back {counted(len(unpushed), 'record')}: {name} does not have "
            f"{first_few([commit[:7] for commit in unpushed], 3)}. Push, then sync again."
        )
    if local := local_records(workspace, result.local):
        say(
            f"Kept {counted(len(local), 'imported record')} here. "
            "`lsp-recorder import --share` lets them leave."
        )
    if workspace.repo.is_shallow():
        say(
            "This clone is shallow. The records of older commits are kept, "
            "and can be read after `git fetch --unshallow`."
        )
