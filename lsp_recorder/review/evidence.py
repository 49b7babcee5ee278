"""The findings that a record gives by itself, with no language server."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from lsp_recorder.languages import file_kinds
from lsp_recorder.model.base import stable_id
from lsp_recorder.model.findings import Finding
from lsp_recorder.model.gate import QUESTIONS, Standing
from lsp_recorder.model.places import Edit
from lsp_recorder.model.record import WIRE_EDIT, Record
from lsp_recorder.model.steps import (
    Annotation,
    Check,
    Diagnostics,
    Dismissal,
    Lookup,
    Seen,
    Statement,
    Step,
    Tool,
)
from lsp_recorder.record.timeline.unfixed_failures import standing_failures
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.review.check_words import describe_check
from lsp_recorder.review.claims import Claim, claims_in, claims_in_answer, files_in

_MAX_FILES = 50


def judge(workspace: Workspace, record: Record) -> Record:
    """Add the record's own findings, and how the gate's answers stand."""
    tip = record.commits[-1].id if record.commits else "HEAD"

    def tracked_files() -> list[str]:
        if workspace.repo.commit_id(tip) is None:  # nothing is committed yet
            return []
        return workspace.repo.run("ls-tree", "-r", "-z", "--name-only", tip).split("\0")

    evidence = Evidence(record, tracked_files)
    found = [*evidence.failed_checks(), *evidence.unsupported_claims(), *evidence.untested_edits()]
    record.findings = list({finding.id: finding for finding in found}.values())
    record.standing = evidence.standing()
    dismiss_known(record)
    return record


def dismiss_known(record: Record) -> None:
    reasons = {step.finding: step.reason or "(not shared)" for step in record.of(Dismissal)}
    for finding in record.findings:
        finding.dismissed = reasons.get(finding.id)


def is_code(path: str) -> bool:
    return not file_kinds.DOCS.search(path)


class Evidence:
    def __init__(self, record: Record, list_files: Callable[[], list[str]]) -> None:
        self._record = record
        self._list_files = list_files
        self._checks = record.of(Check)

    def failed_checks(self) -> Iterator[Finding]:
        for check in standing_failures([check for check in self._checks if not check.after_commit]):
            yield Finding(
                id=stable_id("failed-check", check.id),
                kind="failed-check",
                commit=check.commit,
                message=f"the last run of {describe_check(check)}",
            )

    def untested_edits(self) -> Iterator[Finding]:
        runs = [check for check in self._checks if check.is_test_run and not check.after_commit]
        fact = (
            f"changed after the last test run ({runs[-1].name})"
            if runs
            else "changed, and no test was run"
        )
        for path, (tool, edit) in list(self._untested(runs[-1] if runs else None).items())[
            :_MAX_FILES
        ]:
            lines = edit.commit_lines if tool.commit else edit.lines
            yield Finding(
                id=stable_id("untested-edit", tool.id, edit.path),
                kind="untested-edit",
                commit=tool.commit,
                path=path,
                line=lines[0][0] if lines else None,
                message=fact,
                cause=fact,
            )

    def unsupported_claims(self) -> Iterator[Finding]:
        for step, claim in self._claims():
            if fact := self._against(claim, step.time):
                yield Finding(
                    id=stable_id("unsupported-claim", step.id, claim.about, claim.file),
                    kind="unsupported-claim",
                    commit=step.commit,
                    path=next(iter(self._files_named(claim.file)), None) if claim.file else None,
                    message=fact,
                    claim=claim.quote,
                )

    def standing(self) -> dict[str, Standing]:
        standing: dict[str, Standing] = dict.fromkeys(QUESTIONS, "unanswered")
        for question, (step, answer) in self._record.answers().items():
            claims = claims_in_answer(question, answer or "")
            claims += files_in(answer or "", "") if question == "pattern" else ()
            testable = [
                claim for claim in claims if not claim.file or self._files_named(claim.file)
            ]
            doubted = any(self._against(claim, self._meant_for(step)) for claim in testable)
            standing[question] = (
                "not borne out" if doubted else "borne out" if testable else "stated only"
            )
        return standing

    def _claims(self) -> Iterator[tuple[Step, Claim]]:
        for statement in self._record.of(Statement):
            if statement.topic != "plan":
                yield from ((statement, claim) for claim in claims_in(statement.text or ""))
        for question, (step, answer) in self._record.answers().items():
            if step.by == "agent":
                dated = step.model_copy(update={"time": self._meant_for(step)})
                yield from ((dated, claim) for claim in claims_in_answer(question, answer or ""))

    def _meant_for(self, step: Annotation) -> float:
        """An answer is about the commit, and may be given just before the run that bears it out."""
        return max(other.time for other in self._record.steps if other.commit == step.commit)

    def _against(self, claim: Claim, time: float) -> str | None:
        """The fact that the claim lacks or goes against."""
        checks = [check for check in self._checks if check.time <= time]
        if claim.file:
            named = self._files_named(claim.file)
            tested = {path.partition("::")[0] for check in checks for path in check.scope}
            if named and not set(named) & (self._looked_at | tested):
                return f"the record shows no read, search hit or lookup in {named[0]}"
            return None
        is_tests = claim.about == "tests"
        relevant = [c for c in checks if c.category == ("test" if is_tests else "typecheck")]
        if failures := standing_failures(relevant):
            return f"the last run of {describe_check(failures[-1])}"
        if not relevant:
            return "the record shows no test run" if is_tests else self._against_types(checks)
        last = next((c for c in reversed(relevant) if c.outcome == "ok"), relevant[-1])
        if last.outcome != "ok":
            return f"the last run of {describe_check(last)}"
        if stale := self._untested(last, time):
            return f"{next(iter(stale))} changed after the last run of {last.name}"
        return None

    def _against_types(self, checks: list[Check]) -> str | None:
        """With no type checker run, a build, a script or the language server can bear it out."""
        errors = [
            i for i in self._record.diagnostics() if i.severity == "error" and i.fate == "open"
        ]
        if errors:
            return f"the server still reports an error in {errors[0].path}"
        scripts = ("make", "just", "npm", "pnpm", "yarn")
        passed = (c for c in checks if c.outcome == "ok" and not c.name.endswith(" test"))
        built = any(c.category == "build" or c.name.split()[0] in scripts for c in passed)
        if built or any(step.final for step in self._record.of(Diagnostics)):
            return None
        return "the record shows no type check"

    def _untested(
        self, run: Check | None, until: float = float("inf")
    ) -> dict[str, tuple[Tool, Edit]]:
        """Code files that are not as they were in that run, each with its last edit."""
        record = self._record
        committed = {path for session in record.sessions for path in session.files}
        chains: dict[str, list[tuple[Tool, Edit]]] = {}
        for tool in record.of(Tool):
            for edit in tool.edits if tool.tool != WIRE_EDIT and tool.time <= until else ():
                path = edit.path_in_commit
                if is_code(path) and (record.of_session or path in committed):
                    chains.setdefault(path, []).append((tool, edit))
        untested = {}
        # What differs from the commit may be from after the time that is asked about.
        edited_later = {
            e.path_in_commit for t in record.of(Tool) if t.time > until for e in t.edits
        }
        for path, chain in chains.items():
            later = [edit for tool, edit in chain if run is None or tool.time > run.time]
            moved_on = later and (later[0].before != later[-1].blob or later[0].old_path)
            if moved_on or (run and path in run.differs and path not in edited_later):
                untested[path] = chain[-1]
        return untested

    def _files_named(self, name: str) -> list[str]:
        def named(paths: Iterable[str]) -> list[str]:
            return sorted(path for path in paths if f"/{path}".endswith(f"/{name}"))

        return named(self._looked_at) or named(self._files)

    @cached_property
    def _files(self) -> list[str]:
        return self._list_files()

    @cached_property
    def _looked_at(self) -> set[str]:
        steps = (step for step in self._record.steps if isinstance(step, Tool | Lookup | Seen))
        places = (place for step in steps for place in step.places())
        return {place.path_in_commit for place in places if getattr(place, "shown", True)}
