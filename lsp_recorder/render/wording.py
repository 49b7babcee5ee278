"""How places, lookups and steps are put into words."""

from lsp_recorder.model.findings import Finding
from lsp_recorder.model.phrases import counted
from lsp_recorder.model.places import Diagnostic, Edit, Location, Span
from lsp_recorder.model.ranges import Ranges, spelled
from lsp_recorder.model.review import Caller, Replayed
from lsp_recorder.model.steps import Lookup, Tool
from lsp_recorder.render.outline import Code, Link, one_line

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
    "diagnostics": "error",
    "review": "finding",
}
_ORIGINS = {"start": "there before the session", "edit": "came with an edit"}
FATES = {"fixed": "fixed", "open": "still there at the end", "unknown": "not checked again"}
_MARKED = {"stale": " (it was marked stale)", "indexing": " (it was marked as still indexing)"}


def where(place: Location, commit: str | None) -> list[str]:
    """`file:line` in the commit. A line that the commit lacks is said to be an old one."""
    if place.commit_line is not None:
        return [Link(place.path_in_commit, place.commit_line, commit)]
    if not commit or place.mapping == "outside":
        return [Code(f"{place.path}:{place.line}")]
    fate = "since removed" if place.mapping == "gone" else "as seen then"
    return [Link(place.path_in_commit, None, commit), f" (line {place.line}, {fate})"]


def lines_of(span: Span, commit: str | None) -> list[str]:
    path = span.path_in_commit
    if not commit or span.mapping == "outside":
        return [Code(f"{path}:{_briefly(span.lines)}" if span.lines else path)]

    lines = span.commit_lines
    if len(span.lines) == 1 and lines and not isinstance(span, Edit):
        lines = [(lines[0][0], lines[-1][1])]  # the holes are lines that changed after the look
    parts: list[str] = [Link(path, None, commit)]
    if lines:
        parts = [Link(path, lines[0][0], commit, f"{path}:{_briefly(lines)}")]
    elif span.lines:
        parts.append(f" (lines {_briefly(span.lines)} at the time)")
    return parts


def _briefly(lines: Ranges) -> str:
    return f"{spelled(lines[:6])}, …" if lines[6:] else spelled(lines)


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
    facts = {
        "stale text": lookup.stale,
        "still indexing": lookup.indexing,
        "not whole": lookup.partial,
    }
    marks = [words for words, holds in facts.items() if holds]
    return f" [{', '.join(marks)}]" if marks else ""


def life(item: Diagnostic) -> str:
    return ", ".join(filter(None, [_ORIGINS.get(item.origin), FATES[item.fate]]))


def outcome(tool: Tool) -> str:
    if tool.outcome == "failed" and tool.exit_code:
        return f"exit {tool.exit_code}"
    if tool.outcome == "failed":
        return f"failed: {tool.failure or 'other'}".replace("_", " ")
    if tool.outcome == "ok":
        return ""
    if tool.failure == "timeout":
        return "timed out"
    return "in the background" if tool.background else "no result recorded"


def caller_state(caller: Caller) -> str:
    return f"seen by {', '.join(caller.ways)}" if caller.state == "seen" else caller.state


def replay_reason(replayed: Replayed) -> str:
    return replayed.reason + "".join(_MARKED[doubt] for doubt in replayed.doubts)


def finding_in_a_line(finding: Finding, with_place: bool = True) -> str:
    """For a list that has no groups. `with_place` is about the place of its cause."""
    parts = []
    if finding.cause:
        parts.append(str(finding.cause) if with_place else finding.cause.what)
    if finding.claim:
        parts.append(f"“{finding.claim}”")
    if finding.message not in parts:
        parts.append(finding.message)
    return one_line(": ".join(filter(None, parts)))
