"""Makes a step of each check in a shell call: how it ended, and on which state of the files."""

import os
from dataclasses import dataclass, replace

from lsp_recorder.capture.file_reader import UNKNOWN
from lsp_recorder.git.repo import SWAP_FILES
from lsp_recorder.model.base import stable_id
from lsp_recorder.model.events import CallEnded
from lsp_recorder.model.places import is_outside
from lsp_recorder.model.steps import Check, CheckPart, Tool
from lsp_recorder.privacy.path_names import Namer
from lsp_recorder.record.ingest.inbox_events import RawEvent
from lsp_recorder.shell.checks.output_of_tests import TEST_READERS
from lsp_recorder.shell.checks.recognise import OwnChecks
from lsp_recorder.shell.checks.rewrites import rewrites_in
from lsp_recorder.shell.checks.runs import Run, runs_in
from lsp_recorder.shell.checks.scope import place_in, scope_of
from lsp_recorder.shell.syntax import Pipeline, Script
from lsp_recorder.shell.writes import git_verb, writes_in

MAX_FAILING = 20
_MAX_POINTED = 50


@dataclass
class ShellCall:
    script: Script
    tool: Tool
    ended: CallEnded
    event: RawEvent
    namer: Namer

    def checks(self, own: OwnChecks) -> tuple[list[Check], str | None]:
        """With the label of an unknown command that could have been the tests."""
        runs, unknown = runs_in(self.script, self.ended, own)
        checks = []
        for run in runs:
            check = self._check(run)
            self._add_scope(check, run)
            self._add_state(check, run.index, {each.index for each in runs})
            self._add_places(check, run, own)
            checks.append(check)
        return checks, unknown

    def _check(self, run: Run) -> Check:
        command = run.command
        check = Check(
            id=stable_id(self.tool.id, run.index),
            session=self.tool.session,
            time=self._time_of(run.index),
            call=self.tool.id,
            name=command.name,
            category=command.categories()[0],
            outcome=run.outcome,
            reason=run.reason,
        )
        by_tool = {use.tool.name: use for use in command.uses}
        if list(by_tool) != [check.name]:
            for use in by_tool.values():
                part = CheckPart(tool=use.tool.name, category=use.tool.category)
                part.outcome = run.outcome_of(use)
                check.parts.append(part)

        readers = [use.tool.reader for use in command.uses]
        check.runner = next((name for name in readers if name in TEST_READERS), None)
        if tally := run.printed.of_category(command, "test"):
            check.passed, check.failed, check.skipped = tally.passed, tally.failed, tally.skipped
            check.failing = tally.failing[:MAX_FAILING]
            check.names_a_test = bool(check.failing_tests())
        return check

    def _add_places(self, check: Check, run: Run, own: OwnChecks) -> None:
        cwd = run.command.cwd
        places = [place_in(cwd, name) for name in run.printed.failed_places()]
        if all(places) and len(places) <= MAX_FAILING:
            check.failed_in = [self._name(place) for place in places if place]

        # A search's hits look like places too, and a fixer tells of what it then fixed.
        if not run.points_to or self.tool.searches:
            return
        rest = rewrites_in(self.script.pipelines[run.index :], own)
        if check.head is None and (rest.formats or rest.anything):
            return
        pointed = filter(None, (place_in(cwd, name) for name in run.points_to[:_MAX_POINTED]))
        check.points_to = [name for name in map(self._name, pointed) if not is_outside(name)]

    def _time_of(self, index: int) -> float:
        """A check that follows the call's last commit is after it, and all others are before."""
        pipelines = self.script.pipelines
        if "commit" in _git_verbs(pipelines[:index]) - _git_verbs(pipelines[index:]):
            return self.event.time
        return round(self.tool.time + (index + 1) / 1e5, 5)

    def _add_scope(self, check: Check, run: Run) -> None:
        command = run.command
        scopes = [scope_of(use) for use in command.uses if use.tool.category == check.category]
        names = []
        for path, colons, test in (each.partition("::") for s in scopes for each in s.paths):
            names.append(self._name(path) + colons + test)
        check.scope = [""] if "" in names else list(dict.fromkeys(names))

        filters = scopes[-1].filters if all(scope.filters for scope in scopes) else []
        if command.request and command.request.package:
            filters = [f"--filter {command.request.package}", *filters]
        check.filter = " ".join(filters) or None
        check.suite = scopes[-1].suite

    def _add_state(self, check: Check, index: int, checks: set[int]) -> None:
        """The hook saw the files after the whole call, so what the rest of it wrote is undone."""
        pipelines = self.script.pipelines
        swaps_after = bool(SWAP_FILES & _git_verbs(pipelines[index:]))
        check.on_other_files = swaps_after and bool(SWAP_FILES & _git_verbs(pipelines[:index]))

        cwd = pipelines[index][0].cwd
        views = [view for view in self.event.views if f"{cwd}/".startswith(f"{view.root}/")]
        view = max(views, key=lambda view: len(view.root), default=None)
        if view is None or swaps_after:
            return

        may_write = writes_in(replace(self.script, pipelines=self._after(index, checks)))
        named = [edit for edit in self.tool.edits if view.full(edit.path) in may_write.targets]
        if view.dirty is None:
            check.differs = sorted({edit.path for edit in named})
            return

        edits = self.tool.edits if may_write.anything else named
        files = view.dirty | {edit.path: edit.before for edit in reversed(edits)}
        check.head = view.head
        check.files = {path: blob for path, blob in files.items() if blob != UNKNOWN}
        check.state = stable_id(view.head, sorted(check.files.items(), key=str))
        check.differs = sorted({edit.path for edit in edits})

    def _after(self, index: int, checks: set[int]) -> list[Pipeline]:
        """The later commands, other than checks and git."""
        later = list(enumerate(self.script.pipelines))[index + 1 :]
        return [each for n, each in later if n not in checks and each[0].program != "git"]

    def _name(self, path: str) -> str:
        if not os.path.isdir(path):
            return self.namer.name(path)
        if any(view.root.startswith(f"{path}/") for view in self.event.views):
            return ""  # from above, it takes in the whole checkout
        return self.namer.name(f"{path}/.").removesuffix(".").rstrip("/")


def _git_verbs(pipelines: list[Pipeline]) -> set[str]:
    return {git_verb(pipeline[0])[0] for pipeline in pipelines if pipeline[0].program == "git"}
