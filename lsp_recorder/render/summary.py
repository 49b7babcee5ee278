"""The one-screen report: what a reviewer needs, in the order in which they need it."""

from collections import Counter

from lsp_recorder.model.phrases import counted
from lsp_recorder.model.record import FileStat, Record, Session
from lsp_recorder.model.steps import Contract, Gap, Tool
from lsp_recorder.model.story import leading_requests
from lsp_recorder.record.query.asked_about import AskedAbout, asked_about
from lsp_recorder.render import wording
from lsp_recorder.render.errors import errors_of
from lsp_recorder.render.layers import checks_of, findings_of, stated_of
from lsp_recorder.render.outline import Code, Outline, Prose, Section, clipped, duration
from lsp_recorder.render.prose import gist_of
from lsp_recorder.render.symbols import symbols_of

_REQUESTS, _FILES, _SYMBOLS, _GAPS = 3, 8, 6, 3


def summary_of(record: Record, in_full: bool = False) -> Outline:
    sections = [findings_of(record, *((1000, 1000) if in_full else (4, 3))), notices_of(record)]
    if record.sessions:
        symbols = symbols_of(record.symbols, in_full)
        measured = [*_changed(record), symbols, errors_of(record), checks_of(record), sections[0]]
        sections = [
            _asked(record),
            *measured,
            stated_of(record, in_full),
            _totals(record),
            sections[1],
        ]
    return Outline(title_of(record), byline_of(record), sections)


def process_of(record: Record) -> list[Section]:
    symbols = symbols_of(record.symbols, in_full=True)
    return [*_changed(record), symbols, errors_of(record), _totals(record)]


def title_of(record: Record) -> str:
    commits = record.commits
    if record.of_session:
        state = ", ".join(commit.id[:7] for commit in commits[-5:])
        return f"Session {record.sessions[0].id}, " + (
            f"in {state}" if commits else "not committed"
        )
    if record.is_uncommitted:
        return "Uncommitted work"
    if not commits:
        return "No commits"
    if len(commits) == 1:
        return f"Commit {commits[0].id[:7]}  {clipped(commits[0].subject, 100)}"
    recorded = sum(commit.recorded for commit in commits)
    return f"{counted(len(commits), 'commit')}, {recorded} with a record"


def byline_of(record: Record) -> list[str]:
    roots = [session for session in record.sessions if session.parent is None]
    if not record.commits and not roots:
        return []
    if not roots:
        return [
            "No record: no agent's work is linked to "
            + ("this commit." if len(record.commits) == 1 else "these."),
            "If it came from another clone, run `lsp-recorder sync --fetch`.",
        ]
    more = [f"and {counted(len(roots) - 3, 'more session')}"] if len(roots) > 3 else []
    return [_by(session, record) for session in roots[:3]] + more


def _by(session: Session, record: Record) -> str:
    children = sum(child.parent == session.id for child in record.sessions)
    facts = [
        session.agent + (f" ({session.model})" if session.model else ""),
        *([] if record.of_session else [f"session {session.id[:8]}"]),
        *([counted(children, "subagent")] if children else []),
    ]
    return ", ".join(facts) + (f": {session.reason}" if session.reason else "")


def _asked(record: Record) -> Section:
    section, requests = Section("Asked"), record.requests()
    for contract in record.of(Contract)[-1:]:
        scope = f"may change {', '.join(contract.allow) or 'anything'}"
        if contract.deny:
            scope += f", not {', '.join(contract.deny)}"
        section.add(f"Task {contract.task}: ", scope)
        if contract.goal:
            section.add(Prose(clipped(contract.goal, 300)), depth=1)
    shown = leading_requests(record)[:_REQUESTS]
    for prompt in shown:
        if prompt.text:
            section.add(Prose(clipped(gist_of(prompt.text), 300)))
    if requests and not section.rows:
        section.add(
            "The words were not shared (privacy level, doubt, or a turn across repositories).",
            tone="faint",
        )
    _more(section, len(requests) - len(shown), "prompt")
    return section


def _changed(record: Record) -> list[Section]:
    section, others = Section("Changed"), Section("Also looked up")
    files = _changed_files(record)
    shown = {file.path for file in files[:_FILES]}
    edits = Counter(edit.path for tool in record.of(Tool) for edit in tool.edits)
    symbols = [(next((p for p in s.paths() if p in shown), None), s) for s in asked_about(record)]
    listed = sorted(symbols, key=lambda entry: entry[0] is None)[:_SYMBOLS]
    for file in files[:_FILES]:
        size = "" if file.added is None else f"  +{file.added} -{file.removed}"
        if record.of_session:
            size = f"  {counted(edits[file.path], 'edit')}"
        renamed = ["  renamed from ", Code(file.old_path)] if file.old_path else []
        unexplained = file.path in record.unexplained
        note = "  no session explains this" * unexplained
        section.add(Code(file.path), size, *renamed, note, tone="warn" if unexplained else "plain")
        for symbol in (symbol for path, symbol in listed if path == file.path):
            section.add(*_symbol_row(symbol), depth=1)
    _more(section, len(files) - _FILES, "file")
    if left := sorted(
        set(record.files_written()) - {p for f in files for p in (f.path, f.old_path)}
    ):
        section.add(
            "Also edited, outside the commit: ", Code(clipped(", ".join(left), 70)), tone="faint"
        )
    for symbol in (symbol for path, symbol in listed if path is None):
        others.add(*_symbol_row(symbol))
    _more(others if others.rows else section, len(symbols) - _SYMBOLS, "symbol")
    return [section, others]


def _changed_files(record: Record) -> list[FileStat]:
    """Of a session, its edits. Of commits, their changes, the explained ones first."""
    edits = [edit for tool in record.of(Tool) for edit in tool.edits]
    changes = [FileStat(e.path, e.added, e.removed, e.old_path) for e in edits]
    if not record.of_session:
        changes = [file for commit in record.commits if commit.recorded for file in commit.files]
    files: dict[str, FileStat] = {}
    for change in changes:
        file = files.setdefault(change.path, FileStat(change.path, None, None, change.old_path))
        if change.added is not None:
            file.added = (file.added or 0) + change.added
            file.removed = (file.removed or 0) + (change.removed or 0)
    return sorted(files.values(), key=lambda file: (file.path in record.unexplained, file.path))


def _symbol_row(symbol: AskedAbout) -> list[str]:
    first, *rest = symbol.lookups.values()
    parts: list[str] = [Code(symbol.name or first.path or "(no symbol)")]
    if symbol.anchor:
        joint = " → " if symbol.is_definition else " at "
        parts += [
            joint,
            *wording.where(symbol.anchor, bool(first.commit)),
        ]
    if symbol.is_definition:
        parts.append(wording.doubts(first))
    others = rest if symbol.is_definition else [first, *rest]
    telling = [one for one in others if one.status == "answered" and one.op != "hover"]
    for lookup in telling or others[: not symbol.is_definition]:
        parts += [", ", wording.answer(lookup), wording.doubts(lookup)]
    return parts


def _totals(record: Record) -> Section:
    section, totals = Section("Totals"), record.totals()
    failed = f" ({totals.failed_calls} failed)" * bool(totals.failed_calls)
    section.add(
        f"{counted(totals.tool_calls, 'tool call')}{failed}, {counted(totals.lookups, 'lookup')}, "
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
    if skills := record.skills():
        section.add("Skills: ", ", ".join(skills))
    return section


def notices_of(record: Record) -> Section:
    section = Section("Not recorded" if record.sessions else "Notice")
    reasons = list(dict.fromkeys([*record.notices, *(gap.reason for gap in record.of(Gap))]))
    for reason in reasons[:_GAPS]:
        section.add(reason, tone="warn")
    _more(section, len(reasons) - _GAPS, "gap")
    return section


def _more(section: Section, count: int, noun: str) -> None:
    if count > 0:
        section.add(f"and {counted(count, f'more {noun}')} (see --steps)", tone="faint")
