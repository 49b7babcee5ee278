"""From one line to the commit, session, prompt and lookups behind it."""

import os
from dataclasses import dataclass, field

from lsp_recorder.git.history import one_commit
from lsp_recorder.model.base import RecorderError
from lsp_recorder.model.ranges import holds
from lsp_recorder.model.record import Record
from lsp_recorder.model.steps import Lookup, Prompt, Tool
from lsp_recorder.record.notes.read import records_of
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
    writers = (
        tool
        for tool in reversed(record.of(Tool))
        for edit in tool.edits
        if edit.path_in_commit == origin.path and holds(edit.commit_lines, origin.line)
    )
    if edit := next(writers, None):
        parents = {session.id: session.parent or session.id for session in record.sessions}
        root = parents.get(edit.session)
        asked = [p for p in record.requests() if p.session == root and p.time <= edit.time]
        own = [
            s
            for s in record.of(Lookup)
            if parents.get(s.session) == root and s.time < edit.time and not s.by_client
        ]
        since = asked[-1].time if asked else 0
        origin.edit, origin.prompt = edit, asked[-1] if asked else None
        origin.lookups = [
            s
            for s in own
            if s.time >= since or any(p.path_in_commit == origin.path for p in s.places())
        ]
