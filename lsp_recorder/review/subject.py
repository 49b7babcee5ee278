"""What is under review: some commits' net change, and their record in the last one's lines."""

import tempfile
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from lsp_recorder.code.snapshot import Snapshot
from lsp_recorder.git.checkout import commit_of_worktree, untracked_paths
from lsp_recorder.git.history import CommitInfo, FileChange, commits_in, describe, differences
from lsp_recorder.git.repo import Repo
from lsp_recorder.languages.file_kinds import is_testable
from lsp_recorder.model.base import RecorderError
from lsp_recorder.model.record import Record
from lsp_recorder.model.steps import Step
from lsp_recorder.record.commits.line_map import LineMap
from lsp_recorder.record.notes.read import combined, records_of
from lsp_recorder.record.sight import Sight
from lsp_recorder.record.timeline.diagnostic_history import judge_lives
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.servers.table import SERVERS, is_code
from lsp_recorder.text.diff import Diff


@dataclass
class Subject:
    workspace: Workspace
    base: str | None
    tip: str
    record: Record
    parts: list[tuple[CommitInfo, Record]] = field(default_factory=list)
    private: set[str] = field(default_factory=set)  # untracked files whose text is never shown

    @classmethod
    def of_commits(cls, workspace: Workspace, commits: list[str]) -> "Subject":
        infos = describe(workspace.repo, commits)
        if len(commits) == 1 and len(parents := infos[commits[0]].parents) > 1:
            # A merge's change is its branch's, and so are the records.
            commits = commits_in(workspace.repo, f"{parents[0]}..{commits[0]}")
            infos = describe(workspace.repo, commits)
        if edge := workspace.repo.shallow_edge() & infos.keys():
            raise RecorderError(
                "This clone is shallow and lacks the parent of "
                f"{edge.pop()[:7]}. Run `git fetch --unshallow`."
            )

        tip = commits[-1]
        records = records_of(workspace, commits)
        parts = list(zip(infos.values(), records, strict=True))
        base = _base_of(workspace.repo, infos)
        return cls(workspace, base, tip, _as_one_record(workspace, records, tip), parts)

    @classmethod
    def of_worktree(
        cls, workspace: Workspace, record: Record, paths: list[str], base: str = "HEAD"
    ) -> "Subject":
        """These paths as they are on disk. They become a commit that no ref names."""
        private = _private_files(workspace, record, paths)
        servers = (*workspace.settings.servers, *SERVERS)
        unneeded = [path for path in private if not any(each.may_read(path) for each in servers)]
        with tempfile.TemporaryDirectory() as scratch:
            tip = commit_of_worktree(workspace.repo, paths, Path(scratch), emptied=unneeded)

        line_map = LineMap(workspace, tip, {})
        judge_lives(record.steps, line_map.has_text, workspace.texts)
        line_map.map_steps(record.steps, [path for each in record.sessions for path in each.files])
        return cls(workspace, workspace.repo.commit_id(base), tip, record, private=private)

    @cached_property
    def changes_and_submodules(self) -> list[FileChange]:
        [changes] = differences(self.workspace.repo, [(self.tip, self.base or "")], True)
        return changes

    @cached_property
    def changes(self) -> list[FileChange]:
        return [change for change in self.changes_and_submodules if not change.is_submodule]

    @cached_property
    def before(self) -> Snapshot:
        return Snapshot(self.workspace, self.base)

    @cached_property
    def after(self) -> Snapshot:
        return Snapshot(self.workspace, self.tip)

    @cached_property
    def by_path(self) -> dict[str, FileChange]:
        return {change.path: change for change in self.changes if change.after}

    @cached_property
    def by_old_path(self) -> dict[str, FileChange]:
        return {change.old_path: change for change in self.changes if change.before}

    @cached_property
    def explained(self) -> set[str]:
        """Old and new names of the files that hold a session's work."""
        named = self.record.explained()
        renamed = [c for info, _ in self.parts for c in info.changes] + self.changes
        return named | {
            p for c in renamed if {c.path, c.old_path} & named for p in (c.path, c.old_path)
        }

    @property
    def first_path(self) -> str:
        return next((change.path for change in self.changes if change.after), ".")

    def diff_of(self, change: FileChange) -> Diff | None:
        """None for a file that is binary, too large or private."""
        if change.path in self.private:
            return None
        return self.workspace.texts.diff(change.before, change.after)

    def has_changed(self, path: str, lines: tuple[int, int]) -> bool:
        """Whether one of these lines of the tip is new, or one was taken out between them."""
        change = self.by_path.get(path)
        diff = self.diff_of(change) if change else None
        if diff is None:
            return change is not None
        first, last = lines
        if not diff.added.isdisjoint(range(first - 1, last)):
            return True
        return first < last and any(first <= hunk.new.start < last for hunk in diff.hunks)

    def added_text(self, path: str) -> bytes:
        change = self.by_path.get(path)
        diff = self.diff_of(change) if change else None
        return b"\n".join(diff.new[index] for index in sorted(diff.added)) if diff else b""

    def in_tip(self, path: str, line: int) -> tuple[str, int | None]:
        """Where a line of the base is now, if it is there unchanged."""
        change = self.by_old_path.get(path)
        if change is None:
            return path, line
        diff = self.diff_of(change)
        return change.path, diff.follow(line) if diff else None

    def near_in_tip(self, path: str, line: int) -> tuple[str, int]:
        """The same, or the place where it was."""
        change = self.by_old_path.get(path)
        if change is None:
            return path, line
        diff = self.diff_of(change)
        if diff is None or not 0 < line <= len(diff.old):
            return change.path, 1
        now = diff.follow(line, through_edits=True) or diff.hunk_of(line - 1).new.start + 1
        return change.path, max(min(now, len(diff.new)), 1)

    def line_text(self, path: str, line: int) -> bytes:
        if path in self.private:
            return b""
        texts = self.workspace.texts
        lines = texts.lines(texts.blob_at(self.tip, path)) or []
        return b" ".join(lines[line - 1].split()) if 0 < line <= len(lines) else b""

    def how_seen(self, path: str, line: int, before: float = float("inf")) -> list[str]:
        """The ways in which the agent was shown this line of the tip."""
        return self.sight.ways(path, line, before)

    def has_seen(self, path: str) -> bool:
        return self.sight.has_any(path)

    @cached_property
    def sight(self) -> Sight:
        return Sight(self.record.steps)


def _private_files(workspace: Workspace, record: Record, paths: list[str]) -> set[str]:
    """An untracked file may hold secrets. Only source code and an agent's work are for review."""
    written = {edit.path for _, edit in record.edits() if edit.is_own}
    untracked = untracked_paths(workspace.repo).intersection(paths)
    return {path for path in untracked - written if not is_testable(path) and not is_code(path)}


def _base_of(repo: Repo, infos: dict[str, CommitInfo]) -> str | None:
    """Where the target branch was merged in, its changes are not the range's own."""
    outside = [parent for info in infos.values() for parent in info.parents if parent not in infos]
    if len(infos) > 1 and len(set(outside)) > 1:
        outside = repo.ask("merge-base", "--independent", *outside).split()
    return next(iter(outside), None)


def _as_one_record(workspace: Workspace, records: list[Record], tip: str) -> Record:
    """With each step's lines moved to where they are in the last commit."""
    record = combined(records)
    record.steps = [step.clone() for step in record.steps]
    record.origins = {step.id: step.commit for step in record.steps}

    earlier: dict[str, list[Step]] = {}
    for step in record.steps:
        if step.commit and step.commit != tip:
            earlier.setdefault(step.commit, []).append(step)
    for commit, steps in earlier.items():
        [changes] = differences(workspace.repo, [(tip, commit)])
        line_map = LineMap(workspace, tip, {each.old_path: each.path for each in changes})
        for step in steps:
            line_map.remap(step, commit)
    return record
