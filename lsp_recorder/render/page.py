"""A report or review as one HTML file that needs no network."""

import base64
import hashlib
from importlib.resources import files

from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from lsp_recorder.model.record import Record
from lsp_recorder.model.review import Review
from lsp_recorder.model.steps import Statement
from lsp_recorder.model.story import closing_of
from lsp_recorder.render import summary, wording
from lsp_recorder.render.layers import checks_of, findings_of, stated_of
from lsp_recorder.render.outline import Code, Section, visible
from lsp_recorder.render.page_diff import diffs_of
from lsp_recorder.render.review import coverage_of, verdict_of
from lsp_recorder.render.timeline import clock, rows_of
from lsp_recorder.review.subject import Subject

MAX_DRAWN_CALLERS = 30


def as_html(record: Record, subject: Subject | None, review: Review | None = None) -> str:
    environment = Environment(
        loader=PackageLoader("lsp_recorder.render"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_without_controls,
    )
    environment.filters["state"] = wording.caller_state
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
    headline = None if record.summary() else closing_of(record)  # `stated_of` shows that one
    for statement in (each for each in record.of(Statement) if each is not headline):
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
        diffs=diffs_of(subject, record) if subject else [],
        timeline=[entry for entry in timeline if entry[3]],
        style=Markup(style),
        script=Markup(script),
        policy="default-src 'none'; "
        + "; ".join(
            f"{kind}-src '{_digest(text)}'" for kind, text in (("style", style), ("script", script))
        ),
    )


def _without_controls(value: object) -> object:
    is_recorded_text = isinstance(value, str) and not isinstance(value, Markup)
    return visible(str(value)) if is_recorded_text else value


def _digest(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
