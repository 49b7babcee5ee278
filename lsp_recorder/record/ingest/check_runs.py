"""Makes a step of each check in a shell call: how it ended, and on which state of the files."""

import os
from dataclasses import dataclass, replace

from lsp_recorder.capture.file_reader import UNKNOWN
from lsp_recorder.model.base import stable_id
from lsp_recorder.model.events import CallEnded
from lsp_recorder.model.steps import Category, Check, Tool
from lsp_recorder.record.ingest.inbox_events import RawEvent
from lsp_recorder.record.privacy.path_names import Namer
from lsp_recorder.record.shell.check_commands import Recognised, recognise
from lsp_recorder.record.shell.check_output import OTHER_READERS, TEST_READERS, Tally, added, clean
from lsp_recorder.record.shell.syntax import Pipeline, Script
from lsp_recorder.record.shell.writes import claim_of, git_verb

MAX_FAILING = 20
_SURE_TO_PASS = ("cd", "export", "source", ".", "set", "echo", "true")
_SWAP_FILES = ("stash", "checkout", "switch", "restore", "reset", "pull", "merge", "rebase")


@dataclass
class ShellCall:
    script: Script
    tool: Tool
    ended: CallEnded
    event: RawEvent
    namer: Namer

    def checks(self, own: dict[Category, list[str]]) -> list[Check]:
        found = {
            index: known
            for index, pipeline in enumerate(self.script.pipelines)
            if (known := recognise(pipeline[0], own))
        }
        output = clean(self.ended.printed or self.ended.output) if found else ""
        checks = []
        for index, known in found.items():
            runner, tally = _tally(known, list(found.values()), output)
            category = "test" if runner else known.category
            if category:
                check = self._check(index, known, category, found)
                check.runner = runner
                self._judge(check, tally, self._exit_status(index))
                checks.append(check)
        return checks

    def _check(
        self, index: int, known: Recognised, category: Category, found: dict[int, Recognised]
    ) -> Check:
        pipelines = self.script.pipelines
        simple = pipelines[index][0]
        named = (word.partition("::") for word in known.arguments if not word.startswith("-"))
        paths = [
            (simple.path(path.removesuffix("...")), colons + test) for path, colons, test in named
        ]
        scope = [self._name(path) + test for path, test in paths if os.path.exists(path)]
        is_late = "commit" in _git_verbs(pipelines[:index]) and "commit" not in _git_verbs(
            pipelines[index:]
        )
        check = Check(
            id=stable_id(self.tool.id, index),
            session=self.tool.session,
            time=self.event.time if is_late else round(self.tool.time + (index + 1) / 1e5, 5),
            call=self.tool.id,
            name=known.name,
            category=category,
            scope=scope or [self._name(simple.cwd)],
            filter=" ".join(known.filters()) or None,
        )
        later = [
            p
            for n, p in enumerate(pipelines)
            if n > index and n not in found and not _git_verbs([p])
        ]
        views = [view for view in self.event.views if f"{simple.cwd}/".startswith(f"{view.root}/")]
        view = max(views, key=lambda view: len(view.root), default=None)
        check.on_other_files = all(
            set(_SWAP_FILES) & _git_verbs(part) for part in (pipelines[:index], pipelines[index:])
        )
        if view and view.dirty is not None and not set(_SWAP_FILES) & _git_verbs(pipelines[index:]):
            # The hook saw the files after the whole call. Undo what the rest of it wrote.
            claim = claim_of(replace(self.script, pipelines=later))
            edits = [
                e for e in self.tool.edits if claim.anything or view.full(e.path) in claim.targets
            ]
            files = view.dirty | {edit.path: edit.before for edit in reversed(edits)}
            check.head, check.files = view.head, {p: b for p, b in files.items() if b != UNKNOWN}
            check.state = stable_id(view.head, sorted(check.files.items(), key=str))
            check.differs = sorted({edit.path for edit in edits})
        return check

    def _name(self, path: str) -> str:
        if not os.path.isdir(path):
            return self.namer.name(path)
        return self.namer.name(f"{path}/.").removesuffix(".").rstrip("/")

    def _exit_status(self, index: int) -> bool | None:
        """Whether this command exited with 0, where the call's own status tells."""
        pipelines = [p for p in self.script.pipelines if not p[0].captured]
        own = self.script.pipelines[index]
        position = next((n for n, pipeline in enumerate(pipelines) if pipeline is own), None)
        if position is None or not self.script.understood or own[0].nested:
            return None
        before, joints = pipelines[:position], [p[-1].then for p in pipelines[position:-1]]
        options = "".join(" ".join(p[0].argv) for p in before if p[0].program == "set")
        if (own[1:] and "pipefail" not in options) or (before and before[-1][-1].then == "||"):
            return None
        if self.ended.exit_code == 0 and own[-1].then != "&":
            return True if all(joint == "&&" for joint in joints) else None
        reached = all(p[-1].then != "&&" or p[0].program in _SURE_TO_PASS for p in before)
        return False if self.ended.exit_code and reached and not joints else None

    def _judge(self, check: Check, tally: Tally | None, exited_well: bool | None) -> None:
        if tally:
            check.passed, check.failed, check.skipped = tally.passed, tally.failed, tally.skipped
            check.failing = tally.failing[:MAX_FAILING]
        if tally and (tally.failed or tally.broken):
            check.outcome = "failed"
        elif self.ended.failure in ("timeout", "interrupted") or self.ended.background:
            check.reason = "background" if self.ended.failure is None else "timeout"
        elif not tally and self.ended.exit_code in (126, 127):
            check.reason = "not-found"
        elif tally and tally.passed == 0:
            check.reason = "no-tests"
        elif exited_well is not None:
            check.outcome = "ok" if exited_well else "failed"
        elif tally and (tally.passed or tally.fine):
            check.outcome = "ok"
        else:
            check.reason = "hidden"


def _tally(
    known: Recognised, everyone: list[Recognised], output: str
) -> tuple[str | None, Tally | None]:
    """A check's part of the call's output, and the test tool that printed it."""
    if reader := TEST_READERS.get(known.name) or OTHER_READERS.get(known.name):
        tallies = list(reader(output))
        alike = [other for other in everyone if other.name == known.name]
        if len(alike) > 1:  # they can be told apart only if each printed one summary
            place = next(n for n, other in enumerate(alike) if other is known)
            tallies = tallies[place : place + 1] if len(tallies) == len(alike) else []
        return known.name if known.name in TEST_READERS else None, added(
            tallies
        ) if tallies else None
    direct = {other.name for other in everyone}
    scripts = [other for other in everyone if other.name not in TEST_READERS | OTHER_READERS]
    testers = [other for other in scripts if other.category == "test"] or scripts
    readers = (TEST_READERS if testers == [known] else {}) | (
        OTHER_READERS if scripts == [known] else {}
    )
    printed = {
        name: found
        for name, read in readers.items()
        if name not in direct and (found := list(read(output)))
    }
    runner = next((name for name in printed if name in TEST_READERS), None)
    # That a script's linter passed says nothing about the rest of it.
    tallies = [
        t
        for name, found in printed.items()
        for t in found
        if name in TEST_READERS or t.broken or known.category != "test"
    ]
    return runner, added(tallies) if tallies else None


def _git_verbs(pipelines: list[Pipeline]) -> set[str]:
    return {git_verb(pipeline[0])[0] for pipeline in pipelines if pipeline[0].program == "git"}
