"""Finds a task wherever its files are, and keeps its one state."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

import psutil
from pydantic import ValidationError

from lsp_recorder.capture import layout
from lsp_recorder.git.objects import Objects
from lsp_recorder.git.repo import Repo
from lsp_recorder.model import formats
from lsp_recorder.model.base import RecorderError, json_line, parse_line, stable_id
from lsp_recorder.model.task_files import FOLDER
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.store.locks import locked
from lsp_recorder.tasks.brief import brief
from lsp_recorder.tasks.contract import TaskContract, checked_id, parse_contract
from lsp_recorder.tasks.state import Checkpoint, TaskState


def task_ids(workspace: Workspace) -> list[str]:
    files = (
        path for root in workspace.repo.checkouts for path in root.glob(f"{FOLDER}/*/task.yaml")
    )
    stored = (path.stem for path in workspace.store.entries("tasks") if path.suffix == ".json")
    return sorted({*(path.parent.name for path in files), *stored})


def task_here(repo: Repo) -> str | None:
    return (
        layout.read_text(f"{repo.worktree.git_dir}/{layout.TASK_FILE}").partition("\n")[0] or None
    )


@contextmanager
def open_task(workspace: Workspace, name: str | None) -> Iterator["Task"]:
    """Hold the task's lock. With no name, it is the task of this worktree."""
    name = name or task_here(workspace.repo)
    if name is None:
        raise RecorderError(
            "This is no task's worktree. Name the task; `lsp-recorder task status` lists them."
        )
    with locked(workspace.store.path / "tasks" / f".{checked_id(name)}.lock"):
        yield Task(workspace, name)


class Task:
    def __init__(self, workspace: Workspace, name: str) -> None:
        self.workspace, self.repo, self.id = workspace, workspace.repo, checked_id(name)
        self._file = workspace.store.path / "tasks" / f"{name}.json"
        saved = parse_line(layout.read_bytes(str(self._file)) or b"") or {}
        saved = formats.TASK_FILES.read(saved, saved.pop("v", None), f"Task {name}")
        self.state = TaskState(checkpoint=Checkpoint(sessionId=name))
        with suppress(ValidationError):  # what is lost is rebuilt from the branch and the contract
            self.state = TaskState.model_validate(saved)
        self.text, self.source = (
            (self.state.pin, "the pinned copy") if self.state.pin else self.as_written()
        )
        self.contract = self._parsed(self.text, self.source)
        self._take_checkpoint_file()
        point = self.state.checkpoint
        point.baseCommit, point.headCommit = self.base, self.head
        if point.status in ("needs-review", "accepted") and self.state.verdict and not self.passed:
            point.status = "running"

    def as_written(self) -> tuple[str, str]:
        """The contract in the nearest checkout or else on a branch; and where that was."""
        name = f"{FOLDER}/{self.id}/task.yaml"
        for root in self.repo.checkouts:
            if (root / name).is_file():
                where = name if root == self.repo.root else f"{name} in {root.name}"
                return (root / name).read_bytes().decode("latin-1"), where
        objects = Objects(self.repo)
        for ref in self.repo.ask(
            "for-each-ref",
            "--sort=-committerdate",
            "--format=%(refname:short)",
            "refs/heads",
            "refs/remotes",
        ).split("\n"):
            if ref and (found := objects.blob(f"{ref}:{name}")) and found.content:
                return found.content.decode("latin-1"), f"{name} on {ref}"
        raise RecorderError(
            f"There is no task '{self.id}'. Write one with `lsp-recorder task new {self.id}`."
        )

    def pin(self) -> None:
        text, source = self.as_written()
        self.contract = self._parsed(text, source)
        self.state.base, self.state.pin, self.text = None, text, text
        for name in ("base", "head"):
            self.__dict__.pop(name, None)
        self.state.base = self.state.checkpoint.baseCommit = self.base
        self.write("task.yaml", text.encode("latin-1"))

    @cached_property
    def base(self) -> str:
        base = self.state.base or self.repo.commit_id(self.contract.base_commit)
        if base is None:
            hint = (
                "Run `git fetch --unshallow`."
                if self.repo.is_shallow()
                else "Correct it, or fetch that commit."
            )
            raise RecorderError(
                f"{self.source}: base_commit "
                f"'{self.contract.base_commit}' is no commit here. {hint}"
            )
        return base

    @cached_property
    def head(self) -> str | None:
        """The branch's tip. In CI it may be a remote's branch only, or a detached HEAD."""
        patterns = (f"refs/heads/{self.contract.branch}", f"refs/remotes/*/{self.contract.branch}")
        tips = self.repo.ask("for-each-ref", "--format=%(objectname)", *patterns).split()
        is_detached = not self.repo.ask("symbolic-ref", "-q", "HEAD") and not self.state.pin
        return next(iter(tips), self.repo.commit_id("HEAD") if is_detached else None)

    @property
    def worktree(self) -> Path | None:
        return next(
            (
                root
                for root in Repo(self.repo.worktree).checkouts
                if task_here(Repo.at(root)) == self.id
            ),
            None,
        )

    @property
    def passed(self) -> bool:
        """The gates passed under this contract, on this head but for the task's own files."""
        verdict = self.state.verdict
        if not verdict or verdict.failures or verdict.contract != stable_id(self.text):
            return False
        return not self.has_work_since(verdict.head)

    def has_work_since(self, commit: str) -> bool:
        """Whether the head differs from it in more than the task's own files, or cannot be told."""
        if not self.head or not self.repo.commit_id(commit):
            return True
        return not all(map(self.contract.is_own_file, self.paths_between(commit, self.head)))

    @property
    def running_agent(self) -> int | None:
        with suppress(psutil.Error):
            if (
                self.state.agent
                and (process := psutil.Process(self.state.agent[0])).status()
                != psutil.STATUS_ZOMBIE
            ):
                return process.pid if abs(process.create_time() - self.state.agent[1]) < 2 else None
        return None

    def missing_evidence(self) -> list[str]:
        preview = self.state.checkpoint.preview
        has_file = any(
            (folder / preview.get("artifact", "?")).is_file() for folder in self._folders()
        )
        return [
            name
            for name in self.contract.evidence
            if not preview.get(name) or (name == "artifact" and not has_file)
        ]

    def uncommitted_in(self, checkout: Path) -> list[str]:
        """The paths that differ from its HEAD, but for the task's own files."""
        listing = Repo.at(checkout).run("status", "--porcelain", "-z", "-uall", "--no-renames")
        paths = (entry[3:] for entry in listing.split("\0")[:-1])
        return [path for path in paths if not self.contract.is_own_file(path)]

    def remove(self, name: str) -> None:
        for folder in self._folders():
            (folder / name).unlink(missing_ok=True)

    def sessions(self) -> list[str]:
        name = self.worktree and Repo.at(self.worktree).worktree.name
        return [
            f.name
            for f in self.workspace.store.sessions()
            if name and (f.path / f"watch.{name}").exists()
        ]

    def paths_between(self, old: str, new: str) -> list[str]:
        """Deletions and both sides of a rename are among them."""
        return self.repo.run(
            "diff-tree", "-r", "-z", "--name-only", "--no-renames", old, new
        ).split("\0")[:-1]

    def save(self) -> None:
        point = self.state.checkpoint
        written = self.write(
            "checkpoint.json",
            (json.dumps(point.model_dump(), indent=2, ensure_ascii=False) + "\n").encode(
                errors="replace"
            ),
        )
        self.state.written = max((path.stat().st_mtime for path in written), default=0)
        layout.write_whole(str(self._file), json_line(self.state.model_dump()))
        if worktree := self.worktree:
            self.mark(worktree)

    def mark(self, worktree: Path) -> None:
        """The hooks know a task's worktree by this file: the id, then the brief."""
        text = f"{self.id}\n{brief(self.contract, self.state.checkpoint)}"
        layout.write_whole(
            f"{Repo.at(worktree).worktree.git_dir}/{layout.TASK_FILE}",
            text.encode(errors="replace"),
        )

    def write(self, name: str, content: bytes) -> list[Path]:
        paths = [folder / name for folder in self._folders()]
        for path in paths:
            if path.parent.resolve() != path.parent:
                raise RecorderError(
                    f"{path.parent} is a link, and a task's files must "
                    f"stay in {FOLDER}/. Remove it."
                )
            path.parent.mkdir(parents=True, exist_ok=True)
            if layout.read_bytes(str(path)) != content:
                layout.write_whole(str(path), content)
                path.chmod(0o644)
        return paths

    def _folders(self) -> list[Path]:
        """The task's worktree, and each checkout where someone keeps its files outside git."""
        folder, own = self.contract.folder, self.worktree
        others = [
            r
            for r in self.repo.checkouts
            if (r / folder).is_dir()
            and not (own and Repo.at(r).is_tracked(r / folder / "checkpoint.json"))
        ]
        return [
            root / folder
            for root in dict.fromkeys([*filter(None, [own]), *others] or [self.repo.root])
        ]

    def _parsed(self, text: str, source: str) -> TaskContract:
        return parse_contract(text.encode("latin-1"), source, self.id)  # latin-1 keeps the bytes

    def _take_checkpoint_file(self) -> None:
        """A hand's edits count, except that only the gates and a person move a task forwards."""
        files = [
            path for folder in self._folders() if (path := folder / "checkpoint.json").is_file()
        ]
        newest = max(files, key=os.path.getmtime, default=None)
        if newest is None or newest.stat().st_mtime <= self.state.written:
            return
        try:
            fields = {"sessionId": self.id, **json.loads(newest.read_bytes())}
            formats.TASK_FILES.refuse_newer(fields.get("format"), str(newest))
            given = Checkpoint.model_validate(fields)
        except (ValueError, TypeError, RecursionError) as error:
            problem = (
                "; ".join(f"{e['loc'][0]}: {e['msg']}" for e in error.errors())
                if isinstance(error, ValidationError)
                else error
            )
            raise RecorderError(
                f"{newest} cannot be read: {problem}. Correct or remove it."
            ) from None
        if given.status in ("needs-review", "accepted") or (
            self.state.pin and given.status == "planned"
        ):
            given.status = self.state.checkpoint.status if self.state.written else "running"
        self.state.checkpoint = given
