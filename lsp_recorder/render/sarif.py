"""A review as SARIF 2.1.0."""

import json
import os
import re
from importlib.metadata import version
from urllib.parse import quote

from lsp_recorder.model.base import Json
from lsp_recorder.model.finding_kinds import KINDS
from lsp_recorder.model.findings import Finding
from lsp_recorder.model.review import Review
from lsp_recorder.render.outline import one_line
from lsp_recorder.render.wording import finding_in_a_line

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_MAX_SCANNED = 5000  # results that GitHub shows of one run
_LEVELS = {"problem": "error", "blind-spot": "warning", "note": "note"}


def as_sarif(review: Review, fallback_path: str) -> str:
    """Code scanning needs a file for every result, so one about a commit takes the fallback."""
    results = [_result(finding, fallback_path) for finding in review.record.findings]
    return _document(review, results, is_successful=not review.not_searched)


def for_code_scanning(review: Review, fallback_path: str) -> str:
    """GitHub rejects a run that is not successful, and would show a suppressed result as open."""
    standing = [finding for finding in review.record.findings if not finding.dismissed]
    results = [_result(finding, fallback_path) for finding in standing[:_MAX_SCANNED]]
    return _document(review, results, is_successful=True)


def _document(review: Review, results: list[Json], is_successful: bool) -> str:
    rules = [
        {"id": kind.name, "shortDescription": {"text": kind.meaning}} for kind in KINDS.values()
    ]
    driver = {"name": "lsp-recorder", "version": version("lsp-recorder"), "rules": rules}
    notices = [
        {"level": "warning", "message": _message(f"Not searched: {gap}")}
        for gap in review.not_searched
    ]
    invocation = {"executionSuccessful": is_successful, "toolExecutionNotifications": notices}
    run = {"tool": {"driver": driver}, "invocations": [invocation], "results": results}
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _result(finding: Finding, fallback_path: str) -> Json:
    place = {
        "artifactLocation": {"uri": quote(os.fsencode(finding.path or fallback_path))},
        "region": {"startLine": max(finding.line or 1, 1)},
    }
    dismissal = {"kind": "external", "justification": one_line(finding.dismissed or "")}
    return {
        "ruleId": finding.kind.name,
        "level": _LEVELS[finding.level],
        "message": _message(finding_in_a_line(finding)),
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"lspRecorder/v1": finding.id},
        "suppressions": [dismissal] if finding.dismissed else [],
    }


def _message(text: str) -> Json:
    """Even in plain SARIF text, brackets make a link and braces a placeholder."""
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\\\[\]]", r"\\\g<0>", one_line(text)))}
