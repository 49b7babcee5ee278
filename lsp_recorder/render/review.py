"""The outline for `review`."""

from lsp_recorder.model.phrases import counted, first_few, sentence
from lsp_recorder.model.record import Record
from lsp_recorder.model.review import Caller, ChangedSymbol, Review
from lsp_recorder.render.findings import findings_of
from lsp_recorder.render.heading import asked_of, byline_of, title_of
from lsp_recorder.render.layers import failures_of, unconfirmed_of
from lsp_recorder.render.outline import Code, Outline, Row, Section
from lsp_recorder.render.reasons import decisions_of, said_of
from lsp_recorder.render.summary import files_of
from lsp_recorder.render.verdict import tests_of, verdict_of


def review_of(review: Review, in_full: bool = False) -> Outline:
    record = review.record
    findings = findings_of(record, with_ids=in_full)
    sections = [
        asked_of(record),
        decisions_of(record),
        *findings,
        failures_of(record),
        unconfirmed_of(record),
        said_of(record),
        files_of(record),
    ]
    sections += [not_searched_of(review), searched_of(review, with_uses=in_full)]
    return Outline(title_of(record), byline_of(record), sections, verdict_of(record, review))


def so_far_of(record: Record) -> Outline:
    """The record's own part, to read while the language server works."""
    sections = [asked_of(record), *findings_of(record)]
    if record.has_agent():
        sections.append(Section("Checked", [Row([sentence(tests_of(record))])]))
    return Outline(f"So far: {title_of(record)}", [], sections)


def not_searched_of(review: Review) -> Section:
    return Section("Not checked by this review", [Row([gap], tone="warn") for gap in review.gaps])


def searched_of(review: Review, with_uses: bool = True) -> Section:
    section = Section("Checked by this review", is_detail=True)
    for text in review.searched:
        section.add(text)
    if not review.searched and not review.gaps:
        section.add("Only the agent's session, and not the contents of these files.")
    if not with_uses:
        return section

    reshaped = [symbol for symbol in review.symbols if not symbol.of_behaviour]
    reshaped.sort(key=lambda symbol: -len(symbol.callers))
    rows = list(map(_uses_of, reshaped))
    if others := [symbol for symbol in review.symbols if symbol.of_behaviour]:
        rows.append(Row([_map_of(others)]))
    section.fold("The uses of each changed definition", rows)
    return section


def _uses_of(symbol: ChangedSymbol) -> Row:
    uses = _how_many(symbol.callers)
    return Row([Code(symbol.name), f" has {uses}.{_how_many_seen(symbol.callers)}"])


def _how_many(callers: list[Caller]) -> str:
    possible = sum(caller.kind == "possible" for caller in callers)
    sure = counted(len(callers) - possible, "use")
    return f"{sure} and {counted(possible, 'possible use')}" if possible else sure


def _how_many_seen(callers: list[Caller]) -> str:
    if any(caller.state == "not recorded" for caller in callers):
        return ""
    seen = sum(caller.state != "unseen" for caller in callers)
    return f" The agent saw {seen}."


def _map_of(symbols: list[ChangedSymbol]) -> str:
    """One neutral line on the definitions whose behaviour changed."""
    names = first_few([symbol.name for symbol in sorted(symbols, key=lambda s: -len(s.callers))], 3)
    callers = [caller for symbol in symbols for caller in symbol.callers]
    files = counted(len({caller.path for caller in callers}), "file")
    words = f"May behave differently: {names}, with {_how_many(callers)} in {files}."
    words += _how_many_seen(callers)

    unseen = [caller for caller in callers if caller.state == "unseen"]
    if unseen and not any(caller.affected for caller in unseen):
        words += " No unseen use relies on a changed default, value or result."
    return words
