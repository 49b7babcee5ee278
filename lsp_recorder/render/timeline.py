"""Every step of a record, in order."""

from collections.abc import Iterator
from datetime import datetime

from lsp_recorder.model.phrases import counted
from lsp_recorder.model.record import Record
from lsp_recorder.model.steps import (
    Annotation,
    Check,
    Diagnostics,
    Gap,
    Lookup,
    Offer,
    Prompt,
    Seen,
    Statement,
    Step,
    Told,
    Tool,
    Verdict,
)
from lsp_recorder.render import wording
from lsp_recorder.render.outline import Code, Row, Section, duration
from lsp_recorder.review.check_words import describe_check

_RESULTS = 50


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
    committed = bool(step.commit)
    match step:
        case Prompt(origin="user" | "agent"):
            yield Row(
                ["prompt  " if step.origin == "user" else "brief  ", step.text or "(not shared)"]
            )
        case Tool():
            yield from _tool(step, committed)
        case Lookup():
            yield from _lookup(step, committed)
        case Diagnostics():
            state = counted(len(step.items) + step.omitted, "item") if step.items else "clean"
            if hints := sum(item.severity == "hint" for item in step.items):
                state += f" ({counted(hints, 'hint')})"
            yield Row(
                ["diagnostics  ", Code(step.path), f"  {state}" + " [stale text]" * step.stale]
            )
            for item in [item for item in step.items if item.severity != "hint"][:_RESULTS]:
                said = f"  {item.severity} ({wording.life(item)}): "
                yield Row(
                    [*wording.where(item, committed), said, item.message or item.code or ""], 2
                )
        case Statement():
            yield Row([f"said ({step.topic})  ", step.text or ""])
        case Check():
            yield Row(
                [f"{step.category}  ", describe_check(step)],
                tone="bad" if step.outcome == "failed" else "plain",
            )
        case Annotation():
            yield Row(["stated  ", "; ".join(filter(None, [step.summary, *step.answers]))])
        case Verdict():
            yield Row([f"verdict  {step.reviewer}: {step.verdict}  ", step.note or ""])
        case Told():
            yield Row([f"told the agent ({step.topic})  ", step.text or ""])
        case Offer():
            yield Row(["offered past work  ", Code(", ".join(each.id for each in step.episodes))])
        case Seen():
            files = sorted({span.path for span in step.places()})
            yield Row(["seen earlier in the session  ", Code(", ".join(files))], tone="faint")
        case Gap():
            yield Row(["not recorded  ", step.reason], tone="warn")


def _tool(tool: Tool, committed: bool) -> Iterator[Row]:
    subject = tool.command or tool.pattern or tool.skill or tool.path or (tool.child or "")[:8]
    result = wording.outcome(tool)
    head = [
        tool.tool,
        *(["  ", Code(subject)] if subject else []),
        f"  ({result})" if result else "",
    ]
    details = [
        *(["read ", *wording.lines_of(span, committed)] for span in tool.reads),
        *(["hit ", *wording.lines_of(span, committed)] for span in tool.hits[:_RESULTS]),
        *([f"{edit.change} ", *wording.lines_of(edit, committed)] for edit in tool.edits),
    ]
    if not subject and len(details) == 1:
        head += ["  ", *details.pop()[1:]]
    yield Row(head, tone="bad" if tool.outcome == "failed" else "plain")
    yield from (Row(list(parts), 2) for parts in details)
    if len(tool.hits) > _RESULTS:
        yield Row(
            [f"and hits in {len(tool.hits) - _RESULTS} more files (see --format json)"], 2, "faint"
        )


def _lookup(lookup: Lookup, committed: bool) -> Iterator[Row]:
    at = [" at ", *wording.where(lookup.at, committed)] if lookup.at else []
    took = "" if lookup.duration_ms is None else f", {duration(lookup.duration_ms / 1000)}"
    sender = ", sent by the client" * lookup.by_client
    result = (
        lookup.status
        if lookup.status != "answered" or lookup.op == "hover"
        else wording.answer(lookup)
    )
    subject = Code(lookup.symbol or lookup.path or "(no symbol)")
    yield Row(
        [f"{lookup.op}  ", subject, *at, f"  ({result}{took}{sender})", wording.doubts(lookup)]
    )
    if detail := lookup.signature or lookup.error:
        yield Row([detail], 2)
    for place in lookup.results[:_RESULTS]:
        hidden = "  (not shown to the agent)" * (place.shown is False and not lookup.by_client)
        yield Row(
            [*wording.where(place, committed), f"  {place.name}" if place.name else "", hidden], 2
        )
    if len(lookup.results) > _RESULTS:
        yield Row([f"and {len(lookup.results) - _RESULTS} more (see --format json)"], 2, "faint")
