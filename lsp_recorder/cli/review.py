import os
import re
import sys
from functools import partial
from pathlib import Path

import click

from lsp_recorder.cli import complete
from lsp_recorder.cli.output import (
    all_option,
    current_workspace,
    emit,
    emit_outline,
    format_option,
    output_option,
    progress,
    say,
    time_limit_option,
)
from lsp_recorder.git.history import branch_of, commits_in, own_range
from lsp_recorder.git.remote import site_of
from lsp_recorder.git.repo import Repo
from lsp_recorder.model.base import RecorderError
from lsp_recorder.model.finding_kinds import KINDS, parse_kinds
from lsp_recorder.model.review import Review
from lsp_recorder.record.query.paths import path_in_repository
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.render.as_json import dumps, review_json
from lsp_recorder.render.code_quality import as_code_quality
from lsp_recorder.render.markdown import as_comment
from lsp_recorder.render.pull_request import comment_of
from lsp_recorder.render.review import review_of, so_far_of
from lsp_recorder.review.dismiss import dismiss as dismiss_findings
from lsp_recorder.review.gate import gate_of
from lsp_recorder.review.last_review import keep_for_branch, last_reviewed_with
from lsp_recorder.review.past_reviews import remember
from lsp_recorder.review.subject import Subject


@click.command(epilog="\b\nThe kinds of finding:\n" + "\n".join(f"  {kind}" for kind in KINDS))
@click.argument("name", required=False, metavar="[COMMIT|RANGE]", shell_complete=complete.refs)
@click.option(
    "--fail-on",
    default="",
    metavar="KIND,…",
    shell_complete=complete.kinds,
    help="Exit 1 if there is such a finding. Exit 2 if a server is missing or stops, "
    "or a commit names an agent and has no record.",
)
@click.option("--uncommitted", is_flag=True, help="Review the working tree against HEAD.")
@click.option(
    "--dismiss",
    multiple=True,
    metavar="PATH:LINE|ID",
    help="Dismiss the findings at this place, or the one with this id.",
)
@click.option("--reason", help="Why it is dismissed.")
@all_option()
@time_limit_option()
@format_option("markdown", "html", "sarif", "codequality")
@output_option()
def review(
    name: str | None,
    fail_on: str,
    uncommitted: bool,
    dismiss: tuple[str, ...],
    reason: str | None,
    in_full: bool,
    time_limit: int,
    form: str,
    output: Path | None,
) -> None:
    """Show what the agent never saw: unseen callers, new errors and more.

    It asks the real language server, on temporary checkouts. The default is HEAD.
    """
    from lsp_recorder.review import run

    kinds = parse_kinds(fail_on)
    if bool(dismiss) != bool(reason):
        raise click.UsageError("Give both, as in: --dismiss shop/cart.py:5 --reason 'Dead code'")
    if uncommitted and (name or dismiss):
        raise click.UsageError(
            "--uncommitted reviews the working tree. Leave out the commit and --dismiss."
        )
    workspace = current_workspace(may_fetch=True)
    named = [_from_the_root(workspace, each) for each in dismiss]
    subject = _working_tree(workspace) if uncommitted else _committed(workspace, name, named)
    is_read_here = form == "text" and not output
    with progress(partial(so_far_of, subject.record) if is_read_here else None) as show:
        result = run.review(subject, time_limit, show)
    if reason:
        dismiss_findings(subject, result.record.findings, named, reason)
    if not uncommitted:
        remember(subject, result)
        keep_for_branch(subject, result)

    _show(result, subject, form, in_full, output)
    if name:
        _offer_the_branch(workspace.repo, name)
    status, words = gate_of(result, kinds)
    if kinds:
        say(words, err=True)
    sys.exit(status)


def _working_tree(workspace: Workspace) -> Subject:
    from lsp_recorder.review.uncommitted import uncommitted

    return uncommitted(workspace)


def _from_the_root(workspace: Workspace, name: str) -> str:
    """A place may also be typed from the current folder, or with a column."""
    path, *numbers = re.split(r":(?=\d+(?::\d+)?$)", name)
    if not os.path.isfile(path):
        return name
    return ":".join([path_in_repository(workspace.repo.root, path, "."), *numbers[:1]])


def _committed(workspace: Workspace, name: str | None, to_dismiss: list[str]) -> Subject:
    """With no name, findings are dismissed in the commits whose review printed them."""
    if to_dismiss and not name and (subject := last_reviewed_with(workspace, to_dismiss)):
        return subject
    return _commits(workspace, name or "HEAD")


def _commits(workspace: Workspace, name: str) -> Subject:
    commits = commits_in(workspace.repo, name)
    if not commits:
        raise RecorderError(f"There is no commit in {name}. Try main..HEAD on a branch, or HEAD.")
    subject = Subject.of_commits(workspace, commits)
    subject.record.branch = branch_of(workspace.repo, name)
    if len(subject.parts) > len(commits):
        say(f"{name} is a merge, so this reviews the branch that it brought in.", err=True)
    if name.endswith(("HEAD", "..")) and workspace.store.waiting():
        advice = "`lsp-recorder review --uncommitted` has it"
        say(f"An agent's uncommitted work is not part of this review: {advice}.", err=True)
    return subject


def _offer_the_branch(repo: Repo, name: str) -> None:
    """As in git, a branch's name stands for one commit. A clean one must not pass for all."""
    if name == "HEAD" or ".." in name or not branch_of(repo, f"..{name}"):
        return
    whole = own_range(repo, name)
    if (count := len(commits_in(repo, whole))) > 1:
        say(
            f"That was only the last of {count} commits on {name}. "
            f"For all of them, run `lsp-recorder review {whole}`.",
            err=True,
        )


def _show(result: Review, subject: Subject, form: str, in_full: bool, output: Path | None) -> None:
    if form == "json":
        emit(dumps(review_json(result)), output)
    elif form == "html":
        from lsp_recorder.render.page.build import as_html

        emit(as_html(result.record, subject, result), output)
    elif form == "sarif":
        from lsp_recorder.render.sarif import as_sarif

        emit(as_sarif(result, subject.first_path), output)
    elif form == "codequality":
        emit(as_code_quality(result, subject.first_path), output)
    elif form == "markdown":
        site = None if result.record.is_uncommitted else site_of(subject.workspace.repo)
        emit(as_comment(comment_of(result, subject), site), output)
    else:
        emit_outline(review_of(result, in_full), output, brief=not in_full)
