"""Joins what crossed the wire with what the agent's tool calls and transcript say of it."""

from bisect import bisect_left

from lsp_recorder.model.base import stable_id
from lsp_recorder.model.record import WIRE_EDIT
from lsp_recorder.model.steps import LONGEST_CALL, Diagnostics, Gap, Lookup, Prompt, Step

_SLACK = 0.05
_PREPARED_BY = {
    **dict.fromkeys(("incomingCalls", "outgoingCalls"), "prepareCallHierarchy"),
    **dict.fromkeys(("supertypes", "subtypes"), "prepareTypeHierarchy"),
}
# For these the agent prints the very line that we record; for the others, a line nearby.
_SHOWN_BY_LINE = ("definition", "references", "implementation", "incomingCalls")
_RETRIED = -32801


def join_lookups(steps: list[Step]) -> list[Step]:
    wire = [step for step in steps if isinstance(step, Lookup) and step.source == "wire"]
    times = [lookup.time for lookup in wire]
    used: set[str] = set()
    joined: list[Step] = []
    unwired = []
    for step in steps:
        if isinstance(step, Lookup) and step.source == "agent":
            length = LONGEST_CALL if step.duration_ms is None else step.duration_ms / 1000
            first, last = (
                bisect_left(times, t) for t in (step.time - _SLACK, step.time + length + _SLACK)
            )
            traffic = _traffic_of(
                step, [lookup for lookup in wire[first:last] if lookup.id not in used]
            )
            used.update(lookup.id for lookup in traffic)
            if traffic:
                step = _one_step(step, traffic)
            elif step.status == "answered":
                unwired.append(step)
        joined.append(step)
    used |= {lookup.id for lookup in wire if lookup.shared}  # no call of ours: another session's
    if _has_agent(steps):
        for lookup in wire:
            lookup.by_client = True
            for place in lookup.places():
                place.shown = False
    reason = "a lookup did not pass through the proxy, so only what the agent was shown is known"
    gaps = [
        Gap(id=stable_id(s.id, "wire"), session=s.session, time=s.time, reason=reason)
        for s in unwired
    ]
    return [step for step in joined if step.id not in used] + list(gaps)


def _has_agent(steps: list[Step]) -> bool:
    return any(
        isinstance(step, Prompt) or getattr(step, "tool", None) not in (None, WIRE_EDIT)
        for step in steps
    )


def _traffic_of(call: Lookup, candidates: list[Lookup]) -> list[Lookup]:
    """The requests that one call caused: perhaps a preparation and retries, then the lookup."""
    preparation = _PREPARED_BY.get(call.op)
    same_file = [c for c in candidates if c.op == (preparation or call.op) and c.file == call.file]
    if call.op == "symbol":
        same_file = [c for c in same_file if c.symbol == call.symbol] or same_file
    nearest = min((_distance(call, lookup) for lookup in same_file), default=None)
    traffic = _until_answered([c for c in same_file if _distance(call, c) == nearest])
    if preparation and traffic and traffic[-1].results:
        item = traffic[-1].results[0]
        traffic += _until_answered(
            [
                c
                for c in candidates
                if c.op == call.op and c.at and (c.at.path, c.at.line) == (item.path, item.line)
            ]
        )
    return traffic


def _distance(call: Lookup, lookup: Lookup) -> tuple[int, int]:
    """The agent counts in its own lines and units, so the nearest position is its own."""
    if not call.at or not lookup.at:
        return 0, 0
    return abs(call.at.line - lookup.at.line), abs((call.at.column or 0) - (lookup.at.column or 0))


def _until_answered(tries: list[Lookup]) -> list[Lookup]:
    """Agents ask again when the content changed, and some when nothing was found."""
    final = (
        n
        for n, one in enumerate(tries)
        if one.results or one.signature or one.error_code not in (None, _RETRIED)
    )
    last = next(final, len(tries))
    return tries[: last + 1]


def _one_step(call: Lookup, traffic: list[Lookup]) -> Lookup:
    first, last = traffic[0], traffic[-1]
    step = last.clone()
    step.id, step.session, step.time, step.op = call.id, call.session, call.time, call.op
    step.source, step.tool, step.at = "both", call.tool, first.at and first.at.model_copy()
    step.shared = False
    step.stale = any(lookup.stale for lookup in traffic)
    step.duration_ms = round((last.time - first.time) * 1000 + (last.duration_ms or 0), 1)
    if last.op != call.op:
        step.results = []
    if call.shows_all:
        return step
    by_line = call.op in _SHOWN_BY_LINE and not any(p.stale for p in step.results)
    lines = {(place.path, place.line) for place in call.results}
    files = {place.path for place in call.results}
    for place in (*step.results, *step.related):
        place.shown = None if call.status == "unanswered" else place.path in files
    for place in step.results if by_line and len(call.results) < len(step.results) else ():
        place.shown = place.shown and (place.path, place.line) in lines
    return step


def join_diagnostics(steps: list[Step]) -> list[Step]:
    """Mark what reached the model. The agent's own list stands only where the wire is missing."""
    sets = [step for step in steps if isinstance(step, Diagnostics)]
    on_wire = {step.path for step in sets if step.source == "wire"}
    delivered = set()
    for step in sets:
        for item in step.items if step.source == "agent" else ():
            delivered.add((step.path, (item.message or "")[:100]))
    if _has_agent(steps):
        for step in sets:
            for item in step.items if step.source == "wire" else ():
                item.shown = (step.path, (item.message or "")[:100]) in delivered
    return [
        step
        for step in steps
        if not (isinstance(step, Diagnostics) and step.source == "agent" and step.path in on_wire)
    ]
