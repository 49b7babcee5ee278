"""Puts the page together from the same outline as the terminal's, the files and the timeline."""

import base64
import hashlib
from dataclasses import dataclass
from importlib.resources import files as package_files

from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from lsp_recorder.model.phrases import counted
from lsp_recorder.model.record import Record
from lsp_recorder.model.review import Caller, ChangedSymbol, Review
from lsp_recorder.model.steps import Check, Statement, Step, Tool
from lsp_recorder.reasons.story import closing_of
from lsp_recorder.render import summary, wording
from lsp_recorder.render.findings import findings_of
from lsp_recorder.render.heading import asked_of, byline_of, title_of
from lsp_recorder.render.layers import checks_of, failures_of, stated_of, unconfirmed_of
from lsp_recorder.render.outline import (
    Aside,
    Code,
    Link,
    Row,
    Section,
    Source,
    unfolded,
    visible,
    with_code,
)
from lsp_recorder.render.page.files import File, files_of
from lsp_recorder.render.page.margins import remarks_of
from lsp_recorder.render.page.places import Places
from lsp_recorder.render.reasons import decisions_of
from lsp_recorder.render.review import not_searched_of
from lsp_recorder.render.timeline import clock, rows_of
from lsp_recorder.render.verdict import verdict_of
from lsp_recorder.review.subject import Subject

_USES, _SYMBOLS = 6, 5
_FILTERS = {
    "read": "Reads",
    "seen": "Reads",
    "search": "Searches",
    "edit": "Edits",
    "shell": "Commands",
    "lookup": "Lookups",
    "diagnostics": "Diagnostics",
    "test": "Tests",
    "lint": "Lint",
    "typecheck": "Type checks",
    "build": "Builds",
    "gap": "Gaps",
}


@dataclass
class _Entry:
    step: Step
    time: str
    subagent: str | None
    rows: list[Row]

    @property
    def kind(self) -> str:
        """The name of its filter."""
        match self.step:
            case Check(category=category):
                return _FILTERS[category]
            case Tool(action=action):
                return _FILTERS.get(action, "Other")
        return _FILTERS.get(self.step.kind, "Words")


def as_html(record: Record, subject: Subject | None, review: Review | None = None) -> str:
    """`record` is judged. The subject's own has the same steps, in the lines of its tip."""
    story, findings = [asked_of(record), decisions_of(record)], findings_of(record)
    limits = [failures_of(record), unconfirmed_of(record), summary.notices_of(record)]
    if review:
        limits.append(not_searched_of(review))
    uses = _uses_of(review, subject) if review and subject else []
    layers, timeline = _layers_of(record), _timeline_of(record)

    sections = [
        *story,
        *findings,
        *limits,
        *uses,
        *(section for layer in layers.values() for section in layer),
    ]
    rows = [row for section in sections for row in section.rows]
    rows += [row for entry in timeline for row in entry.rows]
    places = Places(subject)
    files = _files_for(rows, places, subject, review) if subject else []

    return _render(
        places,
        {entry.step.id: number for number, entry in enumerate(timeline, 1)},
        verdict=verdict_of(record, review),
        title=title_of(record),
        byline=byline_of(record),
        story=story,
        findings=findings,
        limits=limits,
        is_review=bool(review),
        searched=review.searched if review else [],
        uses=uses,
        files=files,
        prompts=record.requests(),
        layers=layers,
        timeline=timeline,
    )


def _files_for(
    rows: list[Row], places: Places, subject: Subject, review: Review | None
) -> list[File]:
    links = (part for row in unfolded(rows) for part in row.parts if isinstance(part, Link))
    files = files_of(subject, places.wanted_by(links), remarks_of(subject, review))
    for file in files:
        places.add(file.path, None, file.anchor)
        for line in file.lines():
            if line.number:
                places.add(file.path, line.number, f"{file.anchor}-{line.number}")
    return files


def _uses_of(review: Review, subject: Subject) -> list[Section]:
    """Each changed definition with all its users, the broken and the missed ones first."""
    sections = []
    for title, of_behaviour in (
        ("Changed in a way that can break a call", False),
        ("Changed inside only", True),
    ):
        symbols = [each for each in review.symbols if each.of_behaviour == of_behaviour]
        sections.append(Section(title))
        sections[-1].add_some([_with_uses(s, subject) for s in symbols], _SYMBOLS, "definition")
    return sections


def _with_uses(symbol: ChangedSymbol, subject: Subject) -> list[Row]:
    def rank(caller: Caller) -> tuple[bool, bool, bool]:
        return not caller.no_longer_fits, not caller.affected, caller.state != "unseen"

    section, place = Section(""), Link(symbol.path, symbol.line, subject.tip)
    section.add(Code(symbol.name), f" {symbol.change} (", place, ")")
    uses = [[_use(caller, subject)] for caller in sorted(symbol.callers, key=rank)]
    section.add_some(uses, _USES, "use", depth=1)
    return section.rows


def _use(caller: Caller, subject: Subject) -> Row:
    row = Row([Link(caller.path, caller.line, subject.tip), "  "], depth=1)
    facts = [wording.caller_state(caller)]
    if caller.kind == "possible":
        facts.insert(0, "possible use")
    if caller.no_longer_fits:
        row.tone, facts = "bad", ["broken", *facts]
    elif caller.affected and caller.state == "unseen":
        row.tone, facts = "warn", ["affected", *facts]
    row.parts.append(", ".join(facts))
    return row


def _layers_of(record: Record) -> dict[str, list[Section]]:
    said = Section("Its other statements")
    headline = None if record.summary() else closing_of(record)  # `stated_of` shows that one
    statements = [each for each in record.of(Statement) if each is not headline and each.text]
    said.add_some([[Row([f"{each.topic}: {each.text}"])] for each in statements], 2, "statement")
    if not record.sessions:
        return {}
    return {
        "What it did": [*summary.process_of(record, in_full=True), summary.totals_of(record)],
        "What it said": [stated_of(record, in_full=True), said],
        "How it was checked": [checks_of(record)],
    }


def _timeline_of(record: Record) -> list[_Entry]:
    subagents = {each.id: each.role or "subagent" for each in record.sessions if each.parent}
    entries = (
        _Entry(step, clock(step.time), subagents.get(step.session), list(rows_of(step)))
        for step in record.steps
    )
    return [entry for entry in entries if entry.rows]


def _render(places: Places, step_numbers: dict[str, int], **values: object) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_without_controls,
    )
    environment.tests["aside"] = lambda part: isinstance(part, Aside)
    environment.tests["code"] = lambda part: isinstance(part, Code)
    environment.tests["link"] = lambda part: isinstance(part, Link)
    environment.tests["source"] = lambda part: isinstance(part, Source)
    environment.filters.update(counted=counted, with_code=with_code, entries=_entries_in)

    templates = package_files(__package__) / "templates"
    style, script = ((templates / name).read_text("utf-8") for name in ("page.css", "page.js"))
    policy = f"default-src 'none'; style-src '{_digest(style)}'; script-src '{_digest(script)}'"
    environment.globals.update(anchor_of=places.anchor_of, step_numbers=step_numbers)
    template = environment.get_template("page.html")
    return template.render(values, style=Markup(style), script=Markup(script), policy=policy)


def _entries_in(rows: list[Row]) -> list[list[Row]]:
    """Each outer row, with those that stand under it."""
    entries: list[list[Row]] = []
    for row in rows:
        if row.depth == 0 or not entries:
            entries.append([])
        entries[-1].append(row)
    return entries


def _without_controls(value: object) -> object:
    is_recorded_text = isinstance(value, str) and not isinstance(value, Markup)
    return visible(str(value)) if is_recorded_text else value


def _digest(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
