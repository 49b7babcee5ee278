"""A review as GitLab's code quality report."""

import json

from lsp_recorder.model.base import Json, stable_id
from lsp_recorder.model.review import Review
from lsp_recorder.render.outline import one_line
from lsp_recorder.render.wording import finding_in_a_line

_SEVERITIES = {"problem": "major", "blind-spot": "minor", "note": "info"}


def as_code_quality(review: Review, fallback_path: str) -> str:
    """Every entry needs a file, so one about a commit takes the fallback.

    An empty list would read as a pass, so what was not searched is an entry too.
    """
    entries = [
        _entry(each.kind.name, each.id, finding_in_a_line(each), _SEVERITIES[each.level])
        | _location(each.path or fallback_path, each.line or 1)
        for each in review.record.findings
        if each.stands
    ]
    entries += [
        _entry("not-searched", stable_id(gap), f"Not searched: {one_line(gap)}", "info")
        | _location(fallback_path, 1)
        for gap in review.not_searched
    ]
    return json.dumps(entries, indent=2) + "\n"


def _entry(kind: str, name: str, words: str, severity: str) -> Json:
    return {"description": words, "check_name": kind, "fingerprint": name, "severity": severity}


def _location(path: str, line: int) -> Json:
    return {"location": {"path": path, "lines": {"begin": line}}}
