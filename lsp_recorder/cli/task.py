import sys

import click

from lsp_recorder.cli.output import emit, format_option, progress, say
from lsp_recorder.git.history import one_commit
from lsp_recorder.model.base import Json, RecorderError
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.render.as_json import dumps
from lsp_recorder.render.table import as_table
from lsp_recorder.setup import git_side
from lsp_recorder.tasks import gates, work
from lsp_recorder.tasks.close import close as close_task
from lsp_recorder.tasks.commands import DEFAULT_SECONDS
from lsp_recorder.tasks.contract import TaskContract, checked_id
from lsp_recorder.tasks.new_contract import write_contract
from lsp_recorder.tasks.next_step import next_step
from lsp_recorder.tasks.task import Task, open_task, task_ids

Many = tuple[str, ...]
_name = click.argument("name", required=False, metavar="[ID]")


@click.group()
def task() -> None:
    """Run agent work under a contract, with gates and a review packet."""


@task.command()
@click.argument("name", metavar="ID")
@click.option("--goal", metavar="TEXT", help="What the task is for.")
@click.option("--setup", multiple=True, metavar="COMMAND", help="What prepares a new checkout.")
@click.option("--base", default="HEAD", metavar="COMMIT", help="The default is HEAD.")
@click.option("--branch", help="The default is task/ID.")
@click.option("--allow", multiple=True, metavar="GLOB", help="What may change.")
@click.option("--deny", multiple=True, metavar="GLOB", help="What may not.")
@click.option("--acceptance", multiple=True, metavar="COMMAND", help="What must pass.")
@click.option("--stop-when", multiple=True, metavar="TEXT", help="When to stop and ask.")
@click.option("--evidence", multiple=True, metavar="NAME", help="What must be shown, such as ui.")
@click.option("--fail-on", multiple=True, metavar="KIND", help="A finding that fails the gate.")
def new(
    name: str, base: str, branch: str | None, goal: str | None, acceptance: Many, **lists: Many
) -> None:
    """Write a contract, or a commented template."""
    repo = Workspace.at().repo
    contract = TaskContract(
        checked_id(name),
        one_commit(repo, base),
        branch or f"task/{name}",
        acceptance=[(c, c) for c in acceptance],
        goal=goal,
        **{k: list(v) for k, v in lists.items()},
    )
    write_contract(repo.root, contract)
    advice = "Run" if acceptance else "Fill it in, then run"
    say(f"Wrote {contract.folder}/task.yaml. {advice} `lsp-recorder task start {name}`.")


@task.command()
@click.argument("name", metavar="ID")
@click.argument("command", nargs=-1, metavar="[-- AGENT COMMAND…]")
@click.option("--pin", is_flag=True, help="Pin the contract again, as it is now written.")
def start(name: str, command: Many, pin: bool) -> None:
    """Make the branch and its worktree, and run the agent there. Again, it resumes."""
    workspace = Workspace.at()
    with open_task(workspace, name) as found:
        worktree = work.start(found, pin)
        for line in git_side.install_for_a_task(workspace):
            say(line)
        say(f"Task {name} is on {found.contract.branch}, in {worktree}")
        with progress() as show:
            work.set_up(found, worktree, show)
        agent = work.launch(found, worktree, command) if command else None
    if agent:
        _say_state(work.hand_over(workspace, name, agent))
        sys.exit(1 if agent.returncode else 0)


@task.command()
@_name
@click.option("--done", multiple=True, metavar="TEXT", help="Something that is complete.")
@click.option(
    "--next", "following", multiple=True, metavar="TEXT", help="What remains; it replaces the list."
)
@click.option("--risk", multiple=True, metavar="TEXT", help="An open risk, for the packet.")
@click.option(
    "--evidence",
    multiple=True,
    metavar="NAME=VALUE",
    help="Such as route=/cart. artifact=FILE copies the file.",
)
def checkpoint(name: str | None, done: Many, following: Many, risk: Many, evidence: Many) -> None:
    """Note what is complete and what is next."""
    with open_task(Workspace.at(), name) as found:
        work.note_progress(found, done, following, risk, evidence)
    _say_state(found)


@task.command()
@_name
@click.option("--reason", required=True, help="What a person must answer.")
def block(name: str | None, reason: str) -> None:
    """Stop, with a reason for a person to answer."""
    with open_task(Workspace.at(), name) as found:
        work.block(found, reason)
    _say_state(found)


@task.command()
@_name
@click.option(
    "--time-limit",
    default=DEFAULT_SECONDS,
    type=click.IntRange(1),
    metavar="SECONDS",
    help=f"For each command. The default is {DEFAULT_SECONDS}.",
)
def check(name: str | None, time_limit: int) -> None:
    """Run the gates on the committed head, and write the packet."""
    with open_task(Workspace.at(), name) as found:
        pass
    with progress() as show:
        found = gates.check(found, time_limit, show)
    for failure in found.state.verdict.failures if found.state.verdict else ():
        say(f"Failed: {failure}")
    say(
        f"The gates {'passed' if found.passed else 'did not pass'}. See "
        f"{found.contract.folder}/review.md."
    )
    _say_state(found)
    sys.exit(0 if found.passed else 1)


@task.command()
@_name
def accept(name: str | None) -> None:
    """Accept the task. This is a person's decision."""
    with open_task(Workspace.at(), name) as found:
        reason = work.accept(found)
    if reason:
        say(f"Task {found.id} is not accepted: {reason}.", err=True)
        sys.exit(1)
    _say_state(found)


@task.command()
@_name
def close(name: str | None) -> None:
    """Remove the worktree, unless work would be lost. The branch and the packet stay."""
    with open_task(Workspace.at(), name) as found:
        reason = close_task(found)
    if reason:
        say(f"Task {found.id} is not closed: {reason}.", err=True)
        sys.exit(1)
    say(f"Task {found.id} has no worktree now. Its branch {found.contract.branch} is kept.")


@task.command()
@_name
@format_option()
def status(name: str | None, form: str) -> None:
    """Show each task's state, who must act, and the next step."""
    workspace = Workspace.at()
    if name:
        _show_one(_facts(Task(workspace, name)), form)
    else:
        _show_all([_facts_or_problem(workspace, each) for each in task_ids(workspace)], form)


def _show_one(facts: Json, form: str) -> None:
    if form == "json":
        emit(dumps(facts))
        return
    for key, value in facts.items():
        if value:
            words = "; ".join(value) if isinstance(value, list) else str(value)
            say(f"{key:10}{words}".replace("\n", " "))


def _show_all(listed: list[Json], form: str) -> None:
    if form == "json":
        emit(dumps({"tasks": listed}))
    elif listed:
        cells = [[facts[key] for key in ("id", "status", "who", "step")] for facts in listed]
        emit(as_table(("Task", "State", "Who", "Next step"), cells))
    else:
        emit("No tasks. See `lsp-recorder task new --help`.\n")


def _facts_or_problem(workspace: Workspace, name: str) -> Json:
    """One unfinished contract hides no other task."""
    try:
        return _facts(Task(workspace, name))
    except RecorderError as error:
        return {"id": name, "status": "planned", "who": "person", "step": str(error)}


def _facts(found: Task) -> Json:
    point, (who, step) = found.state.checkpoint, next_step(found)
    return {
        "id": found.id,
        "goal": found.contract.goal,
        "status": point.status,
        "who": who,
        "step": step,
        "worktree": found.worktree and str(found.worktree),
        "branch": found.contract.branch,
        "base": point.baseCommit,
        "head": point.headCommit,
        "completed": point.completed,
        "next": point.next,
        "sessions": found.sessions(),
    }


def _say_state(found: Task) -> None:
    who, step = next_step(found)
    status = found.state.checkpoint.status
    state = "needs review" if status == "needs-review" else f"is {status}"
    say(f"Task {found.id} {state}. Next, for {'you' if who == 'person' else 'the agent'}: {step}")
