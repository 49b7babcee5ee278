"""Which failed checks prove that the commit is wrong. The burden of proof is ours.

A run does if it names a failing test or a place in a file that the commit changes, if it ran on the
code as committed, and if no later run can have covered it. Any other failure is only a fact.
"""

import re

from lsp_recorder.languages.file_kinds import DOCS, is_testable
from lsp_recorder.model.places import Edit
from lsp_recorder.model.record import Record
from lsp_recorder.model.steps import HOOK_CHECK, Check, Tool
from lsp_recorder.record.timeline.unfixed_failures import open_failures, uncovered
from lsp_recorder.review.runs_and_edits import Runs, follows
from lsp_recorder.shell.checks.tools import is_of_formatting

_SKIPS_HOOKS = re.compile(
    r"--no-verify|commit\b[^&;|]{0,400} -a?n[am]?\b|HUSKY=0|LEFTHOOK=0|SKIP=|hooksPath"
)


class Failures:
    """The failed runs that speak of the commit, and that no later result has replaced."""

    def __init__(self, record: Record, runs: Runs) -> None:
        self._record, self._runs = record, runs
        self._committed = {file.path for commit in record.commits for file in commit.files}
        if record.of_session:
            self._committed.update(record.files_written())

        self.proven: list[Check] = []
        self.others: list[Check] = []
        for check in open_failures(runs.of_commit):
            if not self._is_of_a_hook_that_then_passed(check) and not self._was_formatted(check):
                (self.proven if self._is_proof(check) else self.others).append(check)

    def own_files_in(self, check: Check) -> list[str]:
        return [path for path in check.points_to if path in self._committed]

    def _is_proof(self, check: Check) -> bool:
        names_a_test = check.has_failing_test
        if not names_a_test and not self.own_files_in(check):
            return False
        if names_a_test and self._also_fails_without_the_work(check):
            return False
        if self._may_have_changed_since(check, minds_comments=not names_a_test):
            return False

        later = [run for run in self._runs.of_commit if run.time > check.time]
        started = [run for run in later if run.reason not in ("not-found", "no-tests")]
        unread = [step for step, _ in self._runs.unread_after(check.time) if names_a_test]
        return bool(uncovered(check, started)) and all(isinstance(step, Check) for step in unread)

    def _also_fails_without_the_work(self, check: Check) -> bool:
        old = {name for run in self._runs.under_a_stash for name in run.failing}
        return bool(check.failing) and old.issuperset(check.failing)

    def _may_have_changed_since(self, check: Check, minds_comments: bool) -> bool:
        """Settings and data count too, since a change to any of them can mend a failure."""
        for tool in self._calls_before_the_commit():
            may_rewrite = tool.might_write or (tool.formats and minds_comments)
            if may_rewrite and tool.time > check.time:
                return True

        changed = self._changed_before_the_commit(check, minds_comments)
        for later in self._runs.commits_after(check):
            changed.update(file.path for commit in later.commits for file in commit.files)
        return any(path in check.points_to or not DOCS.search(path) for path in changed)

    def _changed_before_the_commit(self, check: Check, minds_comments: bool) -> set[str]:
        """A hook saw how the commit's own files were, so an edit that was undone does not count."""
        edits = self._edits_after(check)
        compared = self._record.explained() if check.head and check.commit else set()
        changed = {edit.path for edit in edits if edit.path_in_commit not in compared}
        changed.update(check.differs)
        if not check.head:  # someone changed these, and no hook saw when
            changed.update(filter(is_testable, self._record.unexplained))
        if minds_comments:
            return changed
        of_code = {edit.path for edit in edits if edit.is_code is not False}
        return changed - ({edit.path for edit in edits} - of_code)

    def _edits_after(self, check: Check) -> list[Edit]:
        """Those of the check's own call came before it, if a hook saw the files and says so."""
        edits = []
        for tool in self._calls_before_the_commit():
            if tool.id != check.call and follows(tool, check):
                edits += tool.edits
            elif tool.id == check.call:
                edits += [edit for edit in tool.edits if edit.path in check.differs]
        return edits

    def _calls_before_the_commit(self) -> list[Tool]:
        return [tool for tool in self._record.of(Tool) if not tool.after_commit]

    def _was_formatted(self, check: Check) -> bool:
        failed = [part.tool.split() for part in check.tools() if part.outcome == "failed"]
        later = (tool for tool in self._record.of(Tool) if follows(tool, check))
        return (
            bool(failed)
            and all(map(is_of_formatting, failed))
            and any(tool.formats for tool in later)
        )

    def _is_of_a_hook_that_then_passed(self, check: Check) -> bool:
        """The commit exists, so git ran its hook once more, unless it was told not to."""
        if check.name != HOOK_CHECK.format("commit") or check.after_commit:
            return False
        later = [tool for tool in self._record.of(Tool) if tool.time > check.time]
        commits = [
            tool.command or "" for tool in later if re.search(r"\bcommit\b", tool.command or "")
        ]
        return bool(check.commit or commits) and not any(map(_SKIPS_HOOKS.search, commits))
