"""The findings that a record gives by itself, with no language server."""

from collections.abc import Callable
from functools import cache

from lsp_recorder.git.tree import files_of
from lsp_recorder.model.finding_kinds import UNSUPPORTED_CLAIM
from lsp_recorder.model.findings import Finding, WeighedClaim
from lsp_recorder.model.record import Record
from lsp_recorder.model.steps import Dismissal
from lsp_recorder.record.query.absence import explain_absences
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.review.claims.weigh import ClaimJudge
from lsp_recorder.review.findings.failed_check import failed_checks
from lsp_recorder.review.findings.unsupported_claim import unsupported_claims
from lsp_recorder.review.findings.untested_edit import untested_edits
from lsp_recorder.review.not_run import add_checks_not_run
from lsp_recorder.review.proof import Failures
from lsp_recorder.review.runs_and_edits import Runs
from lsp_recorder.review.tested import how_checked

_LONGEST_LINE = 300
_GRAVITY = ("borne out", "unconfirmed", "unsupported", "contradicted")


def judge(workspace: Workspace, record: Record, tip: str | None = None) -> Record:
    """All that `report` shows: the findings, and also the checks of CI that did not run."""
    add_findings(workspace, record)
    add_checks_not_run(workspace, record, tip or workspace.repo.commit_id(_tip_of(record)))
    return record


def _tip_of(record: Record) -> str:
    return record.commits[-1].id if record.commits else "HEAD"


def add_findings(workspace: Workspace, record: Record) -> Record:
    """Add the record's own findings, and how its claims and the gate's answers stand."""

    @cache
    def tracked_files() -> list[str]:
        return list(files_of(workspace.repo, workspace.repo.commit_id(_tip_of(record))))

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


def add_checked(record: Record) -> tuple[Runs, Failures]:
    runs = Runs(record)
    failures = Failures(record, runs)
    record.checked = how_checked(record, runs, failures)
    return runs, failures


def add_own_findings(record: Record, tracked_files: Callable[[], list[str]]) -> None:
    runs, failures = add_checked(record)
    claims: list[WeighedClaim] = []
    for part in record.parts or [record]:
        claims += ClaimJudge(part, tracked_files, failures.proven).weighed()
    record.claims = _gravest_of_each(claims)
    record.standing = ClaimJudge(record, tracked_files, failures.proven).standing()

    found = [
        *failed_checks(failures),
        *unsupported_claims(record),
        *untested_edits(runs, tracked_files),
    ]
    record.findings = list({finding.id: finding for finding in found}.values())
    dismiss_known(record)


def add_claims(record: Record, claims: list[WeighedClaim]) -> None:
    """Those that a review has weighed. Of two standings of one claim, the graver counts."""
    record.claims = _gravest_of_each([*record.claims, *claims])
    others = [each for each in record.findings if each.kind is not UNSUPPORTED_CLAIM]
    record.findings = [*others, *unsupported_claims(record)]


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
