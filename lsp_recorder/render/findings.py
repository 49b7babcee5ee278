"""The sections on findings. Each cause has its places, what is wrong there, and what to do.

total now requires tax (shop/pricing.py:4)
  shop/cart.py:5  return total(prices)  [faed87 09c1d2]
  Error: Argument missing for parameter "tax". The agent never saw this use.
  To do: make each use fit the change.  [unseen-caller, new-error]
"""

from lsp_recorder.model.finding_kinds import BLIND_EDIT, KINDS, NEW_ERROR, Level
from lsp_recorder.model.findings import Finding
from lsp_recorder.model.phrases import clipped, counted, first_few, sentence
from lsp_recorder.model.record import Record
from lsp_recorder.render.finding_groups import Group, Place, groups_of
from lsp_recorder.render.outline import Aside, Link, Row, Section, Source, Tone
from lsp_recorder.render.prose import as_prose

_PLACES, _FILES, _OTHER_LINES = 4, 3, 6
_SECTIONS: dict[Level, tuple[str, int, Tone]] = {
    "problem": ("Problems", 5, "bad"),
    "blind-spot": ("Blind spots", 3, "warn"),
    "note": ("Notes", 2, "plain"),
}


def findings_of(record: Record, with_ids: bool = False) -> list[Section]:
    standing = [finding for finding in record.findings if not finding.dismissed]
    groups = groups_of(record, [finding for finding in standing if not finding.weak])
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
        listed.add(*place, sentence(finding.message), Aside(finding.kind.name))
        listed.add("Reason: ", finding.dismissed or "", depth=1)

    section = Section("Dismissed")
    section.fold(counted(len(dismissed), "finding"), listed.rows)
    return section


class _Writer:
    def __init__(self, record: Record, with_ids: bool) -> None:
        self._with_ids = with_ids
        self._is_a_range = len(record.commits) > 1

    def rows(self, group: Group, tone: Tone) -> list[Row]:
        section, first = Section(""), group.first
        if first.claim:
            said = f"In {first.commit[:7]}, the" if self._is_a_range and first.commit else "The"
            section.add(f"{said} agent said “{clipped(as_prose(first.claim), 160)}”", tone=tone)
            section.add(sentence(f"but {first.message}"), depth=1)
        elif group.is_of_whole_files:
            section.add(sentence(first.message).removesuffix("."), tone=tone)
            self._add_files(section, group)
        else:
            section.add(*self._title(group), tone=tone)
            self._add_places(section, group)

        for remark in group.remarks:
            if remark.kind is BLIND_EDIT:
                words = "The agent did not search for its uses before the change."
                section.add(words, self._ids([remark]), depth=1)
        kinds = ", ".join(dict.fromkeys(finding.kind.name for finding in group.findings))
        ids = self._ids([each for each in group.remarks if each.kind is not BLIND_EDIT])
        section.add(f"To do: {first.kind.to_do}.", Aside(f"{kinds} {ids}".strip()), depth=1)
        return section.rows

    def _title(self, group: Group) -> list[str]:
        if group.cause is None:
            return [clipped(sentence(group.first.message).removesuffix("."), 300)]
        if group.cause.place is None:
            return [group.cause.what]
        return [f"{group.cause.what} (", Link(*group.cause.place, group.first.commit), ")"]

    def _add_files(self, section: Section, group: Group) -> None:
        entries = [[Row(self._place(place), depth=1)] for place in group.places]
        section.add_some(entries, _FILES, "file", depth=1)

    def _add_places(self, section: Section, group: Group) -> None:
        shown, rest = group.places[:_PLACES], group.places[_PLACES:]
        section.rows += self._with_notes(group, shown)
        files = counted(len({place[0].path for place in rest}), "file")
        section.fold(f"and {len(rest)} more, in {files}", self._with_notes(group, rest), depth=1)

    def _with_notes(self, group: Group, places: list[Place]) -> list[Row]:
        """Places at which the same is wrong stand together, and it is said once."""
        by_note: dict[str, list[Place]] = {}
        for place in places:
            by_note.setdefault(_note(group, place), []).append(place)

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


def _note(group: Group, place: Place) -> str:
    """What is wrong at one place, without what the cause's own row has said."""
    notes = []
    for finding in sorted(place, key=lambda each: each.kind is not NEW_ERROR):
        words = clipped(finding.message, 200)
        if finding.kind is NEW_ERROR:
            words = words if group.cause and not group.cause.is_known else f"error: {words}"
        elif place[1:] and finding.beside_an_error:
            words = finding.beside_an_error

        if finding.cause not in (None, group.cause) and finding.kind is not NEW_ERROR:
            notes.append(f"Also, {finding.cause}: {words}.")
        elif group.cause or finding is not group.first:
            notes.append(sentence(words))
    return " ".join(dict.fromkeys(notes))
