"""The rows of `log`."""

from dataclasses import dataclass

from lsp_recorder.git.history import CommitInfo
from lsp_recorder.model.base import Json
from lsp_recorder.model.notes import Summary
from lsp_recorder.model.phrases import clipped, counted
from lsp_recorder.model.record import Record, TestState
from lsp_recorder.reasons.ties import Reasons
from lsp_recorder.render.heading import main_request
from lsp_recorder.render.table import as_table
from lsp_recorder.review.past_reviews import Standing

_TESTS: dict[TestState, str] = {
    "passed": "passed",
    "some passed": "subset passed",
    "gates": "passed",
    "failed": "failed",
    "no pass": "did not pass",
    "outdated": "not rerun",
    "no result": "unknown",
    "unread": "unknown",
    "none": "not run",
    "no code": "not needed",
}
_LONGEST_SUBJECT, _SHORTEST_SUBJECT, _LONGEST_REQUEST = 50, 18, 100


@dataclass
class Entry:
    info: CommitInfo
    sessions: list[Summary]
    record: Record
    standing: Standing

    @property
    def asked(self) -> str | None:
        return main_request(self.record, Reasons(self.record), _LONGEST_REQUEST)

    @property
    def tests(self) -> str | None:
        return _TESTS[self.record.checked.tests] if self.record.has_agent() else None


def log_table(entries: list[Entry], width: int | None) -> str:
    room = min(max(width // 4, _SHORTEST_SUBJECT), _LONGEST_SUBJECT) if width else _LONGEST_SUBJECT
    rows = []
    for entry in entries:
        found = ", ".join(_found(entry.standing)) or None
        if entry.standing.is_reviewed:
            found = found or "no findings"
        asked = entry.asked or ("(not shared)" if entry.record.has_agent() else "(no record)")
        rows.append(
            [entry.info.id[:7], clipped(entry.info.subject, room), entry.tests, found, asked]
        )
    return as_table(("Commit", "Subject", "Tests", "Found", "Asked"), rows, lead=(0, 1))


def entry_json(entry: Entry) -> Json:
    standing = entry.standing
    words = _found(standing)
    if not standing.is_reviewed:
        words.append("not reviewed")
    verdict = ", ".join(words) or "clean"
    if standing.range_end:
        verdict += f" in the range to {standing.range_end[:7]}"

    return {
        "commit": entry.info.id,
        "subject": entry.info.subject,
        "sessions": [session.model_dump(exclude={"kind"}) for session in entry.sessions],
        "asked": entry.asked,
        "tests": entry.tests,
        "verdict": verdict,
        "reviewed": standing.is_reviewed,
        "problems": standing.problems,
        "blind_spots": standing.blind_spots,
    }


def _found(standing: Standing) -> list[str]:
    words = []
    if standing.problems:
        words.append(counted(standing.problems, "problem"))
    elif standing.blind_spots:
        words.append(counted(standing.blind_spots, "blind spot"))

    if standing.has_a_failure and not standing.problems:
        words.append("a check failed")
    if standing.is_reviewed and not standing.is_complete:
        words.append("incomplete")
    return words
