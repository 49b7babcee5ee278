"""Sets a record's checks against its edits: what changed since a run, and what was not read."""

import math
import re
from collections import defaultdict
from functools import cached_property
from pathlib import PurePath

from lsp_recorder.languages.file_kinds import DOCS, is_testable
from lsp_recorder.model.places import Edit, is_outside
from lsp_recorder.model.record import WIRE_EDIT, Record
from lsp_recorder.model.steps import Check, Gap, Step, Tool

_STASH = re.compile(r"\bgit stash\b(?! (?:list|show|drop|clear))( pop| apply)?")
_NAMES_TESTS = re.compile(r"(?i)(?<![a-z])tests?(?![a-z])")


def is_of_code(edit: Edit) -> bool:
    return is_testable(edit.path_in_commit) if edit.is_code is None else edit.is_code


def changes_code(record: Record) -> bool:
    """Whether its commits do. A file with no suffix that no edit tells of may be a script."""
    of_code: dict[str, bool] = defaultdict(bool)
    for _, edit in record.edits():
        of_code[edit.path_in_commit] |= is_of_code(edit)

    for path in (file.path for commit in record.commits for file in commit.files):
        may_be_a_script = not PurePath(path).suffix and not DOCS.search(path)
        if of_code.get(path, is_testable(path) or may_be_a_script):
            return True
    return False


def follows(tool: Tool, run: Check) -> bool:
    """Whether its edits may have come after that run."""
    return tool.time > run.time or tool.id == run.call


def _is_elsewhere(check: Check) -> bool:
    return all(map(is_outside, check.scope))


class Runs:
    def __init__(self, record: Record) -> None:
        self._record = record
        here = [check for check in record.of(Check) if not _is_elsewhere(check)]
        self.under_a_stash = [c for c in here if c.on_other_files or c.call in self._stashed_calls]
        self.checks = self._without_trials([c for c in here if c.call not in self._stashed_calls])
        self.of_commit = [check for check in self.checks if check.speaks_of_commit]

    def tests(self) -> list[Check]:
        """The test runs that speak of the commit, oldest first."""
        return [check for check in self.of_commit if check.is_test_run]

    def is_current(self, check: Check) -> bool:
        """Nobody has changed code since: not the agent, another hand, or a later commit."""
        if self.changed_since(check) or self.changed_by_others(check):
            return False
        return not any(map(changes_code, self.commits_after(check)))

    def commits_after(self, check: Check) -> list[Record]:
        """Of a range, the records of those that came after the last one with this check."""
        later: list[Record] = []
        for part in reversed(self._record.parts):
            if any(step.id == check.id for step in part.steps):
                return later
            later.append(part)
        return []

    def _without_trials(self, checks: list[Check]) -> list[Check]:
        """Once a check has passed on the committed files, a run on other files was a trial."""
        passed, kept = set(), []
        for check in checks:
            name = (self._record.commit_of(check), check.name)
            if not (check.differs and name in passed):
                kept.append(check)
            if check.commit and check.head and check.outcome == "ok" and not check.differs:
                passed.add(name)
        return kept

    @cached_property
    def _stashed_calls(self) -> set[str]:
        """The calls between one that stashes the work and one that brings it back."""
        stashed: set[str] = set()
        since: list[str] | None = None
        for tool in self._record.of(Tool):
            verbs = _STASH.findall(tool.command or "")
            if since is not None and (not verbs or verbs[0]):
                since.append(tool.id)
            if verbs and verbs[0]:
                stashed.update(since[:-1] if since else ())
            if verbs:
                since = None if verbs[-1] else []
        return stashed

    def changed_since(
        self, run: Check | None, until: float = math.inf
    ) -> dict[str, tuple[Tool, Edit]]:
        """Code files that the agent changed after that run, each with its last edit."""
        changed = {}
        for path, edits in self._edits.items():
            chain = [(tool, edit) for tool, edit in edits if tool.time <= until]
            are_all = len(chain) == len(edits)
            if chain and (run is None or self._was_edited(path, run, chain, are_all)):
                changed[path] = chain[-1]
        return changed

    def _was_edited(
        self, path: str, run: Check, edits: list[tuple[Tool, Edit]], are_all: bool
    ) -> bool:
        """`are_all` if no edit came later. Only then does the commit's text speak for theirs."""
        if are_all and path in run.differs:
            return any(follows(tool, run) for tool, _ in edits)

        later = [(tool, edit) for tool, edit in edits if tool.time > run.time]
        commit_of = self._record.commit_of
        commits = {commit_of(tool) for tool, _ in later}
        was_compared = run.head and run.commit and commits <= {commit_of(run)}
        if not later or (are_all and was_compared):
            return False
        first, last = later[0][1], later[-1][1]
        is_undone = first.before == last.blob and (last.blob or last.change == "deleted")
        return not is_undone or bool(first.old_path)

    def changed_by_others(self, run: Check) -> dict[str, tuple[Tool, Edit]]:
        """The agent's files that the commit has in another state, by no edit that we recorded."""
        edited = {edit.path_in_commit for tool, edit in self._record.edits() if follows(tool, run)}
        differing = (path for path in run.differs if path in self._edits and path not in edited)
        return {path: self._edits[path][-1] for path in differing}

    def unread_after(self, time: float, until: float = math.inf) -> list[tuple[Step, str]]:
        """What could have run the tests without our knowing, each with words for it."""
        return [(step, words) for step, words in self._unread if time < step.time <= until]

    @cached_property
    def _edits(self) -> dict[str, list[tuple[Tool, Edit]]]:
        record = self._record
        committed = record.explained()
        edits = defaultdict(list)
        for tool, edit in record.edits():
            path = edit.path_in_commit
            is_kept = record.of_session or path in committed
            if tool.tool != WIRE_EDIT and is_kept and is_of_code(edit):
                edits[path].append((tool, edit))
        return edits

    @cached_property
    def _unread(self) -> list[tuple[Step, str]]:
        unread: list[tuple[Step, str]] = []
        for step in self._record.steps:
            if words := self._why_unread(step):
                unread.append((step, words))
        return unread

    def _why_unread(self, step: Step) -> str | None:
        match step:
            case Gap(hides="calls"):
                return "some calls were not recorded"
            case Check(category="test", reason="background" | "timeout"):
                return f"the end of {step.name} was not recorded"
            case Check(category="test") if _is_elsewhere(step):
                return f"{step.name} ran in a folder that we do not know"
            case Tool(failure="denied" | "not_found"):
                return None
            case Tool(action="shell") if command := self._unknown_command(step):
                return f"we could not read what {command} did"
            case Tool(action="agent") if step.child not in self._sessions_with_calls:
                return "a subagent's calls were not recorded" if step.outcome == "ok" else None
            case Tool(action="other") if _NAMES_TESTS.search(step.tool):
                return f"we could not read what {step.tool} did"
        return None

    def _unknown_command(self, tool: Tool) -> str | None:
        if not tool.might_test and (tool.might_test is False or tool.id in self._calls_with_tests):
            return None
        if tool.might_test or tool.command is None:
            return f"`{tool.unknown}`" if tool.unknown else "a command"

        # The first release did not look into this, and neither did we if the call never ended.
        from lsp_recorder.shell.checks.runs import possible_tests  # it loads the shell's grammar

        label = possible_tests(tool.command)
        return label and f"`{label}`"

    @cached_property
    def _calls_with_tests(self) -> set[str | None]:
        return {check.call for check in self._record.of(Check) if check.category == "test"}

    @cached_property
    def _sessions_with_calls(self) -> set[str]:
        return {tool.session for tool in self._record.of(Tool)}
