"""A record's symbols, in words and as JSON."""

from collections import defaultdict

from lsp_recorder.languages.registry import language_of
from lsp_recorder.model.base import Json
from lsp_recorder.model.phrases import counted, first_few
from lsp_recorder.model.places import Span
from lsp_recorder.model.symbols import Symbol, SymbolAsSeen, Symbols, Use
from lsp_recorder.render.outline import Code, Link, Section, Tone, side_by_side

_SHOWN, _IN_DETAIL, _FILES, _LINES = 5, 3, 3, 4
_STATES = {
    "pending": "Still pending: they are being worked out in the background.",
    "absent": "No language server was asked yet. `lsp-recorder attach COMMIT` asks one.",
}


def symbols_of(symbols: Symbols, in_full: bool = False) -> Section:
    """The changed ones come first. On one screen, those with no uses share a row."""
    section = Section("Symbols, from the language server")
    if in_full:
        for each in symbols.found:
            add_symbol(section, each, files=1000)
    else:
        _add_briefly(section, symbols.found)

    words = _STATES.get(symbols.state or "")
    if words and not symbols.is_off:
        section.add(words, tone="faint")
    elif symbols.state == "complete" and not symbols.found:
        section.add("No definition was changed or searched for.", tone="faint")
    for gap in symbols.gaps:
        section.add(gap, tone="warn")
    return section


def _add_briefly(section: Section, found: list[SymbolAsSeen]) -> None:
    unused, others = _unused_apart(found)
    shown = others[:_SHOWN]
    changed = sum(each.symbol.changed for each in shown)  # they come first

    for number, each in enumerate(shown[:changed]):
        add_symbol(section, each, _FILES if number < _IN_DETAIL else 0)
    if unused:
        names = [each.symbol.full_name or _place(each.symbol) for each in unused]
        section.add("Changed, with no uses found: ", Code(first_few(names, 3)))
    for number, each in enumerate(shown[changed:], changed):
        add_symbol(section, each, _FILES if number == 0 else 0)

    rest = Section("")
    for each in others[_SHOWN:]:
        add_symbol(rest, each)
    section.fold(f"and {counted(len(others) - len(shown), 'more symbol')}", rest.rows)


def _unused_apart(found: list[SymbolAsSeen]) -> tuple[list[SymbolAsSeen], list[SymbolAsSeen]]:
    """Changed symbols with no uses, such as new tests, if there are several; and the others."""
    unused, others = [], []
    for each in found:
        if each.symbol.changed and each.symbol.has_no_uses:
            unused.append(each)
        else:
            others.append(each)
    return (unused, others) if len(unused) > 1 else ([], found)


def add_symbol(section: Section, found: SymbolAsSeen, files: int = _FILES) -> None:
    """One row, and below it the places in up to `files` files."""
    symbol = found.symbol
    name = [Code(symbol.full_name), "  "] if symbol.full_name else []
    section.add(*name, _place(symbol), f"  {_deeds(symbol)}; {_tally(found)}")
    if files:
        _add_places(section, found, files)


def _add_places(section: Section, found: SymbolAsSeen, files: int) -> None:
    symbol = found.symbol
    groups: list[tuple[str, list[Use], Tone]] = [
        ("never saw ", found.missed(), "warn" if symbol.changed else "plain"),
        ("changed unseen ", [use for use in found.uses if use.edited and not use.seen], "plain"),
        ("saw ", [use for use in found.uses if use.seen], "plain"),
        ("possible use ", found.possible, "plain"),
    ]
    for label, uses, tone in groups:
        if uses:
            section.add(label, *_places(uses, files, symbol.commit), depth=1, tone=tone)
    if words := _other_hits(symbol):
        section.add(words, depth=1, tone="faint")


def _place(symbol: Symbol) -> Link:
    return Link(symbol.at.path, symbol.at.line, symbol.commit)


def _deeds(symbol: Symbol) -> str:
    done = {
        "changed": symbol.changed,
        "searched for": symbol.searched,
        "looked up": symbol.looked_up,
    }
    return ", ".join(deed for deed, is_done in done.items() if is_done)


def _tally(found: SymbolAsSeen) -> str:
    total = found.symbol.total
    if total is None:
        return "its uses are not known"

    seen = sum(use.seen for use in found.uses)
    if not total:
        words = "no direct uses found" if not found.symbol.has_no_uses else "no uses found"
    elif found.unlisted:
        words = f"{counted(total, 'use')}; saw {seen} of the {len(found.uses)} that are listed"
    else:
        words = f"saw {seen} of {counted(total, 'use')}"
    if found.symbol.indirect:
        words += (
            f"; {counted(found.symbol.indirect, 'line')} may reach it through a base or interface"
        )
    return words


def _places(uses: list[Use], limit: int, commit: str | None) -> list[str]:
    """As `cart.py:5,9, invoice.py:3 and 4 more`."""
    by_file: dict[str, list[int]] = defaultdict(list)
    for use in uses:
        by_file[use.path].append(use.line)

    parts: list[str] = []
    left = len(uses)
    for path in sorted(by_file, key=lambda path: language_of(path).is_test_file(path))[:limit]:
        first, *others = by_file[path][: max(_LINES, limit)]
        links = [Link(path, line, commit, str(line)) for line in others]
        parts += [*side_by_side([Link(path, first, commit), *links], ","), "  "]
        left -= 1 + len(others)
    return [*parts[:-1], f" and {left} more" if left else ""]


def _other_hits(symbol: Symbol) -> str:
    counts = {
        "a namesake": len(_lines(symbol.namesakes)),
        "mere text": len(_lines(symbol.text_hits)),
        "code that the server could not place": len(_lines(symbol.unresolved)),
    }
    told = [f"{counted(count, 'hit')} on {what}" for what, count in counts.items() if count]
    return f"the search also had {', '.join(told)}" if told else ""


def _lines(spans: list[Span]) -> list[Json]:
    return [
        {"path": span.path, "line": line}
        for span in spans
        for first, last in span.commit_lines
        for line in range(first, last + 1)
    ]


def _use_json(use: Use) -> Json:
    place = {"path": use.path, "line": use.line}
    return {**place, "seen": use.seen, "how": use.ways, "edited": use.edited}


def symbol_json(found: SymbolAsSeen) -> Json:
    symbol, at = found.symbol, found.symbol.at
    return {
        **symbol.model_dump(include={"name", "owner"}),
        "at": {"path": at.path, "line": at.line},
        "column": at.column,
        **symbol.model_dump(include={"commit", "searched", "looked_up", "changed", "calls"}),
        "uses": list(map(_use_json, found.uses)),
        "total_uses": symbol.total,
        "omitted_uses": found.unlisted,
        "indirect_uses": symbol.indirect,
        "possible_uses": list(map(_use_json, found.possible)),
        "namesakes": _lines(symbol.namesakes),
        "text_hits": _lines(symbol.text_hits),
        "unresolved_hits": _lines(symbol.unresolved),
    }


def symbols_json(symbols: Symbols) -> Json:
    return {
        "symbols": [symbol_json(each) for each in symbols.found],
        "symbols_status": {
            "state": symbols.state,
            "gaps": symbols.gaps,
            "servers": symbols.servers,
        },
    }
