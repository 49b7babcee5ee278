"""From one line to the commit, session, prompt and lookups behind it."""

import os
from dataclasses import dataclass, field

from lsp_recorder.git.history import one_commit
from lsp_recorder.model.base import RecorderError
from lsp_recorder.model.ranges import holds
from lsp_recorder.model.record import Record
from lsp_recorder.model.steps import Lookup, Prompt, Step, Tool
from lsp_recorder.model.symbols import SymbolAsSeen
from lsp_recorder.record.notes.read import records_of
from lsp_recorder.record.sight import Sight
from lsp_recorder.record.workspace import Workspace


@dataclass
class Origin:
    asked: str  # path and line, as in the version that was asked about
    path: str  # as in the commit that last changed the line
    line: int
    record: Record | None  # None for a line that is not committed
    edit: Tool | None = None
    prompt: Prompt | None = None
    lookups: list[Lookup] = field(default_factory=list)
    searches: list[Tool] = field(default_factory=list)
    reads: list[Tool] = field(default_factory=list)
    symbols: list[SymbolAsSeen] = field(default_factory=list)


def origin_of(workspace: Workspace, file: str, line: int, revision: str | None) -> Origin:
    repo = workspace.repo
    path = os.path.relpath(os.path.realpath(file), repo.root)
    if path.split("/")[0] == "..":
        raise RecorderError(f"{file} is outside this repository.")
    asked = f"{path}:{line}"
    version = [one_commit(repo, revision)] if revision else []
    blamed = repo.attempt(
        "-c",
        "core.quotePath=false",
        "blame",
        "--porcelain",
        "-M",
        f"-L{line},{line}",
        *version,
        "--",
        path,
    )
    if blamed.returncode:
        if not revision and (repo.root / path).is_file() and not repo.is_tracked(repo.root / path):
            return Origin(asked, path, line, None)
        cause = os.fsdecode(blamed.stderr).strip().removeprefix("fatal: ")
        raise RecorderError(f"Cannot trace {file}:{line}: {cause}.")
    rows = os.fsdecode(blamed.stdout).split("\n")
    commit, then, *_ = rows[0].split(" ")
    if not commit.strip("0"):
        return Origin(asked, path, line, None)
    name = next(row[9:] for row in rows if row.startswith("filename "))
    [record] = records_of(workspace, [commit])
    origin = Origin(asked, path if name.startswith('"') else name, int(then), record)
    _explain(origin, record)
    return origin


def _explain(origin: Origin, record: Record) -> None:
    edit = origin.edit = _writer(origin, record)
    if edit is None:
        return
    roots = {session.id: session.parent or session.id for session in record.sessions}
    root = roots.get(edit.session)
    for prompt in record.requests():
        if prompt.session == root and prompt.time <= edit.time:
            origin.prompt = prompt

    for step in record.steps:
        if roots.get(step.session) == root and step.time < edit.time:
            _add_if_it_led_there(origin, step)
    origin.symbols = _symbols_concerned(origin, record.symbols.found)


def _add_if_it_led_there(origin: Origin, step: Step) -> None:
    """It is from the edit's own turn, or about its file."""
    is_earlier_turn = origin.prompt and step.time < origin.prompt.time
    if is_earlier_turn and all(place.path_in_commit != origin.path for place in step.places()):
        return

    if isinstance(step, Lookup) and not step.by_client:
        origin.lookups.append(step)
    elif isinstance(step, Tool):
        if step.searches:
            origin.searches.append(step)
        if step.reads:
            origin.reads.append(step)


def _writer(origin: Origin, record: Record) -> Tool | None:
    for tool in reversed(record.of(Tool)):
        for edit in tool.edits:
            if edit.path_in_commit == origin.path and holds(edit.commit_lines, origin.line):
                return tool
    return None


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
