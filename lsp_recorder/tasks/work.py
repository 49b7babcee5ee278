"""Starting, noting progress on, blocking and accepting a task."""

import os
import shutil
import signal
import subprocess
from collections.abc import Callable
from pathlib import Path

import psutil

from lsp_recorder.annotating.annotate import add_to_commit
from lsp_recorder.capture import layout
from lsp_recorder.capture.agent_habits import calling_sessions
from lsp_recorder.git import hooks
from lsp_recorder.git.repo import Repo
from lsp_recorder.model.base import RecorderError
from lsp_recorder.record.catch_up import caught_up
from lsp_recorder.record.notes.read import records_of
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.tasks.brief import brief
from lsp_recorder.tasks.commands import DEFAULT_SECONDS, CommandRunner
from lsp_recorder.tasks.environment import Environment
from lsp_recorder.tasks.ignored_files import noting_what_setup_makes
from lsp_recorder.tasks.packet import write_packet
from lsp_recorder.tasks.records import contract_step
from lsp_recorder.tasks.task import Task, open_task, task_here

IN_TASK = "LSP_RECORDER_TASK"
MAX_ARTIFACT_BYTES = 50 << 20


def is_agent(workspace: Workspace) -> bool:
    return IN_TASK in os.environ or bool(calling_sessions(str(workspace.store.path)))


def start(task: Task, repin: bool) -> Path:
    if pid := task.running_agent:
        raise RecorderError(
            f"An agent is already running on task {task.id} (pid {pid}). Wait for it, or end it."
        )
    if repin and is_agent(task.workspace):
        raise RecorderError(
            "Only a person can pin a contract. Run `task block` and say what it should allow."
        )
    if repin or not task.state.pin:
        task.pin()
    worktree = task.worktree or _make_worktree(task)
    point = task.state.checkpoint
    if point.status in ("planned", "blocked") or (repin and not task.passed):
        point.status, point.blockedBy = "running", None
    point.headCommit = Repo.at(worktree).commit_id("HEAD")
    task.mark(worktree)
    if not (worktree / task.contract.folder / "task.yaml").exists():
        task.write("task.yaml", task.text.encode("latin-1"))
    task.save()
    return worktree


def set_up(task: Task, worktree: Path, progress: Callable[[str], None]) -> None:
    """Once for each worktree, and again after a failure or a change to the commands."""
    if task.state.set_up_by != task.contract.setup:
        with noting_what_setup_makes(Repo.at(worktree)):
            CommandRunner(task, worktree, DEFAULT_SECONDS, progress).set_up()
        task.state.set_up_by = task.contract.setup
        task.save()


def _make_worktree(task: Task) -> Path:
    task.state.set_up_by = []
    repo, branch = task.repo, task.contract.branch
    main = repo.main_checkout()
    path = main.root.with_name(f"{main.root.name}-tasks") / task.id
    holders = [
        root
        for root in repo.checkouts
        if Repo.at(root).ask("symbolic-ref", "-q", "HEAD") == f"refs/heads/{branch}"
    ]
    if holders == [path]:  # a start that was cut short, or local state that was lost
        return path
    if holders:
        raise RecorderError(
            f"The branch {branch} is checked out at {holders[0]}. Switch that "
            "checkout to another branch first."
        )
    if task.head and not repo.is_ancestor(task.base, task.head):
        raise RecorderError(
            f"The branch {branch} exists, and does not come from the base "
            f"{task.base[:7]}. Name another in the contract."
        )
    exists = repo.commit_id(f"refs/heads/{branch}")
    what = [str(path), branch] if exists else ["-b", branch, str(path), task.head or task.base]
    repo.run(
        "worktree", "add", "-q", "--force", *what
    )  # forced only past a folder that was deleted
    for name in hooks.excluded(main):  # the agents' untracked set-up
        if (main.root / name).is_file() and not (path / name).exists():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(main.root / name, path / name)
    return path


def launch(task: Task, worktree: Path, command: tuple[str, ...]) -> subprocess.Popen[bytes]:
    """An agent whose hooks we have gets the brief by them. Any other can take it as {brief}."""
    text = brief(task.contract, task.state.checkpoint)
    env = Environment(task.repo, worktree).variables(os.environ)
    env |= {IN_TASK: task.id, f"{IN_TASK}_BRIEF": text}
    try:
        agent = subprocess.Popen(
            [word.replace("{brief}", text) for word in command], cwd=worktree, env=env
        )
    except OSError as error:
        raise RecorderError(
            f"Cannot start '{command[0]}': {error.strerror}. The worktree is ready at {worktree}."
        ) from None
    task.state.agent = agent.pid, psutil.Process(agent.pid).create_time()
    task.state.checkpoint.status = "running"
    task.save()
    return agent


def hand_over(workspace: Workspace, name: str, agent: subprocess.Popen[bytes]) -> Task:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the agent's to answer
    agent.wait()
    with open_task(workspace, name) as task:
        task.state.agent = None
        task.save()
    return task


def note_progress(
    task: Task,
    done: tuple[str, ...],
    following: tuple[str, ...],
    risks: tuple[str, ...],
    evidence: tuple[str, ...],
) -> None:
    point, clean = task.state.checkpoint, task.workspace.redactor.secrets
    point.completed = list(dict.fromkeys([*point.completed, *map(clean, done)]))
    point.next = [*map(clean, following)] or [
        item for item in point.next if item not in point.completed
    ]
    point.risks = list(dict.fromkeys([*point.risks, *map(clean, risks)]))
    for entry in evidence:
        name, _, value = entry.partition("=")
        if not name or not value:
            raise RecorderError(
                f"'{entry}' is not NAME=VALUE, such as route=/cart or artifact=shot.png."
            )
        if name == "artifact":
            if not os.path.isfile(value) or os.path.getsize(value) > MAX_ARTIFACT_BYTES:
                raise RecorderError(
                    f"The artifact '{value}' must be a file of at most "
                    f"{MAX_ARTIFACT_BYTES >> 20} MB."
                )
            content, value = Path(value).read_bytes(), f"evidence/artifacts/{Path(value).name}"
            task.write(value, content)
            point.evidence = list(dict.fromkeys([*point.evidence, value]))
        point.preview[name] = clean(value)
    task.save()
    write_packet(task)


def block(task: Task, reason: str) -> None:
    point = task.state.checkpoint
    point.status, point.blockedBy = "blocked", task.workspace.redactor.secrets(reason)
    task.save()
    write_packet(task)


def accept(task: Task) -> str | None:
    """Gives the reason if it cannot be accepted."""
    point = task.state.checkpoint
    if is_agent(task.workspace):
        return "accepting is a person's decision"
    if point.status == "blocked":
        return f"it is blocked: {point.blockedBy}"
    if not task.passed:
        return (
            "the gates have not passed on the present head. Run "
            f"`lsp-recorder task check {task.id}`"
        )
    if missing := task.missing_evidence():
        return (
            f"evidence is missing: {', '.join(missing)}. Add it with `task "
            f"checkpoint {task.id} --evidence NAME=VALUE`"
        )
    point.status = "accepted"
    task.save()
    write_packet(task)
    return None


def after_commit(workspace: Workspace) -> None:
    """The checkpoint follows the commit, and the commit's record gets the contract."""
    with open_task(workspace, None) as task:
        task.save()
    with caught_up(workspace) as held:
        if task.head and records_of(workspace, [task.head])[0].sessions:
            add_to_commit(held, [contract_step(task)], task.head)


def refusal(workspace: Workspace, paths: list[str]) -> str | None:
    """Why an edit to these files must not happen, if they are in a task's worktree."""
    for path in paths:
        worktree = layout.find_worktree(path)
        if (
            worktree
            and worktree.store == str(workspace.store.path)
            and (name := task_here(repo := Repo(worktree)))
        ):
            contract, inside = Task(workspace, name).contract, worktree.relative(path)
            is_refused = (
                not contract.permits(inside)
                and not os.path.isdir(path)
                and not repo.ignored({inside})
            )
            if is_refused or inside == f"{contract.folder}/task.yaml":
                return (
                    f"{inside} is outside the scope of task {name}, "
                    "which only a person can change. "
                    "If the work needs it, run `lsp-recorder task block "
                    "--reason '…'` and end your turn."
                )
    return None
