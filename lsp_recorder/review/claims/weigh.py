"""Weighs each of the agent's claims against what one commit's record measured."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from lsp_recorder.model.finding_kinds import UNSUPPORTED_CLAIM
from lsp_recorder.model.findings import ClaimStanding, WeighedClaim
from lsp_recorder.model.gate import QUESTIONS, Standing
from lsp_recorder.model.record import Record
from lsp_recorder.model.steps import (
    Annotation,
    Category,
    Check,
    Diagnostics,
    Lookup,
    Seen,
    Statement,
    Step,
    Tool,
)
from lsp_recorder.record.claims import Claim, claims_in, claims_in_answer, files_in
from lsp_recorder.record.timeline.unfixed_failures import open_failures
from lsp_recorder.review.check_words import describe_check
from lsp_recorder.review.runs_and_edits import Runs, is_of_code
from lsp_recorder.shell.checks.tools import BY_NAME

Weight = tuple[ClaimStanding, str | None]  # with the reason
_BORNE_OUT: Weight = ("borne out", None)
_COMPILERS = ("go ", "cargo ", "golangci-lint", "dotnet ", "mvn ", "gradle", "swift ")


class ClaimJudge:
    def __init__(
        self, record: Record, list_files: Callable[[], list[str]], problems: list[Check]
    ) -> None:
        """`problems` are the failed checks that are proven, at the end of the whole range."""
        self._record = record
        self._problems = {check.id for check in problems}
        self._list_files = list_files
        self._runs = Runs(record)

    def weighed(self) -> Iterator[WeighedClaim]:
        for step, time, claim in self._claims():
            named = self._files_named(claim.file) if claim.file else []
            if claim.file and not named:
                continue  # such as "Node.js"

            standing, reason = self._weigh(claim, time)
            if standing == "unsupported" and not claim.file:
                standing, reason = self._in_hindsight(claim, time) or (standing, reason)
            yield WeighedClaim(
                id=UNSUPPORTED_CLAIM.id_of(step.id, claim.about, claim.file),
                commit=step.commit,
                about=claim.about,
                path=named[0] if named else None,
                step=step.id,
                quote=claim.quote,
                standing=standing,
                reason=reason,
            )

    def standing(self) -> dict[str, Standing]:
        standing: dict[str, Standing] = dict.fromkeys(QUESTIONS, "unanswered")
        for question, (step, answer) in self._record.answers().items():
            claims = claims_in_answer(question, answer or "")
            if question == "pattern":
                claims += files_in(answer or "", "")
            testable = [each for each in claims if not each.file or self._files_named(each.file)]
            found = {self._weigh(claim, self._meant_for(step))[0] for claim in testable}

            if found & {"contradicted", "unsupported"}:
                standing[question] = "not borne out"
            else:
                standing[question] = "borne out" if found == {"borne out"} else "stated only"
        return standing

    def _claims(self) -> Iterator[tuple[Step, float, Claim]]:
        for statement in self._record.of(Statement):
            if statement.topic != "plan":
                for claim in claims_in(statement.claimed_text()):
                    yield statement, statement.time, claim
        for question, (step, answer) in self._record.answers().items():
            if step.by == "agent":
                for claim in claims_in_answer(question, answer or ""):
                    yield step, self._meant_for(step), claim

    def _in_hindsight(self, claim: Claim, time: float) -> Weight | None:
        """A later run on the same code can bear a claim out. A later edit leaves it behind."""
        edits = (
            tool.time
            for tool, edit in self._record.edits()
            if is_of_code(edit) and not tool.after_commit
        )
        next_edit = min((each for each in edits if each > time), default=math.inf)
        if self._weigh(claim, next_edit - 1e-6) == _BORNE_OUT:
            return _BORNE_OUT
        return ("unconfirmed", "it speaks of earlier code") if next_edit < math.inf else None

    def _meant_for(self, step: Annotation) -> float:
        """An answer is about the commit, and may be given just before the run that bears it out."""
        return max(other.time for other in self._record.steps if other.commit == step.commit)

    def _weigh(self, claim: Claim, time: float) -> Weight:
        checks = [check for check in self._runs.checks if check.time <= time]
        if claim.file:
            return self._weigh_look(claim.file, checks)
        if claim.about == "types":
            return self._weigh_types(claim, checks, time)

        if claim.extent == "checks":
            weight = self._weigh_runs(claim, checks, None, time)
            return weight or ("unsupported", "the record shows no check")
        weight = self._weigh_runs(claim, checks, "test", time)
        if weight is None and (tried := [each for each in checks if each.category == "test"]):
            return "unsupported", f"the last run of {describe_check(tried[-1])}"
        return weight or ("unsupported", "the record shows no test run")

    def _weigh_runs(
        self, claim: Claim, checks: list[Check], category: Category | None, time: float
    ) -> Weight | None:
        """By the runs of one category, or of any. None if there was none, nor could have been."""

        def outcome(check: Check) -> str | None:
            return check.outcome_of(category) if category else check.outcome

        runs = [check for check in checks if check.ran and outcome(check)]
        last = runs[-1] if runs else None
        failures = [check for check in open_failures(checks) if outcome(check) == "failed"]
        if claim.extent in ("some", "counted") and (own := self._own_run(runs, time)):
            last, failures = own, []
        changed = self._runs.changed_since(last, time)
        if last and outcome(last) == "ok" and not failures and not changed:
            return _BORNE_OUT

        for failure in failures:
            if failure.id in self._problems and _is_in_scope(failure, claim):
                return "contradicted", f"the last run of {describe_check(failure)}"
        return self._weigh_without_proof(last, failures, time)

    def _weigh_without_proof(
        self, last: Check | None, failures: list[Check], time: float
    ) -> Weight | None:
        changed = self._runs.changed_since(last, time)
        edited = [tool.time for tool, _ in changed.values()]
        since = max([last.time if last else 0, *edited])
        if unread := self._runs.unread_after(since, time):
            return "unconfirmed", unread[-1][1]
        if last and changed:
            return "unsupported", f"{next(iter(changed))} changed after the last run of {last.name}"
        if failures:
            return "unconfirmed", f"before it, {describe_check(failures[-1])}"
        if last:
            return "unconfirmed", f"the result of {last.name} is not known"
        if not changed and self._has_earlier_work:
            return "unconfirmed", "it may speak of a run before this commit's work"
        return None

    def _own_run(self, runs: list[Check], time: float) -> Check | None:
        """The run that a claim about some tests may mean: the last, or a narrow one."""
        for check in reversed(runs):
            is_narrow = check.filter or check.scope != runs[-1].scope
            is_current = check is runs[-1] or (
                is_narrow and not self._runs.changed_since(check, time)
            )
            if check.outcome_of("test") == "ok" and is_current:
                return check
        return None

    def _weigh_types(self, claim: Claim, checks: list[Check], time: float) -> Weight:
        """With no type checker run, a compiler or the language server can bear it out."""
        if any(check.ran and check.outcome_of("typecheck") for check in checks):
            return self._weigh_runs(claim, checks, "typecheck", time) or _BORNE_OUT

        for item in self._record.diagnostics():
            if item.severity == "error" and item.fate == "open" and item.origin == "edit":
                return "unconfirmed", f"the language server still showed an error in {item.path}"
        if any(map(_has_compiled, checks)):
            return _BORNE_OUT
        if any(step.final for step in self._record.of(Diagnostics)):
            return _BORNE_OUT

        if tasks := [check for check in checks if _is_opaque(check)]:
            return "unconfirmed", f"we could not see whether {tasks[-1].name} checks types"
        weight = self._weigh_runs(claim, [], "typecheck", time)
        return weight or ("unsupported", "the record shows no type check")

    def _weigh_look(self, name: str, checks: list[Check]) -> Weight:
        named = self._files_named(name)
        tested = {path.partition("::")[0] for check in checks for path in check.scope}
        if set(named) & (self._looked_at | tested):
            return _BORNE_OUT
        if self._record.lacks_some_reading():
            return "unconfirmed", "the record lacks some of what the agent read"
        for tool in self._record.of(Tool):
            command = (tool.command or "").partition("lsp-recorder annotate")[0]
            if name.rpartition("/")[2] in command:
                return "unconfirmed", "we could not tell what a command showed of it"
        return "unsupported", f"the record shows no read, search hit or lookup in {named[0]}"

    def _files_named(self, name: str) -> list[str]:
        def named(paths: Iterable[str]) -> list[str]:
            return sorted(path for path in paths if f"/{path}".endswith(f"/{name}"))

        return named(self._looked_at) or named(self._list_files())

    @cached_property
    def _has_earlier_work(self) -> bool:
        return bool(self._record.of(Seen)) or self._record.lacks_some_reading()

    @cached_property
    def _looked_at(self) -> set[str]:
        steps = (step for step in self._record.steps if isinstance(step, Tool | Lookup | Seen))
        places = (place for step in steps for place in step.places())
        return {place.path_in_commit for place in places if getattr(place, "shown", True)}


def _is_in_scope(failure: Check, claim: Claim) -> bool:
    """A claim about some tests is about one that failed only if it names its file or its name."""
    if claim.extent != "some":
        return True
    names = [*failure.failing_tests(), *failure.failed_in]
    parts = [part for name in names for part in re.split(r"::|/| > ", name) if len(part) > 5]
    return any(part in claim.quote for part in parts)


def _has_compiled(check: Check) -> bool:
    if check.outcome != "ok":
        return False
    parts = check.tools()
    return any(part.category == "build" or part.tool.startswith(_COMPILERS) for part in parts)


def _is_opaque(check: Check) -> bool:
    """Whether it runs a task or a script of which we know only the name."""
    return any(part.tool not in BY_NAME for part in check.tools())
