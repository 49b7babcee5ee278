"""Removes a task's worktree, if no work would be lost. The branch stays."""

import filecmp
import shutil
from contextlib import suppress
from pathlib import Path

from lsp_recorder.git.repo import Repo
from lsp_recorder.model.phrases import first_few
from lsp_recorder.record.catch_up import settle
from lsp_recorder.tasks.ignored_files import irreplaceable
from lsp_recorder.tasks.task import Task
from lsp_recorder.tasks.work import is_agent

_NAMED = 20


def close(task: Task) -> str | None:
    """Gives the reason if it cannot be closed."""
    worktree, main = task.worktree, task.repo.main_checkout()
    if worktree is None:
        return None
    if reason := _what_would_be_lost(task, worktree):
        return reason

    settle(task.workspace)  # events that wait may still need the worktree's files
    _keep_own_files(task, worktree, main)
    main.run("worktree", "remove", "--force", str(worktree))  # past the task's own files
    with suppress(OSError):  # it holds other tasks
        worktree.parent.rmdir()
    return None


def _what_would_be_lost(task: Task, worktree: Path) -> str | None:
    repo = Repo.at(worktree)
    if is_agent(task.workspace):
        return "closing is a person's decision"
    if pid := task.running_agent:
        return f"an agent is still running there (pid {pid})"
    if paths := task.uncommitted_in(worktree):
        return f"there is uncommitted work in {first_few(paths)}. Commit it, or discard it"
    if not repo.run("for-each-ref", "--count=1", "--contains", "HEAD", "refs/heads"):
        return "its HEAD is on no branch. Run `git switch -c NAME` there"
    if repo.submodules():
        return "the commits of its submodules would go with it. Push them, and deinit them there"

    contract = worktree / task.contract.folder / "task.yaml"
    is_edited = contract.is_file() and contract.read_bytes() != task.text.encode("latin-1")
    if is_edited and repo.run("status", "--porcelain", "--ignored", "--", str(contract)):
        return f"task.yaml was edited there. Pin it with `task start {task.id} --pin`, or undo that"

    unseen = irreplaceable(repo, repo.main_checkout())
    if paths := [path for path in unseen if not task.contract.is_own_file(path)]:
        return (
            f"git ignores {first_few(paths, _NAMED)} in {worktree}, so they would be lost. "
            "Move what you want to keep, and delete the rest"
        )
    return None


def _keep_own_files(task: Task, worktree: Path, main: Repo) -> None:
    """The packet and the evidence go to the main checkout. Nothing there is written over."""
    for file in (worktree / task.contract.folder).rglob("*"):
        path = file.relative_to(worktree)
        kept = main.root / path
        if not file.is_file() or not task.contract.is_own_file(str(path)) or kept.resolve() != kept:
            continue
        is_evidence = path.parent != Path(task.contract.folder)  # we write the rest to both
        while is_evidence and kept.exists() and not filecmp.cmp(file, kept, shallow=False):
            kept = kept.with_stem(f"{kept.stem}-worktree")
        if not kept.exists():
            kept.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(file, kept)
