"""The findings that a record gives by itself, with no language server."""

from collections.abc import Callable, Iterator
from functools import cache

from lsp_recorder.git.tree import files_of
from lsp_recorder.model.base import stable_id
from lsp_recorder.model.findings import Finding, WeighedClaim
from lsp_recorder.model.places import Edit
from lsp_recorder.model.record import Record
from lsp_recorder.model.steps import Dismissal, Tool
from lsp_recorder.record.query.absence import explain_absences
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.review.check_words import describe_check
from lsp_recorder.review.runs_and_edits import Runs
from lsp_recorder.review.weigh_claims import ClaimJudge

BY_OTHERS = "by no recorded edit"
_MAX_FILES = 50
_LONGEST_LINE = 300
_GRAVITY = ("borne out", "unconfirmed", "unsupported", "contradicted")


def add_findings(workspace: Workspace, record: Record) -> Record:
    """Add the record's own findings, and how its claims and the gate's answers stand."""
    tip = record.commits[-1].id if record.commits else "HEAD"

    @cache
    def tracked_files() -> list[str]:
        return list(files_of(workspace.repo, workspace.repo.commit_id(tip)))

    add_own_findings(record, tracked_files)
    quote_lines(workspace, record.findings)
    explain_absences(workspace, record.commits)
    return record


def quote_lines(workspace: Workspace, findings: list[Finding]) -> None:
    texts = workspace.texts
    for finding in findings:
        if not (finding.commit and finding.path and finding.line):
            continue
        lines = texts.lines(texts.blob_at(finding.commit, finding.path)) or []
        if 0 < finding.line <= len(lines):
            text = lines[finding.line - 1].decode(errors="replace").strip()
            finding.code = workspace.redactor.trimmed(text, _LONGEST_LINE)


def add_own_findings(record: Record, tracked_files: Callable[[], list[str]]) -> None:
    claims: list[WeighedClaim] = []
    for part in record.parts or [record]:
        claims += ClaimJudge(part, tracked_files).weighed()
    record.claims = _gravest_of_each(claims)
    record.standing = ClaimJudge(record, tracked_files).standing()

    runs = Runs(record)
    found = [*_failed_checks(runs), *_unsupported_claims(record), *_untested_edits(runs)]
    record.findings = list({finding.id: finding for finding in found}.values())
    dismiss_known(record)


def add_claims(record: Record, claims: list[WeighedClaim]) -> None:
    """Those that a review has weighed. What the record alone has found stands."""
    known = {finding.id for finding in record.findings}
    record.claims = _gravest_of_each([*record.claims, *claims])
    record.findings += [each for each in _unsupported_claims(record) if each.id not in known]


def _gravest_of_each(claims: list[WeighedClaim]) -> list[WeighedClaim]:
    """A message may claim one thing several times, and be in the records of several commits."""
    kept: dict[str, WeighedClaim] = {}
    for claim in claims:
        known = kept.setdefault(claim.id, claim)
        if _GRAVITY.index(claim.standing) > _GRAVITY.index(known.standing):
            kept[claim.id] = claim
    return list(kept.values())


def dismiss_known(record: Record) -> None:
    reasons = {step.finding: step.reason or "(not shared)" for step in record.of(Dismissal)}
    for finding in record.findings:
        finding.dismissed = reasons.get(finding.id)


def _failed_checks(runs: Runs) -> Iterator[Finding]:
    for check in runs.failures():
        yield Finding(
            id=stable_id("failed-check", check.id),
            kind="failed-check",
            level="problem",
            commit=check.commit,
            message=f"the last run of {describe_check(check)}",
        )


def _unsupported_claims(record: Record) -> Iterator[Finding]:
    for claim in record.claims:
        if claim.standing in ("contradicted", "unsupported"):
            yield Finding(
                id=claim.id,
                kind="unsupported-claim",
                level="problem" if claim.standing == "contradicted" else "blind-spot",
                commit=claim.commit,
                path=claim.path,
                message=claim.reason or "",
                claim=claim.quote,
            )


def _untested_edits(runs: Runs) -> Iterator[Finding]:
    tests = runs.tests()
    if not tests:
        yield from _untested(runs, runs.changed_since(None), "changed, and no test was run")
        return

    fact = f"changed after the last test run ({tests[-1].name})"
    yield from _untested(runs, runs.changed_since(tests[-1]), fact)
    yield from _untested(runs, runs.changed_by_others(tests[-1]), f"{fact}, {BY_OTHERS}")


def _untested(runs: Runs, files: dict[str, tuple[Tool, Edit]], fact: str) -> Iterator[Finding]:
    for path, (tool, edit) in list(files.items())[:_MAX_FILES]:
        if any(not step.after_commit for step, _ in runs.unread_after(tool.time)):
            continue
        lines = edit.commit_lines if tool.commit else edit.lines
        yield Finding(
            id=stable_id("untested-edit", tool.id, edit.path),
            kind="untested-edit",
            level="blind-spot",
            commit=tool.commit,
            path=path,
            line=lines[0][0] if lines else None,
            message=fact,
            cause=fact,
        )
