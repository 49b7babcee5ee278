"""The outline of a pull request: its description, and the comment of its review."""

from lsp_recorder.git.history import FileChange
from lsp_recorder.languages.file_kinds import is_generated
from lsp_recorder.model.phrases import clipped, counted, sentence
from lsp_recorder.model.record import PERSON, Record
from lsp_recorder.model.review import Review
from lsp_recorder.reasons.rank import is_a_decision
from lsp_recorder.reasons.ties import Reasons
from lsp_recorder.render.finding_groups import file_rank
from lsp_recorder.render.findings import findings_of
from lsp_recorder.render.heading import asked_of, byline_of, title_of
from lsp_recorder.render.layers import checks_of, unconfirmed_of
from lsp_recorder.render.outline import Link, Outline, Row, Section
from lsp_recorder.render.reasons import prefix_of, said_of, words_of
from lsp_recorder.render.review import not_searched_of, searched_of
from lsp_recorder.render.verdict import tests_of, verdict_of
from lsp_recorder.review.subject import Subject

_DECISIONS, _FILES, _LONGEST_DECISION = 6, 5, 400


def description_of(record: Record, subject: Subject, is_reviewed: bool) -> Outline:
    checked, not_checked = _checks(record)
    if is_reviewed:
        checked.add("A language server looked for new errors and missed callers.")
    elif record.has_agent():
        not_checked.add("A language server's search for new errors and missed callers.")
    sections = [*_story(record), *findings_of(record), checked, not_checked, _to_read(subject)]
    return Outline("", [], sections, footer=_footer(record))


def comment_of(review: Review, subject: Subject) -> Outline:
    """The same, led by what the review found."""
    record = review.record
    checked, not_checked = _checks(record)
    not_checked.rows += not_searched_of(review).rows
    problems, *other_findings = findings_of(record)
    asked, *reasons = _story(record)
    sections = [asked, problems, *reasons, *other_findings, checked, not_checked]
    sections += [_to_read(subject), searched_of(review)]
    return Outline(title_of(record), byline_of(record), sections, verdict_of(record, review))


def _story(record: Record) -> list[Section]:
    asked = asked_of(record, in_brief=True)
    told = " ".join(part for row in asked.rows for part in row.parts if not row.folded)
    return [asked, _decided(record, told), said_of(record, with_closing=True)]


def _decided(record: Record, told: str) -> Section:
    """`told` is what the reader has just read under "Asked"."""
    section, rows = Section("Decided, and ruled out"), {}
    for passage in filter(is_a_decision, Reasons(record).passages()):
        words = words_of(passage)
        if words not in told and words_of(passage.clone(reply=None)) not in told:
            rows[words] = Row([prefix_of(passage) + clipped(words, _LONGEST_DECISION)])

    for part in record.parts or [record]:
        if stated := part.answers().get("alternatives", (None, None))[1]:
            rows[stated] = Row([f"Alternatives, as stated: {clipped(stated, _LONGEST_DECISION)}"])
    section.add_some([[row] for row in rows.values()], _DECISIONS, "decision")
    return section


def _checks(record: Record) -> tuple[Section, Section]:
    """What was checked, and what was not."""
    checked, not_checked = Section("Checked"), Section("Not checked")
    tests = Row([sentence(tests_of(record))])
    if runs := checks_of(record).rows:
        checked.rows += [tests, *runs]
    elif record.checked.tests != "no code":
        not_checked.rows.append(tests)

    not_checked.rows += unconfirmed_of(record).rows
    if record.has_agent() and (bare := sum(not commit.recorded for commit in record.commits)):
        not_checked.add(f"{counted(bare, 'commit has', 'commits have')} no record.")
    return checked, not_checked


def _to_read(subject: Subject) -> Section:
    """A small change to code is the likeliest to be overlooked, and the quickest to read."""
    changes = sorted(subject.changes, key=lambda change: _rank(subject, change))
    section = Section("Read first")
    section.add_some([[_file_row(subject, change)] for change in changes], _FILES, "file")
    return section


def _rank(subject: Subject, change: FileChange) -> tuple[object, ...]:
    diff = subject.diff_of(change)
    is_made = diff is None or not diff.hunks or not change.after or is_generated(diff.new)
    largest = max((len(hunk.old) + len(hunk.new) for hunk in diff.hunks), default=0) if diff else 0
    is_other, is_test, _ = file_rank(change.path, 0)
    return is_made, is_other, is_test, largest, (change.added or 0) + (change.removed or 0)


def _file_row(subject: Subject, change: FileChange) -> Row:
    diff = subject.diff_of(change) if change.before and change.after else None
    first = min(diff.hunks[0].new.start + 1, len(diff.new)) if diff and diff.hunks else None
    row = Row([Link(change.path, first, subject.tip if change.after else None)])
    if change.added or change.removed:
        row.parts.append(f"  +{change.added} -{change.removed}")
    if change.remark:
        row.parts.append(f", {change.remark}")
    if subject.record.has_agent() and change.path not in subject.explained:
        row.parts.append(", with no recorded edit")
    return row


def _footer(record: Record) -> str:
    if not record.has_agent():
        return "These commits have no record of an agent's work."
    roots = [session for session in record.roots() if session.agent != PERSON]
    agents = " and ".join(dict.fromkeys(session.agent for session in roots))
    sessions = counted(len(roots), "session")
    return f"Quoted from {sessions} with {agents}, as lsp-recorder recorded them."
