import json
import sys
from typing import Any, get_args

import click

from lsp_recorder.annotating.annotate import annotate_commit, annotate_session
from lsp_recorder.annotating.stated import read_stated
from lsp_recorder.cli.output import Decorator, hurry_inside_an_agent, say
from lsp_recorder.git.history import one_commit
from lsp_recorder.model.activity import Area, Deed
from lsp_recorder.model.base import MAX_NESTING, Json, RecorderError, is_too_deep
from lsp_recorder.model.gate import QUESTIONS, flag
from lsp_recorder.record.workspace import Workspace


def _questions() -> Decorator:
    def add(command: Any) -> Any:
        for key, question in reversed(QUESTIONS.items()):
            command = click.option(flag(key), help=f"{question.capitalize()}.")(command)
        return command

    return add


@click.command()
@click.option("--summary", help="The change, in one sentence.")
@click.option("--subject", "subjects", multiple=True, help="A keyword. Give up to five.")
@click.option("--area", metavar="|".join(get_args(Area)), help="Where the change is.")
@click.option("--action", metavar="|".join(get_args(Deed)), help="What it does.")
@click.option("--scope", help="Such as component, page, api, migration or service.")
@_questions()
@click.option("--reviewer", help="Who gives the verdict, such as security.")
@click.option("--verdict", help="The reviewer's verdict, such as pass.")
@click.option("--note", help="The reviewer's note.")
@click.option("--commit", metavar="COMMIT", help="Add to this commit, not to the running session.")
@click.option("--session", metavar="ID", help="Add to this session.")
def annotate(commit: str | None, session: str | None, **flags: Any) -> None:
    """State the reasons for a change, or a reviewer's verdict.

    With no flag it reads one JSON object from stdin, whose keys are summary, subjects, area,
    action, scope, pattern, alternatives, edge_cases, tests, regressions, solves and verdicts (a
    list of reviewer, verdict and note). What is too long is trimmed, never refused.
    """
    workspace = Workspace.at()
    hurry_inside_an_agent(workspace)
    given = {key: value for key, value in flags.items() if value} or _from_stdin()
    if verdict := {key: given.pop(key) for key in ("reviewer", "verdict", "note") if key in given}:
        given["verdicts"] = [verdict]
    stated = read_stated(given, workspace.redactor)
    if not stated.steps():
        raise RecorderError(
            " ".join(["Nothing to add.", *stated.remarks, "See `lsp-recorder annotate --help`."])
        )
    if commit:
        target = one_commit(workspace.repo, commit)
        annotate_commit(workspace, stated, target)
        place = f"commit {target[:7]}"
    else:
        place = f"session {annotate_session(workspace, stated, session).root.id[:8]}"

    say(f"Added to {place}: {stated.parts()}.")
    for remark in stated.remarks:
        say(remark)


def _from_stdin() -> Json:
    try:
        given = json.loads(
            (b"" if sys.stdin.isatty() else sys.stdin.buffer.read().strip()) or b"{}", strict=False
        )
    except (ValueError, RecursionError) as error:
        raise RecorderError(f"The input is not valid JSON: {error}. Nothing was added.") from None
    if not isinstance(given, dict):
        raise RecorderError('The input must be one JSON object, such as {"summary": "…"}.')
    if is_too_deep(given):
        raise RecorderError(f"The input is nested over {MAX_NESTING} deep. Nothing was added.")
    return given
