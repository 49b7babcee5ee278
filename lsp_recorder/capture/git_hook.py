"""A git hook: queue what happened, and start the worker if it can concern a record."""

import os
import time

from lsp_recorder.capture import inbox, layout, programs
from lsp_recorder.capture.watch import Watch, file_clock


def on_git_hook(name: str, arguments: list[str]) -> int:
    worktree = layout.find_worktree(".")
    if worktree is None or name != "post-commit":
        return 0
    now = time.time()
    diff = programs.git(worktree.root, "diff-tree", "-r", "-z", "-m", "--root", "--always", "HEAD")
    commit, *fields = diff.split("\0")
    paths = [
        field.split(" ")[3] if field[:1] == ":" and " " in field else field for field in fields
    ]
    for session in calling_sessions(worktree.store):
        _report_commit(worktree, session, now)
    if _may_be_waited_for(worktree.store, paths):
        event = {"hook": name, "time": now, "commit": commit.strip(), "worktree": worktree.name}
        inbox.post(f"{worktree.store}/queue", dict(event))
        programs.work("settle", worktree.store)
    return 0


def calling_sessions(store: str) -> list[str]:
    """The sessions that this process runs under. Agents export their id as `…_SESSION_ID`."""
    return [
        value
        for name, value in os.environ.items()
        if name.endswith("_SESSION_ID")
        and value
        and os.path.isdir(f"{store}/sessions/{layout.file_name(value)}")
    ]


def _report_commit(worktree: layout.Worktree, session: str, now: float) -> None:
    """The call that is committing has not ended, so its edits have not been looked for yet."""
    with Watch(worktree, session) as watch:
        watch.scan(after_command=True)
    event = {"session": session, "time": now, "file_time": file_clock()}
    inbox.post(f"{worktree.store}/inbox", {**event, "views": [watch.findings()]})


def _may_be_waited_for(store: str, paths: list[str]) -> bool:
    spools = (f"{store}/spool/{name}" for name in layout.names_in(f"{store}/spool"))
    if layout.names_in(f"{store}/inbox") or any(
        name.endswith(".raw") for spool in spools for name in layout.names_in(spool)
    ):
        return True
    return bool(sessions_waiting_for(store, paths))


def sessions_waiting_for(store: str, paths: list[str]) -> list[str]:
    """The sessions with uncommitted edits to any of these paths, or that wrote these blobs."""
    wanted = set(paths) - {""}
    return [
        name
        for name in layout.names_in(f"{store}/waiting")
        if not wanted.isdisjoint(layout.read_text(f"{store}/waiting/{name}").split("\0"))
    ]
