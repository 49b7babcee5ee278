"""The sections on findings. Each cause has its count, its error, its places, and what to do.

`total` now requires `tax` (shop/pricing.py:4): 2 calls are broken
  Error: Argument missing for parameter "tax".
  The agent never saw:
    shop/invoice.py:5  return total(prices)
  Also broken:
    shop/cart.py:5  return total(prices)
  To do: update each use to fit the change.
"""

from collections import Counter

from lsp_recorder.model.finding_kinds import BLIND_EDIT, KINDS, NEW_ERROR, Level
from lsp_recorder.model.findings import Finding
from lsp_recorder.model.phrases import clipped, counted, first_few, sentence
from lsp_recorder.model.record import Record
from lsp_recorder.render.causes import harm_of, named, never_saw
from lsp_recorder.render.finding_groups import (
    Group,
    Place,
    groups_of,
    is_broken,
    is_unseen,
    standing_groups,
)
from lsp_recorder.render.outline import Aside, Link, Row, Section, Source, Tone
from lsp_recorder.render.prose import as_prose

_PLACES, _FILES, _OTHER_LINES = 5, 3, 6
_SECTIONS: dict[Level, tuple[str, int, Tone]] = {
    "problem": ("Problems", 5, "bad"),
    "blind-spot": ("Blind spots (what nobody looked at or tested)", 3, "warn"),
    "note": ("Notes", 2, "plain"),
}


def findings_of(record: Record, with_ids: bool = False) -> list[Section]:
    """`with_ids` adds each finding's id and kind."""
    standing = [finding for finding in record.findings if not finding.dismissed]
    groups = standing_groups(record)
    writer = _Writer(record, with_ids)
    sections = {}
    for level, (title, limit, tone) in _SECTIONS.items():
        entries = [writer.rows(group, tone) for group in groups if group.first.level == level]
        sections[level] = Section(title, is_detail=level == "note")
        sections[level].add_some(entries, limit, level.replace("-", " "))

    for kind in KINDS.values():
        weak = [each for each in standing if each.weak and each.kind is kind]
        _fold_weak(sections["note"], groups_of(record, weak), writer)
    return [*sections.values(), _dismissed(record)]


def _fold_weak(section: Section, groups: list[Group], writer: "_Writer") -> None:
    """They are all of one kind."""
    if groups and (words := groups[0].first.kind.if_weak):
        count = sum(len(group.places) if group.is_of_whole_files else 1 for group in groups)
        rows = [row for group in groups for row in writer.rows(group, "plain")]
        section.fold(words[count > 1].format(count), rows)


def _dismissed(record: Record) -> Section:
    listed = Section("")
    dismissed = [finding for finding in record.findings if finding.dismissed]
    for finding in dismissed:
        place = [_link(finding), "  "] if finding.path else []
        listed.add(*place, sentence(finding.message))
        listed.add("Reason: ", finding.dismissed or "", depth=1)

    section = Section("Dismissed")
    section.fold(counted(len(dismissed), "finding"), listed.rows)
    return section


class _Writer:
    def __init__(self, record: Record, with_ids: bool) -> None:
        self._with_ids = with_ids
        self._is_a_range = len(record.commits) > 1
        self._never_saw = never_saw(record)

    def rows(self, group: Group, tone: Tone) -> list[Row]:
        section, first = Section(""), group.first
        if first.claim:
            said = f"In {first.commit[:7]}, the" if self._is_a_range and first.commit else "The"
            section.add(f"{said} agent said “{clipped(as_prose(first.claim), 160)}”", tone=tone)
            section.add(sentence(f"but {first.message}"), depth=1)
        elif group.is_of_whole_files:
            these = f"These {len(group.places):,} files" if group.places[1:] else "This file"
            section.add(f"{these} {first.message}", tone=tone)
            entries = [[Row(self._place(place), depth=1)] for place in group.places]
            section.add_some(entries, _FILES, "file", depth=1)
        else:
            section.add(*_title(group), tone=tone)
            self._add_places(section, group)
        section.rows[0].step = first.step

        for remark in group.remarks:
            if remark.kind is BLIND_EDIT:
                words = "The agent did not search for its uses before the change."
                section.add(words, self._ids([remark]), depth=1)
        without_a_row = [each for each in group.remarks if each.kind is not BLIND_EDIT]
        section.add(f"To do: {first.kind.to_do}.", self._ids(without_a_row), depth=1)
        return section.rows

    def _add_places(self, section: Section, group: Group) -> None:
        """What is wrong at most of them is said once, above them."""
        notes = Counter(_note(group, place) for place in group.places)
        usual = ""
        if group.cause and group.cause.place:
            usual = next((note for note, _ in notes.most_common() if note), "")
            if notes[usual] * 2 < len(group.places):
                usual = ""
        if usual:
            section.add(usual, depth=1)

        room = _PLACES
        for label, places in self._lists(group):
            depth = 2 if label else 1
            if room <= 0:
                folded = [Row([label], 1)] if label else []
                folded += self._with_notes(group, places, usual, depth)
                section.fold(f"{label} {_how_many(places)}".lstrip(), folded, depth=1)
                continue

            if label:
                section.add(label, depth=1)
            shown = len(places) if len(places) <= room + 1 else room
            section.rows += self._with_notes(group, places[:shown], usual, depth)
            folded = self._with_notes(group, places[shown:], usual, depth)
            section.fold(f"and {_how_many(places[shown:])}", folded, depth)
            room -= shown

    def _lists(self, group: Group) -> list[tuple[str, list[Place]]]:
        has_unseen, has_broken = any(map(is_unseen, group.places)), bool(group.broken)
        lists: dict[str, list[Place]] = {}
        for place in group.places:
            if not is_unseen(place):
                label = "Also broken:" if has_unseen and is_broken(place) else ""
            elif has_broken and not is_broken(place):
                label = "Also unseen, and perhaps affected:"
            else:
                label = f"The agent {self._never_saw}:"
            lists.setdefault(label, []).append(place)
        return list(lists.items())

    def _with_notes(self, group: Group, places: list[Place], usual: str, depth: int) -> list[Row]:
        """Places at which the same is wrong stand together, and it is said once."""
        by_note: dict[str, list[Place]] = {}
        for place in places:
            by_note.setdefault(_note(group, place), []).append(place)

        rows = []
        for note, alike in by_note.items():
            rows += [Row(self._place(place), depth) for place in alike]
            if note not in ("", usual):
                rows.append(Row([note], depth + 1))
        return rows

    def _place(self, place: Place) -> list[str]:
        first = place[0]
        code = ["  ", Source(first.code)] if first.code else []
        lines = [str(line) for finding in place for line in finding.other_lines]
        also = f"  (also at {first_few(lines, _OTHER_LINES)})" if lines else ""
        return list(filter(None, [_link(first), *code, also, self._ids(place)]))

    def _ids(self, findings: list[Finding]) -> Aside:
        names = (f"{each.kind.name} {each.id[:6]}" for each in findings)
        return Aside(", ".join(names) if self._with_ids else "")


def _title(group: Group) -> list[str]:
    cause = group.cause
    if cause is None:
        return [clipped(sentence(group.first.message).removesuffix("."), 300)]
    if cause.place is None:
        return [f"{cause.what}, on {counted(len(group.places), 'line')}"]
    return [f"{named(cause)} (", Link(*cause.place, group.first.commit), f"): {harm_of(group)}"]


def _how_many(places: list[Place]) -> str:
    return f"{len(places)} more, in {counted(len({place[0].path for place in places}), 'file')}"


def _link(finding: Finding) -> Link:
    return Link(finding.path or "", finding.line, finding.commit)


def _note(group: Group, place: Place) -> str:
    """What is wrong at one place, without what the rows above it have said."""
    notes = []
    for finding in sorted(place, key=lambda each: each.kind is not NEW_ERROR):
        words = finding.in_brief
        if words is None:
            words = clipped(finding.message, 200)
            if finding.kind is NEW_ERROR:
                words = f"error: {words}"

        if finding.cause not in (None, group.cause) and finding.kind is not NEW_ERROR:
            notes.append(f"Also, {finding.cause}.")
        elif words and (group.cause or finding is not group.first):
            notes.append(sentence(words))
    return " ".join(dict.fromkeys(notes))
