"""The findings that a record gives by itself, with no language server."""

from collections.abc import Callable
from functools import cache

from lsp_recorder.git.tree import files_of
from lsp_recorder.model.findings import Finding, WeighedClaim
from lsp_recorder.model.record import Record
from lsp_recorder.model.steps import Dismissal
from lsp_recorder.record.query.absence import explain_absences
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.review.claims.weigh import ClaimJudge
from lsp_recorder.review.findings.failed_check import failed_checks
from lsp_recorder.review.findings.unsupported_claim import unsupported_claims
from lsp_recorder.review.findings.untested_edit import untested_edits
from lsp_recorder.review.runs_and_edits import Runs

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
    found = [*failed_checks(runs), *unsupported_claims(record), *untested_edits(runs)]
    record.findings = list({finding.id: finding for finding in found}.values())
    dismiss_known(record)


def add_claims(record: Record, claims: list[WeighedClaim]) -> None:
    """Those that a review has weighed. What the record alone has found stands."""
    known = {finding.id for finding in record.findings}
    record.claims = _gravest_of_each([*record.claims, *claims])
    record.findings += [each for each in unsupported_claims(record) if each.id not in known]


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
