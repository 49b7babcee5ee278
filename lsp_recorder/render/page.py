"""A report or review as one HTML file that needs no network."""

import base64
import hashlib
from collections import defaultdict
from dataclasses import dataclass, field
from importlib.resources import files

from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from lsp_recorder.model.record import Record
from lsp_recorder.model.review import Review
from lsp_recorder.model.steps import Diagnostics, Lookup, Statement, Tool
from lsp_recorder.render import summary, wording
from lsp_recorder.render.layers import checks_of, findings_of, stated_of
from lsp_recorder.render.outline import Code, Section, visible
from lsp_recorder.render.review import coverage_of, verdict_of
from lsp_recorder.render.timeline import clock, rows_of
from lsp_recorder.review.subject import Subject

MAX_DIFF_LINES = 5000
MAX_DRAWN_CALLERS = 30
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


def as_html(record: Record, subject: Subject | None, review: Review | None = None) -> str:
    environment = Environment(
        loader=PackageLoader("lsp_recorder.render"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: visible(value) if type(value) in (str, Code) else value,
    )
    environment.tests["code"] = lambda part: isinstance(part, Code)
    style, script = (
        (files("lsp_recorder.render") / "templates" / name).read_text()
        for name in ("page.css", "page.js")
    )
    children = {s.id: s.role or "subagent" for s in record.sessions if s.parent}
    timeline = [
        (step, clock(step.time), children.get(step.session), list(rows_of(step)))
        for step in record.steps
    ]
    said = Section("In its own words")
    for statement in record.of(Statement):
        said.add(f"{statement.topic}: ", statement.text or "")
    return environment.get_template("page.html").render(
        title=summary.title_of(record),
        byline=summary.byline_of(record),
        verdict=verdict_of(review) if review else None,
        findings=findings_of(record, 1000, 1000, with_ids=bool(review)),
        coverage=[*(coverage_of(review) if review else []), summary.notices_of(record)],
        prompts=record.requests(),
        process=summary.process_of(record) if record.sessions else [],
        reasoning=[stated_of(record, in_full=True), said],
        verification=[checks_of(record, limit=1000)],
        symbols=review.symbols if review else None,
        drawn=MAX_DRAWN_CALLERS,
        diffs=_diffs(subject, record) if subject else [],
        timeline=[entry for entry in timeline if entry[3]],
        style=Markup(style),
        script=Markup(script),
        policy="default-src 'none'; "
        + "; ".join(
            f"{kind}-src '{_digest(text)}'" for kind, text in (("style", style), ("script", script))
        ),
    )


def _digest(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _diffs(subject: Subject, record: Record) -> list[FileDiff]:
    evidence = _evidence(subject, record)
    result, room = [], MAX_DIFF_LINES
    for change in subject.changes:
        file = FileDiff(change.path, change.path in record.unexplained)
        diff = subject.workspace.texts.diff(change.before, change.after) if room > 0 else None
        file.remark = (
            ""
            if diff
            else "Binary or too large."
            if room > 0
            else "Left out: the diff is too long."
        )
        shown = 0
        for index, hunk in enumerate(diff.hunks if diff else ()):
            assert diff
            following = (
                diff.hunks[index + 1].new.start if index + 1 < len(diff.hunks) else len(diff.new)
            )
            before = range(max(hunk.new.start - _CONTEXT, shown), hunk.new.start)
            after = range(hunk.new.stop, min(hunk.new.stop + _CONTEXT, following))
            rows = (
                [(" ", i) for i in before]
                + [("-", i) for i in hunk.old]
                + [("+", i) for i in hunk.new]
                + [(" ", i) for i in after]
            )
            lines = [
                DiffLine(sign, None, _text(diff.old[i]))
                if sign == "-"
                else DiffLine(sign, i + 1, _text(diff.new[i]), evidence[change.path, i + 1])
                for sign, i in rows[: max(room, 0)]
            ]
            if file.hunks and before.start == shown:
                file.hunks[-1] += lines
            else:
                file.hunks.append(lines)
            shown, room = after.stop, room - len(rows)
            if room <= 0:
                file.remark = "The rest is left out: the diff is too long."
                break
        result.append(file)
    return result


def _text(line: bytes) -> str:
    return line[:500].decode(errors="replace")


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
