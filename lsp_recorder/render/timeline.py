"""Every step of a record, in order."""

from collections.abc import Iterator
from datetime import datetime

from lsp_recorder.model.fates import free_texts
from lsp_recorder.model.phrases import counted
from lsp_recorder.model.record import Record
from lsp_recorder.model.steps import (
    Annotation,
    Check,
    Diagnostics,
    Gap,
    Lookup,
    Offer,
    Passage,
    Prompt,
    Seen,
    Statement,
    Step,
    Told,
    Tool,
    Verdict,
)
from lsp_recorder.render import wording
from lsp_recorder.render.outline import Aside, Code, Link, Row, Section, Tone, duration
from lsp_recorder.render.reasons import words_of
from lsp_recorder.review.check_words import describe_check

_DETAILS = 8
_WITHHELD = {"other-work": "(left out: not about this commit)", "forgotten": "(forgotten)"}


def timeline_of(record: Record) -> Section:
    section = Section("Steps")
    children = {s.id: s.role or "subagent" for s in record.sessions if s.parent}
    latest: dict[str, list[str | None]] = {}
    for step in record.steps:
        rows = list(rows_of(step))
        if isinstance(step, Diagnostics):
            keys = [item.key for item in step.items]
            if keys and latest.get(step.path) == keys:
                rows = [Row([*rows[0].parts, ", as before"], tone="faint")]
            latest[step.path] = list(keys)
        if rows:
            who = f"[{children[step.session]}] " if step.session in children else ""
            late = "(after the commit) " * step.after_commit
            rows[0].parts.insert(0, f"{clock(step.time)}  {who}{late}")
            section.rows += rows
    return section


def clock(time: float) -> str:
    return datetime.fromtimestamp(time).strftime("%H:%M:%S") if time else "--:--:--"


def rows_of(step: Step) -> Iterator[Row]:
    match step:
        case Tool():
            yield from _tool(step)
        case Lookup():
            yield from _lookup(step)
        case Diagnostics():
            yield from _diagnostics(step)
        case Check():
            tone: Tone = "bad" if step.outcome == "failed" else "plain"
            yield Row([f"{step.category}  ", describe_check(step)], tone=tone)
        case Seen():
            files = sorted({span.path for span in step.places()})
            yield Row(["seen earlier in the session  ", Code(", ".join(files))], tone="faint")
        case Gap():
            yield Row(["not recorded  ", step.reason], tone="warn")
        case _:
            for row in _words(step):
                if free_texts(step):  # `forget` takes the id
                    row.parts.append(Aside(step.id))
                yield row


def _words(step: Step) -> Iterator[Row]:
    """The steps in which someone said something."""
    match step:
        case Prompt(origin="user", withheld=str(reason)):
            yield Row(["prompt  ", _WITHHELD[reason]], tone="faint")
        case Prompt(origin="user"):
            yield Row(["prompt  ", step.text or "(not shared)"])
        case Prompt(origin="agent"):
            yield Row(["brief  ", step.text or "(not shared)"])
        case Statement():
            yield Row([f"said ({step.topic})  ", step.text or ""])
        case Passage(text=str()):
            yield Row([f"passage ({step.role})  ", words_of(step)])
        case Annotation():
            yield Row(["stated  ", "; ".join(filter(None, [step.summary, *step.answers]))])
        case Verdict():
            yield Row([f"verdict  {step.reviewer}: {step.verdict}  ", step.note or ""])
        case Told():
            yield Row([f"told the agent ({step.topic})  ", step.text or ""])
        case Offer():
            yield Row(["offered past work  ", Code(", ".join(each.id for each in step.episodes))])


def _diagnostics(step: Diagnostics) -> list[Row]:
    state = counted(len(step.items) + step.omitted, "item") if step.items else "clean"
    if hints := sum(item.severity == "hint" for item in step.items):
        state += f" ({counted(hints, 'hint')})"
    if step.stale:
        state += " [stale text]"

    details = []
    for item in step.items:
        if item.severity != "hint":
            said = f"  {item.severity} ({wording.life(item)}): {item.message or item.code or ''}"
            details.append([*wording.where(item, step.commit), said])
    head = Row(["diagnostics  ", Link(step.path, None, step.commit), f"  {state}"])
    return _with_details(head, details, "item")


def _tool(tool: Tool) -> list[Row]:
    subject = tool.command or tool.pattern or tool.skill or tool.path or (tool.child or "")[:8]
    head = Row([tool.tool], tone="bad" if tool.outcome == "failed" else "plain")
    if subject:
        head.parts += ["  ", Code(subject)]
    if result := wording.outcome(tool):
        head.parts.append(f"  ({result})")

    details = [[f"{edit.change} ", *wording.lines_of(edit, tool.commit)] for edit in tool.edits]
    details += [["read ", *wording.lines_of(span, tool.commit)] for span in tool.reads]
    details += [["found ", *wording.lines_of(span, tool.commit)] for span in tool.hits]
    if not subject and len(details) == 1:
        head.parts += ["  ", *details.pop()[1:]]
    return _with_details(head, details, "file")


def _with_details(head: Row, details: list[list[str]], noun: str) -> list[Row]:
    section = Section("", [head])
    section.add_some([[Row(parts, depth=2)] for parts in details], _DETAILS, noun, depth=2)
    return section.rows


def _lookup(lookup: Lookup) -> list[Row]:
    is_told = lookup.status == "answered" and lookup.op != "hover"
    facts = [wording.answer(lookup) if is_told else lookup.status]
    if lookup.duration_ms is not None:
        facts.append(duration(lookup.duration_ms / 1000))
    if lookup.by_client:
        facts.append("sent by the client")

    head = Row([f"{lookup.op}  ", Code(lookup.symbol or lookup.path or "(no symbol)")])
    if lookup.at:
        head.parts += [" at ", *wording.where(lookup.at, lookup.commit)]
    head.parts.append(f"  ({', '.join(facts)}){wording.doubts(lookup)}")

    words = lookup.signature or lookup.error
    details = [[words]] if words else []
    for place in lookup.results:
        details.append(wording.where(place, lookup.commit))
        if place.name:
            details[-1].append(f"  {place.name}")
        if place.shown is False and not lookup.by_client:
            details[-1].append("  (not shown to the agent)")
    return _with_details(head, details, "result")
