"""A git hook: queue what happened, and start the worker if it can concern a record."""

import os
import sys
import time

from lsp_recorder.capture import inbox, layout, programs
from lsp_recorder.capture.agent_habits import calling_sessions
from lsp_recorder.capture.watch import Watch

SOURCE_FILE = "lsp-recorder-source"  # in the git dir; prepare-commit-msg leaves it for us
HOLD = 77  # the one exit status that a hook passes on to git
_WAITED_FOR = 8  # rewritten commits; the notes of a longer rebase follow in the background


def on_git_hook(name: str, arguments: list[str]) -> int:
    worktree = layout.find_worktree(".")
    if worktree is None:
        return 0
    if name == "post-commit":
        _after_commit(worktree)
        if os.path.exists(f"{worktree.git_dir}/{layout.TASK_FILE}"):
            programs.work("task-commit", worktree.store)
    elif name == "post-rewrite":
        _after_rewrite(worktree, arguments[0])
    elif name.endswith("commit-msg"):
        return _before_commit(worktree, name, arguments)
    elif name == "pre-push" and (updates := sys.stdin.read().strip()):
        _before_push(worktree, arguments[0], updates[:50_000])
    return 0


def _before_push(worktree: layout.Worktree, remote: str, updates: str) -> None:
    store = worktree.store
    if layout.may_be_on(store, "sync_on_push"):
        programs.work("sync", store, remote, updates)
    if not os.path.exists(f"{store}/{layout.SHARED}"):
        return

    tips = [row.split(" ")[1] for row in updates.split("\n") if row.count(" ") == 3]
    options = ("--ignore-missing", "--max-count=1000", *tips, "--not", "--remotes")
    commits = programs.git(worktree.root, "rev-list", *options).split()
    may_come_late = layout.names_in(f"{store}/waiting") or not os.path.exists(f"{store}/launcher")
    if commits and (may_come_late or _any_noted(worktree, commits)):
        os.write(2, programs.work("unsent", store, remote, *commits))


def _before_commit(worktree: layout.Worktree, hook: str, arguments: list[str]) -> int:
    _tell_sessions(worktree, time.time())
    if not _has_new_input(worktree.store) and not layout.names_in(f"{worktree.store}/waiting"):
        return 0
    index = os.path.abspath(os.environ.get("GIT_INDEX_FILE") or f"{worktree.git_dir}/index")
    message = os.path.abspath(arguments[0])
    said = programs.work("before-commit", worktree.store, hook, index, message, *arguments[1:])
    os.write(2, said)
    return HOLD if said else 0


def _after_commit(worktree: layout.Worktree) -> None:
    now = time.time()
    diff = programs.git(worktree.root, "diff-tree", "-r", "-z", "-m", "--root", "--always", "HEAD")
    commit, *fields = diff.split("\0")
    words = [
        field.split(" ")[3] if field[:1] == ":" and " " in field else field for field in fields
    ]
    sessions = _tell_sessions(worktree, now)
    reflog = programs.git(worktree.root, "log", "-g", "-20", "--format=%H %gs", "HEAD").split("\n")
    if reflog[0].partition(" ")[2].startswith("revert"):
        return
    sources, undone = _sources(worktree), _undone_by_reset(worktree, reflog)
    if (
        _has_new_input(worktree.store)
        or sessions_waiting_for(worktree.store, words)
        or _any_noted(worktree, sources + undone)
    ):
        event: dict[str, object] = {"commit": commit.strip(), "sources": sources, "undone": undone}
        _queue(worktree, "post-commit", now, {**event, "by": sessions})
        programs.work("settle", worktree.store)


def _after_rewrite(worktree: layout.Worktree, command: str) -> None:
    """Git's files about a rebase are gone when this hook ends, so they are read now."""
    now = time.time()
    pairs = _rewritten_pairs(worktree, command)
    event: dict[str, object] = {"pairs": pairs, "command": command}
    if command == "rebase":
        _tell_sessions(worktree, now)
        event["head"] = programs.git(worktree.root, "rev-parse", "HEAD").strip()
        event["bases"] = [_rebase_file(worktree, "onto"), _rebase_file(worktree, "orig-head")]
        event["done"] = _rebase_file(worktree, "done")

    pending = _has_new_input(worktree.store) or layout.names_in(f"{worktree.store}/waiting")
    if pending or _any_noted(worktree, [commit for pair in pairs for commit in pair]):
        _queue(worktree, "post-rewrite", now, event)
        run = programs.work if len(pairs) <= _WAITED_FOR else programs.start_work
        run("settle", worktree.store)


def _rewritten_pairs(worktree: layout.Worktree, command: str) -> list[list[str]]:
    """Each old commit with its new one. A hook manager may have used up our input."""
    listed = sys.stdin.read().strip()
    if not listed and command == "amend":
        listed = programs.git(worktree.root, "rev-parse", "HEAD@{1}", "HEAD").replace("\n", " ")
    elif not listed:
        listed = _rebase_file(worktree, "rewritten-list") or _rebase_file(worktree, "rewritten")
    return [row.split()[:2] for row in listed.split("\n") if len(row.split()) > 1]


def _rebase_file(worktree: layout.Worktree, name: str) -> str:
    places = (f"{worktree.git_dir}/rebase-{kind}/{name}" for kind in ("merge", "apply"))
    return "".join(map(layout.read_text, places)).strip()


def _queue(worktree: layout.Worktree, hook: str, now: float, details: "dict[str, object]") -> None:
    event = {"hook": hook, "time": now, "worktree": worktree.name, **details}
    inbox.post(f"{worktree.store}/queue", event)


def _sources(worktree: layout.Worktree) -> list[str]:
    """The commit that was picked, or those of a squash merge, the oldest first."""
    path = f"{worktree.git_dir}/{SOURCE_FILE}"
    rows = [row.removeprefix("commit ") for row in layout.read_text(path).split("\n")]
    layout.remove(path)
    return [row for row in rows if len(row) in (40, 64) and row.isalnum()][::-1]


def _undone_by_reset(worktree: layout.Worktree, reflog: list[str]) -> list[str]:
    """What resets left behind, if nothing but commits has followed them."""
    tips = []
    for entry, earlier in zip(reflog, reflog[1:], strict=False):  # noqa: RUF007
        action = entry.partition(" ")[2]
        if action.startswith("reset:"):
            tips += earlier.split(" ")[:1] if earlier else []
        elif not action.startswith("commit") and entry[:40] != earlier[:40]:  # HEAD went elsewhere
            break
    if not tips:
        return []
    options = ("--reverse", "--topo-order", "--max-count=500")
    return programs.git(worktree.root, "rev-list", *options, *tips, "^HEAD").split()


def _any_noted(worktree: layout.Worktree, commits: list[str]) -> bool:
    if not commits or len(commits) > 1000 or layout.names_in(f"{worktree.store}/queue"):
        return bool(commits)
    local = f"{worktree.store}/{layout.LOCAL_NOTES}/lsp-recorder-process"
    if any(os.path.exists(f"{local}/{commit}") for commit in commits):
        return True
    options = ("--no-walk", "--ignore-missing", "--no-notes", "--notes=lsp-recorder", "--format=%N")
    return bool(programs.git(worktree.root, "log", *options, *commits).strip())


def _tell_sessions(worktree: layout.Worktree, now: float) -> list[str]:
    """Look for the edits of the committing call, which has not ended. Gives its sessions."""
    sessions = calling_sessions(worktree.store)
    for session in sessions:
        with Watch(worktree, session) as watch:
            watch.scan(after_command=True)
        event = {"session": session, "time": now, "file_time": watch.file_time}
        inbox.post(f"{worktree.store}/inbox", {**event, "views": [watch.findings()]})
    return sessions


def _has_new_input(store: str) -> bool:
    spools = (f"{store}/spool/{name}" for name in layout.names_in(f"{store}/spool"))
    return bool(layout.names_in(f"{store}/inbox")) or any(
        name.endswith(".raw") for spool in spools for name in layout.names_in(spool)
    )


def sessions_waiting_for(store: str, paths: list[str]) -> list[str]:
    """The sessions with uncommitted edits to any of these paths, or that wrote these blobs."""
    wanted = set(paths) - {""}
    return [
        name
        for name in layout.names_in(f"{store}/waiting")
        if not wanted.isdisjoint(layout.read_text(f"{store}/waiting/{name}").split("\0"))
    ]
