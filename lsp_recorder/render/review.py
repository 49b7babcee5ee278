"""Outlines for `review`, `replay` and `why`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from lsp_recorder.model.findings import LEVELS
from lsp_recorder.model.phrases import counted, first_few
from lsp_recorder.model.record import Record
from lsp_recorder.model.review import ChangedSymbol, Replayed, Review
from lsp_recorder.model.steps import Step, in_order
from lsp_recorder.render import wording
from lsp_recorder.render.layers import checks_of, findings_of, stated_of
from lsp_recorder.render.outline import Code, Outline, Section, Tone, clipped
from lsp_recorder.render.prose import gist_of
from lsp_recorder.render.summary import byline_of, title_of
from lsp_recorder.render.symbols import symbols_of
from lsp_recorder.render.timeline import rows_of
from lsp_recorder.review.why import Origin

_SYMBOLS, _LOOKS = 10, 5
_TONES: dict[str, Tone] = {
    "confirmed": "good",
    "consistent": "good",
    "differs": "bad",
    "cannot": "warn",
}


def review_of(review: Review) -> Outline:
    record = review.record
    byline = byline_of(record) if record.sessions else []
    return Outline(
        title_of(record),
        [*byline, verdict_of(review)],
        [findings_of(record, 15, 8, with_ids=True), _users(review), *coverage_of(review)],
    )


def verdict_of(review: Review) -> str:
    """A search that was cut short never reads as a clean one."""
    standing = [finding for finding in review.record.findings if not finding.dismissed]
    levels = Counter(finding.level for finding in standing)
    words = counted(len(standing), "finding")
    if review.not_searched:
        if not standing:
            return "Incomplete review: see what was not searched."
        words = f"Incomplete review: {words} in what could be searched"
    elif not standing:
        return "No findings."

    problems = counted(levels["problem"], "problem") if levels["problem"] else "no problem"
    others = [counted(levels[name], name.replace("-", " ")) for name in LEVELS[1:] if levels[name]]
    return f"{words}. {', '.join([problems, *others]).capitalize()}."


def coverage_of(review: Review) -> list[Section]:
    searched, left = Section("Searched"), Section("Not searched")
    for text in (
        review.searched
        or ["the record alone; no file of a known language changed"][: not review.not_searched]
    ):
        searched.add(text)
    for text in review.not_searched:
        left.add(text, tone="warn")
    return [searched, left]


def _users(review: Review) -> Section:
    section = Section("Users of changed definitions")
    reshaped = [symbol for symbol in review.symbols if not symbol.of_behaviour]
    for symbol in reshaped[:_SYMBOLS]:
        states = Counter(map(wording.caller_state, symbol.callers))
        parts = [f"{count} {state}" for state, count in states.most_common()]
        section.add(Code(symbol.name), "  ", ", ".join(parts))
    if len(reshaped) > _SYMBOLS:
        section.add(f"and {len(reshaped) - _SYMBOLS} more (see --format json)", tone="faint")

    if others := [symbol for symbol in review.symbols if symbol.of_behaviour]:
        section.add(_map_of(others))
    return section


def _map_of(symbols: list[ChangedSymbol]) -> str:
    """One neutral line on the definitions whose behaviour changed."""
    names = first_few([symbol.name for symbol in sorted(symbols, key=lambda s: -len(s.callers))], 3)
    callers = [caller for symbol in symbols for caller in symbol.callers]
    files = counted(len({caller.path for caller in callers}), "file")
    words = f"Changed inside: {names}, with {counted(len(callers), 'use')} in {files}."
    if any(caller.state == "not recorded" for caller in callers):
        return words
    seen = sum(caller.state != "unseen" for caller in callers)
    return f"{words} The agent saw {seen}."


def replay_of(results: list[Replayed]) -> Outline:
    section = Section("Lookups")
    for each in results:
        place = f"{each.path}:{each.line}" if each.line else each.path or ""
        section.add(
            f"{each.result:10}  {each.op} ",
            Code(each.symbol or ""),
            " at " * bool(place),
            Code(place),
            f": {wording.replay_reason(each)}" * bool(wording.replay_reason(each)),
            " ",
            tone=_TONES[each.result],
        )
    counts = ", ".join(
        f"{n} {result}" for result, n in Counter(each.result for each in results).items()
    )
    pairs = dict.fromkeys(
        (r.recorded_server, r.replayed_server) for r in results if r.replayed_server
    )
    byline = [
        f"Recorded with {old or 'an unknown server'}, replayed with {new}" for old, new in pairs
    ]
    return Outline(
        f"Replayed {counted(len(results), 'lookup')}" + (f": {counts}" if counts else ""),
        byline,
        [section],
    )


def why_of(origin: Origin) -> Outline:
    place, record = origin.asked, origin.record
    if (then := f"{origin.path}:{origin.line}") != place:
        place += f" (then {then})"
    if record is None:
        return Outline(
            place,
            ["This line is not committed, so it has no record yet. See `lsp-recorder report`."],
            [],
        )
    title = (
        f"{place} comes from commit {record.commits[0].id[:7]}  "
        f"{clipped(record.commits[0].subject, 80)}"
    )
    if not record.sessions:
        return Outline(
            title,
            [
                "That commit has no record here. If an agent made it in another "
                "clone, run `lsp-recorder sync --fetch`."
            ],
            [],
        )
    if origin.edit is None:
        return Outline(
            title,
            [
                "The commit has a record, but no recorded edit wrote this line. "
                "A person or a formatter may have."
            ],
            [],
        )
    asked, wrote = Section("Asked"), Section("Written by")
    asked.add(clipped(gist_of((origin.prompt and origin.prompt.text) or "(not shared)"), 400))
    wrote.rows += list(rows_of(origin.edit))[:3]
    root = next((s.parent or s.id for s in record.sessions if s.id == origin.edit.session), None)
    own = type(record)(sessions=[s for s in record.sessions if root in (s.id, s.parent)])
    return Outline(
        title,
        byline_of(own),
        [
            asked,
            _led_up_to(origin),
            wrote,
            _concerned(origin, record),
            checks_of(record),
            stated_of(record, in_full=True),
        ],
    )


def _led_up_to(origin: Origin) -> Section:
    """The latest few of each kind, in the order in which they happened."""
    section = Section("Looked at before the edit")
    kinds: list[Sequence[Step]] = [origin.lookups, origin.searches, origin.reads]
    shown = {step.id: step for steps in kinds for step in steps[-_LOOKS:]}
    for step in in_order(list(shown.values())):
        section.rows += list(rows_of(step))[:4]

    earlier = {step.id for steps in kinds for step in steps} - shown.keys()
    if earlier:
        section.add(f"and {len(earlier)} earlier (see --format json)", tone="faint")
    if not shown:
        section.add("Nothing.", tone="faint")
    return section


def _concerned(origin: Origin, record: Record) -> Section:
    symbols = replace(record.symbols, found=origin.symbols)
    if symbols.state == "complete" and not symbols.found:
        symbols.state = None  # the commit's symbols are about other lines
    return symbols_of(symbols)
