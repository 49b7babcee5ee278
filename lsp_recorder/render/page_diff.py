"""The diff on the HTML page, with what the record knows beside each line."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, islice

from lsp_recorder.model.record import Record
from lsp_recorder.model.steps import Diagnostics, Lookup, Tool
from lsp_recorder.record.diff import Diff
from lsp_recorder.render import wording
from lsp_recorder.review.subject import Subject

MAX_DIFF_LINES = 5000
_CONTEXT = 3


@dataclass
class DiffLine:
    sign: str
    number: int | None
    text: str
    evidence: list[tuple[str, str]] = field(default_factory=list)  # (tone, words)


@dataclass
class FileDiff:
    path: str
    unexplained: bool
    hunks: list[list[DiffLine]] = field(default_factory=list)
    remark: str = ""


def diffs_of(subject: Subject, record: Record) -> list[FileDiff]:
    evidence = _evidence(subject, record)
    files, room = [], MAX_DIFF_LINES
    for change in subject.changes:
        files.append(file := FileDiff(change.path, change.path in record.unexplained))
        diff = subject.diff_of(change) if room else None
        if diff is None:
            file.remark = "Binary or too large." if room else "Left out: the diff is too long."
            continue
        numbered = _lines(diff)
        for _, group in groupby(islice(numbered, room), key=lambda entry: entry[0]):
            file.hunks.append([line for _, line in group])
        for line in (line for hunk in file.hunks for line in hunk):
            line.evidence = evidence[change.path, line.number or 0]
            room -= 1
        if next(numbered, None):
            file.remark = "The rest is left out: the diff is too long."
    return files


def _lines(diff: Diff) -> Iterator[tuple[int, DiffLine]]:
    """Each with the number of its group. Hunks whose context touches are one group."""
    group = shown = 0
    starts = [*(hunk.new.start for hunk in diff.hunks[1:]), len(diff.new)]
    for hunk, following in zip(diff.hunks, starts, strict=False):
        before = range(max(hunk.new.start - _CONTEXT, shown), hunk.new.start)
        after = range(hunk.new.stop, min(hunk.new.stop + _CONTEXT, following))
        group, shown = group + (before.start != shown), after.stop
        for sign, indexes in ((" ", before), ("-", hunk.old), ("+", hunk.new), (" ", after)):
            text, is_old = (diff.old, True) if sign == "-" else (diff.new, False)
            for index in indexes:
                words = text[index][:500].decode(errors="replace")
                yield group, DiffLine(sign, None if is_old else index + 1, words)


def _evidence(subject: Subject, record: Record) -> dict[tuple[str, int], list[tuple[str, str]]]:
    """What the record knows about each line of the tip."""
    notes: dict[tuple[str, int], dict[tuple[str, str], None]] = defaultdict(dict)

    def note(path: str | None, line: int | None, tone: str, words: str) -> None:
        if path and line:
            notes[path, line][tone, words] = None

    for step in subject.record.steps:
        if isinstance(step, Tool):
            for edit in step.edits:
                for first, _ in edit.commit_lines:
                    note(edit.path_in_commit, first, "faint", f"written by {step.tool}")
        elif isinstance(step, Lookup) and not step.by_client:
            words = f"{step.symbol or step.op}: {wording.answer(step)}{wording.doubts(step)}"
            for place in filter(None, (step.at, *(place for place in step.results if place.shown))):
                note(place.path_in_commit, place.commit_line, "plain", words)
        elif isinstance(step, Diagnostics):
            for item in (item for item in step.items if item.severity == "error"):
                note(
                    item.path_in_commit,
                    item.commit_line,
                    "good" if item.fate == "fixed" else "bad",
                    f"error {wording.life(item)}: {item.message or ''}",
                )
    for finding in (finding for finding in record.findings if not finding.dismissed):
        note(finding.path, finding.line, "bad", f"{finding.kind}: {finding.message}")
    return defaultdict(list, {place: list(words)[:6] for place, words in notes.items()})
