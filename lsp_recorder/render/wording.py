"""How places, lookups and steps are put into words."""

from lsp_recorder.model.phrases import counted
from lsp_recorder.model.places import Diagnostic, Location, Span
from lsp_recorder.model.ranges import Ranges, spelled
from lsp_recorder.model.review import Caller, Replayed
from lsp_recorder.model.steps import Lookup, Tool
from lsp_recorder.render.outline import Code

_NOUNS = {
    "references": "reference",
    "implementation": "implementation",
    "incomingCalls": "incoming call",
    "outgoingCalls": "outgoing call",
    "documentSymbol": "symbol",
    "symbol": "matching symbol",
    "supertypes": "supertype",
    "subtypes": "subtype",
    "typeDefinition": "type definition",
    "definition": "definition",
    "declaration": "declaration",
}
_ORIGINS = {"start": "there from the start", "edit": "introduced", "unknown": "origin unknown"}
_FATES = {"fixed": "fixed", "open": "still open", "unknown": "outcome unknown"}
_MARKED = {"stale": " (it was marked stale)", "indexing": " (it was marked as still indexing)"}


def where(place: Location, committed: bool) -> list[str]:
    """`file:line` in the commit. A line that the commit lacks is said to be an old one."""
    if place.commit_line is not None:
        return [Code(f"{place.path_in_commit}:{place.commit_line}")]
    if not committed or place.mapping == "outside":
        return [Code(f"{place.path}:{place.line}")]
    fate = "since removed" if place.mapping == "gone" else "as seen then"
    return [Code(place.path_in_commit), f" (line {place.line}, {fate})"]


def lines_of(span: Span, committed: bool) -> list[str]:
    def brief(lines: Ranges) -> str:
        return spelled(lines[:6]) + ", …" * (len(lines) > 6)

    mapped = committed and span.mapping != "outside"
    lines = span.commit_lines if mapped else span.lines
    changed = mapped and span.mapping != "exact" and span.lines
    place = Code(f"{span.path_in_commit}:{brief(lines)}" if lines else span.path_in_commit)
    return [place, f" (then lines {brief(span.lines)}, since changed)" if changed else ""]


def answer(lookup: Lookup) -> str:
    """What came back, in a few words. "None" and "no answer" never read the same."""
    if lookup.status != "answered":
        return f"{lookup.op} {'failed' if lookup.status == 'error' else lookup.status}"
    if lookup.op == "hover":
        return "hover"
    if lookup.source == "agent" and not lookup.results:
        return f"{lookup.op}: the answer was not recorded"
    noun = _NOUNS.get(lookup.op, "result")
    hidden = sum(place.shown is False for place in lookup.results) * (not lookup.by_client)
    return counted(len(lookup.results) + lookup.omitted, noun) + (
        f" ({hidden} not shown to the agent)" if hidden else ""
    )


def doubts(lookup: Lookup) -> str:
    marks = ["stale text"] * lookup.stale + ["still indexing"] * lookup.indexing
    return f" [{', '.join(marks)}]" if marks else ""


def life(item: Diagnostic) -> str:
    return f"{_ORIGINS[item.origin]}, {_FATES[item.fate]}"


def outcome(tool: Tool) -> str:
    if tool.outcome == "failed":
        return (
            f"exit {tool.exit_code}"
            if tool.exit_code
            else f"failed: {tool.failure or 'other'}".replace("_", " ")
        )
    if tool.outcome == "unknown":
        return (
            "timed out"
            if tool.failure == "timeout"
            else "in the background"
            if tool.background
            else "outcome unknown"
        )
    return ""


def caller_state(caller: Caller) -> str:
    return f"seen by {', '.join(caller.ways)}" if caller.state == "seen" else caller.state


def replay_reason(replayed: Replayed) -> str:
    return replayed.reason + "".join(_MARKED[doubt] for doubt in replayed.doubts)
