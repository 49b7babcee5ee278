"""Findings about changed definitions: the users that the agent never saw, or never looked for."""

import re
from collections import Counter
from collections.abc import Iterator

from lsp_recorder.languages.checkers import ABOUT_A_CALL
from lsp_recorder.languages.registry import parse
from lsp_recorder.model.base import stable_id
from lsp_recorder.model.findings import Finding
from lsp_recorder.model.ranges import holds
from lsp_recorder.model.review import Caller, ChangedSymbol
from lsp_recorder.model.steps import Lookup, Tool
from lsp_recorder.review.breaks import Break, breaks
from lsp_recorder.review.subject import Subject
from lsp_recorder.review.uses import AffectedUse
from lsp_recorder.symbols.tree import Error, Spot, Tree

_FINDS_USERS = ("references", "incomingCalls", "implementation", "subtypes")


def breaks_in(subject: Subject, paths: set[str]) -> list[Break]:
    found: list[Break] = []
    content = subject.workspace.texts.content
    for change in (c for c in subject.changes if c.before and c.old_path in paths):
        old = parse(change.old_path, content(change.before or "") or b"")
        stays = change.after and change.path == change.old_path
        new = parse(change.path, content(change.after or "") or b"") if stays else None
        found += breaks(change.old_path, old, new) if old else ()
    return found


async def still_affected(
    subject: Subject, change: Break, uses: list[AffectedUse], tip: Tree
) -> list[AffectedUse]:
    """A use of something that is gone may now lead elsewhere: to a base class, or a new import."""
    kept = []
    for use in uses:
        path, line = subject.in_tip(use.at.path, use.at.line)
        found = (
            await tip.definitions(Spot(path, line, use.at.column))
            if line and change.is_gone
            else []
        )
        modules = ((spot, tip.module(spot.path)) for spot in found)
        # With nothing behind an import, some servers lead to the import itself.
        if (
            not any(
                not m or m.occurrence(spot.point).role not in ("import", "alias")
                for spot, m in modules
            )
            or use.kind == "override"
        ):
            kept.append(use)
    return kept


def symbol_of(
    subject: Subject,
    change: Break,
    uses: list[AffectedUse],
    errors: list[Error],
    others: list[Break],
) -> ChangedSymbol:
    path, line = subject.near_in_tip(change.path, change.old.at[0])
    symbol = ChangedSymbol(
        name=change.title,
        path=path,
        line=change.new.at[0] if change.new else line,
        change=change.what,
    )
    recorded = change.path in subject.explained
    broken = {(error.at.path, error.at.line) for error in errors}

    def caller_at(path: str, line: int, kind: str, is_broken: bool) -> Caller:
        caller = Caller(path=path, line=line, kind=kind, state="seen", broken=is_broken)
        caller.ways = subject.how_seen(path, line)
        if not caller.ways:
            caller.state = "unseen" if recorded else "not recorded"
        return caller

    covered = set()
    for use in uses:
        path, line = subject.near_in_tip(use.at.path, use.at.line)
        lines = [subject.in_tip(use.at.path, n)[1] for n in range(use.at.line, use.lines[1] + 1)]
        # A line that was added among the arguments changes the call too.
        is_changed = None in lines or (lines[-1] or 0) - (lines[0] or 0) != len(lines) - 1
        span = {(path, n) for n in lines if n} | {
            (path, line),
            subject.near_in_tip(use.at.path, use.lines[0]),
        }
        covered |= span
        gone = (moved := subject.by_old_path.get(use.at.path)) and not moved.after
        if not gone and (use.kind != "reference" or span & broken):
            caller = caller_at(path, line, use.kind, is_broken=bool(span & broken))
            if is_changed:
                caller.state = "changed"
            symbol.callers.append(caller)
    # Uses with no name to look up, such as x[key], show only in the type checker's words.
    own_names = change.new_names - {
        name for other in others if other is not change for name in other.new_names
    }
    for error in errors:
        place = (error.at.path, error.at.line)
        named = own_names & set(re.findall(r"[\"'`](\w+)[\"'`]", error.message))
        if (
            named
            and ABOUT_A_CALL.search(error.message)
            and place not in covered
            and _is_old(subject, *place)
        ):
            covered.add(place)
            symbol.callers.append(caller_at(*place, "implied", is_broken=True))
    return symbol


def _is_old(subject: Subject, path: str, line: int) -> bool:
    change = next((change for change in subject.changes if change.path == path), None)
    diff = subject.diff_of(change) if change else None
    return not diff or line - 1 not in diff.added


def cause_of(symbol: ChangedSymbol) -> str:
    return f"{symbol.name} {symbol.change} ({symbol.path}:{symbol.line})"


def findings_for(subject: Subject, change: Break, symbol: ChangedSymbol) -> Iterator[Finding]:
    cause = cause_of(symbol)
    repeats: Counter[object] = Counter()
    for caller in symbol.callers:
        key = (caller.path, subject.line_text(caller.path, caller.line))
        repeats[key] += 1
        if caller.state == "unseen":
            noun = caller.kind if caller.kind in ("override", "import") else "use"
            yield Finding(
                id=stable_id("unseen-caller", symbol.name, *key, repeats[key]),
                kind="unseen-caller",
                level="problem" if caller.broken else "blind-spot",
                commit=subject.tip,
                path=caller.path,
                line=caller.line,
                message=_unseen_words(subject, noun, caller.broken),
                cause=cause,
                confirmed=caller.broken,
            )
    if (
        symbol.callers
        and change.path in subject.explained
        and not subject.record.lacks_earlier_reading()
        and not _looked_first(subject, change, symbol)
    ):
        yield Finding(
            id=stable_id("blind-edit", change.path, symbol.name),
            kind="blind-edit",
            level="blind-spot",
            commit=subject.tip,
            path=symbol.path,
            line=symbol.line,
            message="changed with no lookup or search for its users first",
            cause=cause,
        )


def _unseen_words(subject: Subject, noun: str, is_broken: bool) -> str:
    words = f"the agent never saw this {noun}"
    if subject.record.lacks_earlier_reading():
        words = (
            f"the agent did not see this {noun} in this session (its earlier one is not recorded)"
        )
    return f"{words}, and it is now an error" if is_broken else words


def _looked_first(subject: Subject, change: Break, symbol: ChangedSymbol) -> bool:
    record = subject.record
    edits = [
        (t.time, e)
        for t in record.of(Tool)
        for e in t.edits
        if {e.path, e.old_path} & {change.path, symbol.path}
    ]
    header = range(symbol.line, (change.new.last_line if change.new else symbol.line) + 1)
    exact = [time for time, edit in edits if any(holds(edit.commit_lines, line) for line in header)]
    when = min(
        exact
        or [time for time, edit in edits if edit.removed != 0][-1:]
        or [time for time, _ in edits],
        default=0,
    )
    name = re.compile(
        rf"(?<![A-Za-z0-9]){re.escape(change.name)}(?![A-Za-z0-9])|\\b{re.escape(change.name)}",
        re.I,
    )
    for step in (step for step in record.steps if step.time <= when and not step.after_commit):
        if isinstance(step, Tool) and step.time < when and name.search(step.pattern or ""):
            return True
        if (
            isinstance(step, Lookup)
            and step.op in _FINDS_USERS
            and step.status == "answered"
            and not step.by_client
        ):
            in_file = any(place.path == change.path for place in step.places())
            if step.symbol in (change.name, change.old.name) and in_file:
                return True
    # Where the words are not shared, or came before this commit's window, the lines still tell.
    ways = {
        way for caller in symbol.callers for way in subject.how_seen(caller.path, caller.line, when)
    }
    return bool(ways & {"search", "lookup"})
