"""The sections on findings. Each cause has its places, what is wrong there, and what to do.

total now requires tax (shop/pricing.py:4)
  shop/cart.py:5  return total(prices)  [faed87 09c1d2]
  Error: Argument missing for parameter "tax". The agent never saw this use.
  To do: make each use fit the change.  [unseen-caller, new-error]
"""

import re

from lsp_recorder.model.findings import Finding, Kind, Level
from lsp_recorder.model.phrases import clipped, counted, first_few, sentence
from lsp_recorder.model.record import Record
from lsp_recorder.render.causes import UNKNOWN_CAUSE, Cause, Place, causes_of
from lsp_recorder.render.outline import Aside, Link, Row, Section, Source, Tone
from lsp_recorder.render.prose import as_prose

_PLACES, _FILES, _OTHER_LINES = 4, 3, 6
_SECTIONS: dict[Level, tuple[str, int, Tone]] = {
    "problem": ("Problems", 5, "bad"),
    "blind-spot": ("Blind spots", 3, "warn"),
    "note": ("Notes", 2, "plain"),
}
_TO_DO: dict[Kind, str] = {
    "unseen-caller": "make each use fit the change",
    "blind-edit": "check its uses",
    "new-error": "fix each error",
    "leftover-name": "rename or remove it there too",
    "failed-check": "fix the failure, and run it again",
    "unseen-impact": "check that each use still does the right thing",
    "silenced-error": "fix the error, or say in the comment why it is safe",
    "stale-answer": "check what was built on that answer",
    "weakened-test": "check that the test was wrong, and not the code",
    "unread-change": "read these changes",
    "untested-edit": "run the tests",
    "unsupported-claim": "check it yourself",
    "unexplained-file": "ask who changed it",
    "no-record": "ask its author to run `lsp-recorder import` or `sync`",
}


def findings_of(record: Record, with_ids: bool = False) -> list[Section]:
    standing = [finding for finding in record.findings if not finding.dismissed]
    causes = causes_of(record, [finding for finding in standing if not finding.weak])
    writer = _Writer(record, with_ids)
    sections = {}
    for level, (title, limit, tone) in _SECTIONS.items():
        entries = [writer.rows(cause, tone) for cause in causes if cause.first.level == level]
        sections[level] = Section(title, is_detail=level == "note")
        sections[level].add_some(entries, limit, level.replace("-", " "))

    weak = causes_of(record, [finding for finding in standing if finding.weak])
    label = counted(len(weak), "function returns", "functions return")
    label += " something new to a caller that the agent never saw"
    sections["note"].fold(label, [row for cause in weak for row in writer.rows(cause, "plain")])
    return [*sections.values(), _dismissed(record)]


def _dismissed(record: Record) -> Section:
    listed = Section("")
    dismissed = [finding for finding in record.findings if finding.dismissed]
    for finding in dismissed:
        place = [_link(finding), "  "] if finding.path else []
        listed.add(*place, sentence(finding.message), Aside(finding.kind))
        listed.add("Reason: ", finding.dismissed or "", depth=1)

    section = Section("Dismissed")
    section.fold(counted(len(dismissed), "finding"), listed.rows)
    return section


class _Writer:
    def __init__(self, record: Record, with_ids: bool) -> None:
        self._with_ids = with_ids
        self._is_a_range = len(record.commits) > 1
        files = [file for commit in record.commits for file in commit.files]
        self._changed = {path for file in files for path in (file.path, file.old_path)}

    def rows(self, cause: Cause, tone: Tone) -> list[Row]:
        section, first = Section(""), cause.first
        if first.claim:
            said = f"In {first.commit[:7]}, the" if self._is_a_range and first.commit else "The"
            section.add(f"{said} agent said “{clipped(as_prose(first.claim), 160)}”", tone=tone)
            section.add(sentence(f"but {first.message}"), depth=1)
        elif cause.is_of_whole_files:
            section.add(sentence(first.message).removesuffix("."), tone=tone)
            self._add_files(section, cause)
        else:
            section.add(*self._title(cause), tone=tone)
            self._add_places(section, cause)

        for remark in cause.remarks:
            if remark.kind == "blind-edit":
                words = "The agent did not search for its uses before the change."
                section.add(words, self._ids([remark]), depth=1)
        kinds = ", ".join(dict.fromkeys(finding.kind for finding in cause.findings))
        ids = self._ids([each for each in cause.remarks if each.kind != "blind-edit"])
        section.add(f"To do: {_TO_DO[first.kind]}.", Aside(f"{kinds} {ids}".strip()), depth=1)
        return section.rows

    def _title(self, cause: Cause) -> list[str]:
        """A cause ends with the place of its change, in brackets."""
        if cause.title is None:
            return [clipped(sentence(cause.first.message).removesuffix("."), 300)]
        for bracket in re.finditer(r" \((?=(.+):(\d+)\)$)", cause.title):
            if bracket[1] in self._changed:
                place = Link(bracket[1], int(bracket[2]), cause.first.commit)
                return [cause.title[: bracket.end()], place, ")"]
        return [cause.title]

    def _add_files(self, section: Section, cause: Cause) -> None:
        entries = [[Row(self._place(place), depth=1)] for place in cause.places]
        section.add_some(entries, _FILES, "file", depth=1)

    def _add_places(self, section: Section, cause: Cause) -> None:
        shown, rest = cause.places[:_PLACES], cause.places[_PLACES:]
        section.rows += self._with_notes(cause, shown)
        files = counted(len({place[0].path for place in rest}), "file")
        section.fold(f"and {len(rest)} more, in {files}", self._with_notes(cause, rest), depth=1)

    def _with_notes(self, cause: Cause, places: list[Place]) -> list[Row]:
        """Places at which the same is wrong stand together, and it is said once."""
        by_note: dict[str, list[Place]] = {}
        for place in places:
            by_note.setdefault(_note(cause, place), []).append(place)

        rows = []
        for note, alike in by_note.items():
            rows += [Row(self._place(place), depth=1) for place in alike]
            if note:
                lead = {1: "", 2: "At both: "}.get(len(alike), f"At all {len(alike)}: ")
                rows.append(Row([lead + note], depth=2))
        return rows

    def _place(self, place: Place) -> list[str]:
        first = place[0]
        code = ["  ", Source(first.code)] if first.code else []
        lines = [str(line) for finding in place for line in finding.other_lines]
        also = f"  (also at {first_few(lines, _OTHER_LINES)})" if lines else ""
        return list(filter(None, [_link(first), *code, also, self._ids(place)]))

    def _ids(self, findings: list[Finding]) -> Aside:
        return Aside(" ".join(each.id[:6] for each in findings) if self._with_ids else "")


def _link(finding: Finding) -> Link:
    return Link(finding.path or "", finding.line, finding.commit)


def _note(cause: Cause, place: Place) -> str:
    """What is wrong at one place, without what the cause's own row has said."""
    notes = []
    for finding in sorted(place, key=lambda each: each.kind != "new-error"):
        words = clipped(finding.message, 200)
        if finding.kind == "new-error":
            words = words if cause.title == UNKNOWN_CAUSE else f"error: {words}"
        elif place[1:]:
            words = words.removesuffix(", and it is now an error")

        if finding.cause not in (None, cause.title) and finding.kind != "new-error":
            notes.append(f"Also, {finding.cause}: {words}.")
        elif cause.title or finding is not cause.first:
            notes.append(sentence(words))
    return " ".join(dict.fromkeys(notes))
