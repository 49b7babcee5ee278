"""From one line to the commit, session, prompt and lookups behind it."""

from dataclasses import dataclass, field

from lsp_recorder.git.blame import Blamed
from lsp_recorder.model.ranges import holds
from lsp_recorder.model.record import Record
from lsp_recorder.model.steps import Lookup, Passage, Prompt, Tool
from lsp_recorder.model.symbols import SymbolAsSeen
from lsp_recorder.reasons.rank import best_for
from lsp_recorder.reasons.ties import Reasons
from lsp_recorder.record.notes.read import records_of
from lsp_recorder.record.sight import Sight
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.review.evidence import add_findings
from lsp_recorder.review.why.authors import authors_of, code_at, text_at
from lsp_recorder.review.why.edit_history import EditHistory


@dataclass
class Origin:
    asked: str  # path and line, as in the version that was asked about
    path: str  # as in the commit that last changed the line
    line: int
    record: Record | None  # None for a line that is not committed
    edit: Tool | None = None
    is_unplaced: bool = False  # an edit whose lines we do not know may have written it
    prompt: Prompt | None = None
    lookups: list[Lookup] = field(default_factory=list)
    searches: list[Tool] = field(default_factory=list)
    reads: list[Tool] = field(default_factory=list)
    symbols: list[SymbolAsSeen] = field(default_factory=list)
    reformatted_by: list[str] = field(default_factory=list)
    moved_by: list[str] = field(default_factory=list)
    move: "Origin | None" = None  # the latest, if an agent made it
    reasons: Reasons | None = None
    passages: list[Passage] = field(default_factory=list)  # the best for this line
    code: str = ""


def origin_of(workspace: Workspace, path: str, line: int, revision: str | None) -> Origin:
    [written] = authors_of(workspace, path, [(line, line)], revision).values()
    if written.at.commit is None:
        return Origin(f"{path}:{line}", path, line, None)

    origin = _origin_at(workspace, f"{path}:{line}", written.at)
    code = b"".join(text_at(workspace, written.at)[origin.line - 1 : origin.line])
    origin.code = code.decode(errors="replace").strip()
    origin.reformatted_by, origin.moved_by = written.reformatted_by, written.moved_by
    if written.moves and (move := _origin_at(workspace, origin.asked, written.moves[0])).edit:
        origin.move = move
    if origin.record:
        add_findings(workspace, origin.record)
    return origin


def _origin_at(workspace: Workspace, asked: str, at: Blamed) -> Origin:
    [record] = records_of(workspace, [at.commit or ""])
    origin = Origin(asked, at.path, at.line, record)
    _explain(origin, record)
    if origin.edit:
        origin.reasons = Reasons(record)
        origin.passages = best_for(origin.reasons, origin.edit, *code_at(workspace, at))
    return origin


def _explain(origin: Origin, record: Record) -> None:
    history = EditHistory(record)
    origin.edit = history.writer(origin.path, origin.line)
    if origin.edit is None:
        origin.is_unplaced = history.is_unplaced(origin.path)
        return
    origin.prompt = history.prompt_of(origin.edit)

    looks = list(history.looks_before(origin.edit, origin.path))[::-1]
    tools = [step for step in looks if isinstance(step, Tool)]
    origin.lookups = [step for step in looks if isinstance(step, Lookup)]
    origin.searches = [tool for tool in tools if tool.searches]
    origin.reads = [tool for tool in tools if tool.reads]
    origin.symbols = _symbols_concerned(origin, record.symbols.found)


def _symbols_concerned(origin: Origin, found: list[SymbolAsSeen]) -> list[SymbolAsSeen]:
    """Those that hold the line or are used on it, then those that were searched for or read."""
    calls = {step.id for step in (*origin.searches, *origin.lookups)}
    sight = Sight(origin.reads)

    on_line, sought, read = [], [], []
    for each in found:
        at, body = each.symbol.at, each.symbol.body
        is_used = any((use.path, use.line) == (origin.path, origin.line) for use in each.uses)
        if is_used or (body.path == origin.path and holds(body.commit_lines, origin.line)):
            on_line.append(each)
        elif calls.intersection(each.symbol.calls):
            sought.append(each)
        elif sight.ways(at.path, at.line):
            read.append(each)
    return [*on_line, *sought, *read]
