"""Joins what crossed the wire with what the agent's tool calls and transcript say of it."""

from bisect import bisect_left
from collections import defaultdict

from lsp_recorder.model.mcp_tools import OPS, op_of
from lsp_recorder.model.places import Diagnostic, Location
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
_UNWIRED = "a lookup did not pass through the proxy, so only what the agent was shown is known"


def join_lookups(steps: list[Step]) -> list[Step]:
    """A call and the requests that it caused become one step."""
    wire = _Wire(steps)
    joined: list[Step] = []
    gaps: list[Step] = []
    for step in steps:
        if isinstance(step, Lookup) and step.source == "agent":
            if traffic := wire.take_traffic_of(step):
                step = _one_step(step, traffic)
            elif step.status == "answered":
                name = step.unwired_gap_id
                gaps.append(Gap(id=name, session=step.session, time=step.time, reason=_UNWIRED))
        joined.append(step)

    if _has_agent(steps):
        wire.mark_as_the_clients()
    return [step for step in joined if step.id not in wire.dropped] + gaps


class _Wire:
    """The lookups that crossed the proxy."""

    def __init__(self, steps: list[Step]) -> None:
        self._lookups = [s for s in steps if isinstance(s, Lookup) and s.source == "wire"]
        self._times = [lookup.time for lookup in self._lookups]
        self._taken: set[str] = set()
        # One of a shared proxy that matches no call of ours is another session's.
        self.dropped = {lookup.id for lookup in self._lookups if lookup.shared}

    def take_traffic_of(self, call: Lookup) -> list[Lookup]:
        length = LONGEST_CALL if call.duration_ms is None else call.duration_ms / 1000
        first = bisect_left(self._times, call.time - _SLACK)
        last = bisect_left(self._times, call.time + length + _SLACK)
        free = [lookup for lookup in self._lookups[first:last] if lookup.id not in self._taken]

        traffic = _traffic_of(call, free)
        for lookup in traffic:
            self._taken.add(lookup.id)
            self.dropped.add(lookup.id)
        return traffic

    def mark_as_the_clients(self) -> None:
        """What no call asked for, the model did not get."""
        for lookup in self._lookups:
            if lookup.by_name:
                continue  # only a model asks these
            lookup.by_client = True
            for place in lookup.places():
                place.shown = False


def _has_agent(steps: list[Step]) -> bool:
    return any(
        isinstance(step, Prompt) or getattr(step, "tool", None) not in (None, WIRE_EDIT)
        for step in steps
    )


def _traffic_of(call: Lookup, candidates: list[Lookup]) -> list[Lookup]:
    """The requests that one call caused: perhaps a preparation and retries, then the lookup."""
    if op_of(call.tool or ""):
        ours = [lookup for lookup in candidates if _is_our_answer_to(call, lookup)]
        return sorted(ours, key=lambda lookup: _shown(lookup) != _shown(call))[:1]

    candidates = [lookup for lookup in candidates if not lookup.by_name]
    preparation = _PREPARED_BY.get(call.op)
    traffic = _until_answered(_asked_as(call, preparation or call.op, candidates))
    if preparation and traffic and traffic[-1].results:
        item = traffic[-1].results[0]
        traffic += _until_answered([c for c in candidates if c.op == call.op and _is_at(c, item)])
    return traffic


def _is_our_answer_to(call: Lookup, lookup: Lookup) -> bool:
    return lookup.by_name and OPS.get(lookup.tool or "") == call.op and lookup.symbol == call.symbol


def _shown(lookup: Lookup) -> set[tuple[str, int]]:
    """What tells apart two questions that ran side by side."""
    return {(place.path, place.line) for place in lookup.results if place.shown}


def _asked_as(call: Lookup, op: str, candidates: list[Lookup]) -> list[Lookup]:
    """Those about the call's file that are nearest to its position."""
    alike = [lookup for lookup in candidates if (lookup.op, lookup.file) == (op, call.file)]
    if call.op == "symbol":
        alike = [lookup for lookup in alike if lookup.symbol == call.symbol] or alike
    nearest = min((_distance(call, lookup) for lookup in alike), default=None)
    return [lookup for lookup in alike if _distance(call, lookup) == nearest]


def _is_at(lookup: Lookup, place: Location) -> bool:
    return lookup.at is not None and (lookup.at.path, lookup.at.line) == (place.path, place.line)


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
    if last.by_name:
        return _as_answered(call, last)

    step = last.clone()
    step.id, step.session, step.time, step.op = call.id, call.session, call.time, call.op
    step.source, step.tool, step.at = "both", call.tool, first.at and first.at.model_copy()
    step.shared = False
    step.stale = any(lookup.stale for lookup in traffic)
    step.duration_ms = round((last.time - first.time) * 1000 + (last.duration_ms or 0), 1)
    if last.op != call.op:
        step.results = []
    if not call.shows_all:
        _mark_shown(step, call)
    return step


def _as_answered(call: Lookup, answer: Lookup) -> Lookup:
    """Our MCP server knows what it returned. The call tells whether that arrived."""
    step = answer.clone()
    step.id, step.session, step.time = call.id, call.session, call.time
    step.source, step.tool, step.shared = "both", call.tool, False
    if call.status != "answered":
        for place in step.places():
            place.shown = None if place.shown and call.status == "unanswered" else False
    return step


def _mark_shown(step: Lookup, call: Lookup) -> None:
    """By file, or by line where the call printed fewer results than the server gave."""
    files = {place.path for place in call.results}
    for place in (*step.results, *step.related):
        place.shown = None if call.status == "unanswered" else place.path in files

    is_cut = call.op in _SHOWN_BY_LINE and len(call.results) < len(step.results)
    if is_cut and not any(place.stale for place in step.results):
        _unmark_other_lines(step.results, call.results)


def _unmark_other_lines(results: list[Location], printed: list[Location]) -> None:
    lines = {(place.path, place.line) for place in printed}
    for place in results:
        if place.shown and (place.path, place.line) not in lines:
            place.shown = False


def join_diagnostics(steps: list[Step]) -> list[Step]:
    """Mark what reached the model. The agent's own list stands only where the wire is missing."""
    by_source: dict[str, list[Diagnostics]] = {"wire": [], "agent": []}
    for step in steps:
        if isinstance(step, Diagnostics):
            by_source[step.source].append(step)
    if _has_agent(steps):
        _mark_delivered(by_source["wire"], by_source["agent"])

    on_wire = {step.path for step in by_source["wire"]}
    repeats = {step.id for step in by_source["agent"] if step.path in on_wire}
    return [step for step in steps if step.id not in repeats]


def _mark_delivered(wire: list[Diagnostics], agent: list[Diagnostics]) -> None:
    """A diagnostic keeps its key from set to set, so all its appearances count as shown."""
    by_message: dict[tuple[str, str], list[tuple[float, Diagnostic]]] = defaultdict(list)
    for step in wire:
        for item in step.items:
            by_message[_wording(item)].append((step.time, item))

    delivered = set()
    for step in agent:
        for told in step.items:
            if alike := by_message.get(_wording(told)):
                delivered.add(_nearest(alike, told, step.time).key)
    for step in wire:
        for item in step.items:
            item.shown = item.key in delivered


def _wording(item: Diagnostic) -> tuple[str, str]:
    return item.path, (item.message or "")[:100]


def _nearest(alike: list[tuple[float, Diagnostic]], told: Diagnostic, time: float) -> Diagnostic:
    """By its place first, and then by when the server said it."""

    def distance(entry: tuple[float, Diagnostic]) -> tuple[int, int, float]:
        said, item = entry
        columns = abs((item.column or 0) - (told.column or 0))
        return abs(item.line - told.line), columns, abs(time - said)

    return min(alike, key=distance)[1]
