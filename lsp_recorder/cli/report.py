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
    say,
)
from lsp_recorder.git.checkout import uncommitted_paths
from lsp_recorder.git.remote import site_of
from lsp_recorder.model.base import RecorderError, stable_id
from lsp_recorder.model.record import Record
from lsp_recorder.record.notes.read import records_of
from lsp_recorder.record.query.export import for_export
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.render import exports
from lsp_recorder.render.as_json import dumps, report_json
from lsp_recorder.render.markdown import as_comment, as_markdown
from lsp_recorder.render.outline import Outline
from lsp_recorder.render.pull_request import description_of
from lsp_recorder.render.summary import summary_of
from lsp_recorder.render.timeline import timeline_of
from lsp_recorder.review.evidence import add_findings
from lsp_recorder.review.last_review import add_last_review
from lsp_recorder.review.subject import Subject
from lsp_recorder.tasks.records import judged_record


@click.command()
@click.argument(
    "name", required=False, metavar="[SESSION|COMMIT|RANGE|TASK]", shell_complete=complete.refs
)
@click.option("--steps", is_flag=True, help="Add the whole timeline.")
@all_option()
@format_option("markdown", "html", "commit-message", "session", "agent-trace")
@output_option()
def report(name: str | None, steps: bool, in_full: bool, form: str, output: Path | None) -> None:
    """Show what the agent was asked, looked up, ran and changed.

    With no argument, it shows the latest session, committed or not. A range as markdown is a
    description for its pull request.

    \b
    Three formats are exports:
      commit-message  a draft, for all uncommitted work
      session         writes .sessions/DATE-TITLE.md
      agent-trace     a commit's lines, as Agent Trace
    """
    workspace = current_workspace(may_fetch=True)
    if form == "commit-message" and name is None:
        record = _uncommitted_record(workspace)
    else:
        record = judged_record(workspace, name)

    if form == "json":
        emit(dumps(report_json(record)), output)
    elif form == "html":
        emit(_as_page(workspace, record), output)
    elif form == "commit-message":
        emit(exports.commit_message(for_export(workspace, record)), output)
    elif form == "session":
        _export_session(workspace, add_findings(workspace, for_export(workspace, record)), output)
    elif form == "agent-trace":
        emit(_as_agent_trace(workspace, record), output)
    elif form == "markdown" and ".." in (name or "") and not (steps or in_full):
        emit(_as_description(workspace, record), output)
    elif form == "markdown":
        emit(as_markdown(_outline(record, steps, in_full), site_of(workspace.repo)), output)
    else:
        emit_outline(_outline(record, steps, in_full), output, brief=not (steps or in_full))


def _uncommitted_record(workspace: Workspace) -> Record:
    from lsp_recorder.review.uncommitted import uncommitted

    return uncommitted(workspace).record if uncommitted_paths(workspace.repo) else Record()


def _outline(record: Record, with_steps: bool, in_full: bool) -> Outline:
    outline = summary_of(record, in_full or with_steps)
    if with_steps:
        outline.sections.append(timeline_of(record))
    return outline


def _as_description(workspace: Workspace, record: Record) -> str:
    if not record.commits:
        raise RecorderError(
            "There is no commit in that range, so nothing to describe. Try main..HEAD on a branch."
        )
    subject = Subject.of_commits(workspace, [commit.id for commit in record.commits])
    is_reviewed = add_last_review(subject, record)
    return as_comment(description_of(record, subject, is_reviewed), site_of(workspace.repo))


def _as_page(workspace: Workspace, record: Record) -> str:
    from lsp_recorder.render.page.build import as_html

    edge = workspace.repo.shallow_edge()
    commits = [commit.id for commit in record.commits if commit.id not in edge]
    subject = Subject.of_commits(workspace, commits) if commits else None
    return as_html(record, subject)


def _as_agent_trace(workspace: Workspace, record: Record) -> str:
    if not record.commits:
        raise RecorderError(
            "Agent Trace is about a commit's lines. Commit first, or name a commit."
        )
    return exports.agent_trace(records_of(workspace, [commit.id for commit in record.commits]))


def _export_session(workspace: Workspace, record: Record, output: Path | None) -> None:
    if not record.sessions:
        raise RecorderError("There is no session to export. See `lsp-recorder sessions`.")
    if output is None:
        session = record.sessions[0].id
        output = workspace.repo.root / ".sessions" / exports.session_file_name(record)
        if output.exists() and session[:8] not in output.read_text("utf-8"):
            output = output.with_stem(f"{output.stem}-{stable_id(session)[:6]}")
        output.parent.mkdir(exist_ok=True)
    emit(exports.session_markdown(record), output)
    say(f"Wrote {output}")
