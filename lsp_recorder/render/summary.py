"""The one-screen report: what a reviewer needs, in the order in which they need it."""

from collections import Counter, defaultdict

from lsp_recorder.model.phrases import counted, first_few
from lsp_recorder.model.record import FileStat, Record
from lsp_recorder.model.steps import Diagnostics, Gap
from lsp_recorder.record.query.asked_about import AskedAbout, asked_about
from lsp_recorder.render import wording
from lsp_recorder.render.errors import errors_of
from lsp_recorder.render.finding_groups import file_rank
from lsp_recorder.render.findings import findings_of
from lsp_recorder.render.heading import asked_of, byline_of, title_of
from lsp_recorder.render.layers import checks_of, stated_of, unconfirmed_of
from lsp_recorder.render.outline import Code, Link, Outline, Row, Section, duration
from lsp_recorder.render.reasons import decisions_of, said_of
from lsp_recorder.render.symbols import symbols_of
from lsp_recorder.render.verdict import verdict_of

_FILES_IN_BRIEF = 5
_FILES, _SYMBOLS, _SYMBOLS_OF_A_FILE, _GAPS = 6, 4, 3, 3


def summary_of(record: Record, in_full: bool = False) -> Outline:
    sections = [asked_of(record), decisions_of(record), *findings_of(record, with_ids=in_full)]
    sections += [unconfirmed_of(record), said_of(record)]
    if record.sessions:
        sections += [*process_of(record, in_full), checks_of(record), stated_of(record, in_full)]
        sections.append(totals_of(record))
    sections.append(notices_of(record))
    return Outline(title_of(record), byline_of(record), sections, verdict_of(record))


def process_of(record: Record, in_full: bool) -> list[Section]:
    sections = [*_changed(record), symbols_of(record.symbols, in_full), errors_of(record)]
    for section in sections:
        section.is_detail = True
    return sections


def files_of(record: Record) -> Section:
    """In brief, and also of commits that have no record."""
    section = Section("Changed", is_detail=True)
    changes = [file for commit in record.commits for file in commit.files]
    rows = [[_file_row(record, file, 0)] for file in _summed(record, changes)]
    section.add_some(rows, _FILES_IN_BRIEF, "file")
    return section


def _changed(record: Record) -> list[Section]:
    """Each file with the symbols in it that the agent looked up; then its other lookups."""
    section, others = Section("Changed"), Section("Also looked up")
    files = _changed_files(record)
    paths = {file.path for file in files}
    symbols: dict[str | None, list[list[Row]]] = defaultdict(list)
    for symbol in asked_about(record):
        path = next((each for each in symbol.paths() if each in paths), None)
        symbols[path].append([Row(_symbol_row(symbol), depth=1 if path else 0)])

    edits = Counter(edit.path for _, edit in record.edits())
    entries = []
    for file in files:
        entry = Section("", [_file_row(record, file, edits[file.path])])
        entry.add_some(symbols[file.path], _SYMBOLS_OF_A_FILE, "symbol", depth=1)
        entries.append(entry.rows)
    section.add_some(entries, _FILES, "file")

    old_paths = {file.old_path for file in files}
    if left := sorted(set(record.files_written()) - paths - old_paths):
        section.add("Also edited, outside the commit: ", Code(first_few(left, 3)), tone="faint")
    others.add_some(symbols[None], _SYMBOLS, "symbol")
    return [section, others]


def _file_row(record: Record, file: FileStat, edits: int) -> Row:
    tip = record.commits[-1].id if record.commits and file.remark != "deleted" else None
    row = Row([Link(file.path, None, tip)])
    if record.of_session:
        row.parts.append(f"  {counted(edits, 'edit')}")
    elif file.added or file.removed:
        row.parts.append(f"  +{file.added} -{file.removed}")
    if file.remark:
        row.parts.append(f"  {file.remark}")
    if file.old_path:
        row.parts += ["  renamed from ", Code(file.old_path)]
    if file.path in record.unexplained:
        row.parts.append("  no recorded edit")
        row.tone = "warn"
    return row


def _changed_files(record: Record) -> list[FileStat]:
    """Of a session, its edits. Of commits, their changes."""
    edits = [edit for _, edit in record.edits()]
    changes = [FileStat(e.path, e.added, e.removed, e.old_path) for e in edits]
    if not record.of_session:
        changes = [file for commit in record.commits if commit.recorded for file in commit.files]
    return _summed(record, changes)


def _summed(record: Record, changes: list[FileStat]) -> list[FileStat]:
    """One for each file: the explained code first, by size."""
    files: dict[str, FileStat] = {}
    for change in changes:
        file = files.setdefault(change.path, FileStat(change.path, None, None, change.old_path))
        file.remark = change.remark or file.remark
        if change.added is not None:
            file.added = (file.added or 0) + change.added
            file.removed = (file.removed or 0) + (change.removed or 0)

    def rank(file: FileStat) -> tuple[object, ...]:
        size = (file.added or 0) + (file.removed or 0)
        return file.path in record.unexplained, *file_rank(file.path, size)

    return sorted(files.values(), key=rank)


def _symbol_row(symbol: AskedAbout) -> list[str]:
    first, *rest = symbol.lookups.values()
    parts: list[str] = [Code(symbol.name or first.path or "(no symbol)")]
    if symbol.anchor:
        joint = " → " if symbol.is_definition else " at "
        parts += [
            joint,
            *wording.where(symbol.anchor, first.commit),
        ]
    if symbol.is_definition:
        parts.append(wording.doubts(first))
    others = rest if symbol.is_definition else [first, *rest]
    telling = [one for one in others if one.status == "answered" and one.op != "hover"]
    for lookup in telling or others[: not symbol.is_definition]:
        parts += [", ", wording.answer(lookup), wording.doubts(lookup)]
    return parts


def totals_of(record: Record) -> Section:
    section, totals = Section("Totals", is_detail=True), record.totals()
    failed = f" ({totals.failed_calls} failed)" * bool(totals.failed_calls)
    section.add(
        f"{counted(totals.tool_calls, 'tool call')}{failed}, "
        f"{counted(totals.lookups, 'language server lookup')}, "
        f"{counted(totals.searches, 'text search', 'text searches')}, ",
        f"{counted(totals.files_read, 'file')} read, {totals.files_written} written",
    )
    tokens = totals.tokens
    counts = {
        "in": tokens.input,
        "out": tokens.output,
        "cache read": tokens.cache_read,
        "cache write": tokens.cache_write,
    }
    spent = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count is not None)
    section.add(duration(totals.duration_s), f"; tokens: {spent or 'not reported'}")
    if not record.of(Diagnostics):
        section.rows[-1].parts.append("; we saw no language server check its edits")
    if skills := record.skills():
        section.add("Skills that the agent used: ", ", ".join(skills))
    return section


def notices_of(record: Record) -> Section:
    section = Section("Not recorded" if record.sessions else "Notice")
    reasons = list(dict.fromkeys([*record.notices, *(gap.reason for gap in record.of(Gap))]))
    section.add_some([[Row([reason], tone="warn")] for reason in reasons], _GAPS, "gap")
    return section
