"""An agent's hook: keep the event, with the state of the files that it is about."""

import os

from lsp_recorder.capture import agent_habits as habits
from lsp_recorder.capture import everywhere, inbox, layout, locking
from lsp_recorder.capture.follow_up import follow_up
from lsp_recorder.capture.hook import Hook
from lsp_recorder.capture.named_paths import paths_of
from lsp_recorder.capture.repeats import is_repeat
from lsp_recorder.capture.spelling import real_path
from lsp_recorder.capture.watch import Watch

_GLANCE_SECONDS = 0.1

View = dict[str, object]


def on_agent_hook(agent: str, data: bytes, home: str | None, event: str = "") -> None:
    if habits.is_borrowed_hook(agent):
        return
    hook = Hook(agent, data, home, event)
    marker = _mark_running(hook.home, hook.session) if hook.home else None
    command = str(hook.arguments.get("command") or "")
    files = [file for key in habits.FILE_KEYS if isinstance(file := hook.arguments.get(key), str)]
    paths = paths_of(files, command, hook.cwd)
    worktrees = _by_worktree(paths, hook)
    touched = {worktree.store for worktree, _ in worktrees}
    stores, joined = _stores_of(hook, touched)

    for store in stores:
        if not is_repeat(store, hook):
            views = [_look(hook, command, *each) for each in worktrees if each[0].store == store]
            is_elsewhere = bool(touched - {store}) or _is_elsewhere(hook, paths, store)
            _post(hook, store, views, is_elsewhere, joins=store in joined and len(stores) > 1)
    if marker:
        os.unlink(marker[0])
        os.close(marker[1])
    follow_up(hook, set(stores))


def _look(hook: Hook, command: str, worktree: layout.Worktree, named: list[str]) -> View:
    """The files that the event is about. After a prompt or a command, that is all."""
    tool = str(hook.payload.get("tool_name"))
    runs_code = bool(command) or tool.startswith(habits.TOOLS_THAT_RUN_CODE)
    with Watch(worktree, hook.session) as watch:
        hook.file_time = watch.file_time
        if hook.event == habits.PROMPT or (runs_code and hook.event in habits.AFTER_CALL):
            watch.scan(after_command=hook.is_call)
        for path in named:
            watch.look(path)
    return watch.findings()


def _is_elsewhere(hook: Hook, paths: list[str], store: str) -> bool:
    """With the global set-up, a repository that is left out counts as another too."""
    if hook.user_folder is None or not hook.is_call:
        return False
    # Each agent has its own key for the output, so every text of the event is taken.
    output = "" if hook.here else hook.text.replace("\\n", "\n").replace('"', "\n")
    return everywhere.reaches_beyond(paths, hook.cwd, store, output)


def _post(hook: Hook, store: str, views: list[View], is_elsewhere: bool, joins: bool) -> None:
    entry = {
        "agent": hook.agent,
        "session": hook.session,
        "time": hook.time,
        "file_time": hook.file_time,
        "payload": hook.data,
        "cwd": hook.cwd,
        "secrets": [value for value in inbox.secret_values() if _may_be_in(hook.text, value)],
        "views": views,
        "elsewhere": hook.is_call and is_elsewhere,
        "joins": hook.is_call and joins,
    }
    inbox.post(f"{store}/inbox", entry)
    # After /clear, a session's end can come after the next session's start.
    if hook.event != habits.SESSION_END:
        _claim_client(store, hook)


def _may_be_in(payload: str, value: str) -> bool:
    """JSON can escape any character but a plain letter or digit, and more than once."""
    plain = "".join(c if c.isascii() and c.isalnum() else " " for c in value)
    return all(piece in payload for piece in plain.split())


def _mark_running(store: str, session: str) -> tuple[str, int]:
    """A marker that outlives its lock tells the worker that an event was lost."""
    path = f"{store}/sessions/{layout.file_name(session)}/running.{os.getpid()}"
    descriptor = layout.open_private(path, os.O_WRONLY)
    locking.wait_for_lock(descriptor, _GLANCE_SECONDS)  # the worker may be testing an old one
    os.ftruncate(descriptor, 1)  # it needs no room on a full disk
    return path, descriptor


def _by_worktree(paths: list[str], hook: Hook) -> list[tuple[layout.Worktree, list[str]]]:
    """The recorded worktrees that hold these paths, each with its files among them."""
    groups: dict[str, tuple[layout.Worktree, list[str]]] = {}
    for path in paths:
        if worktree := layout.find_worktree(path):
            named = groups.setdefault(worktree.root, (worktree, []))[1]
            if not os.path.isdir(path):
                named.append(worktree.relative(real_path(path)))
    return [group for group in groups.values() if hook.records(group[0])]


def _stores_of(hook: Hook, touched: set[str]) -> tuple[list[str], list[str]]:
    """Every store that the session has worked in, as each needs its prompts; and the new ones.

    The first is where its proxies spool, so the others must look there for their traffic.
    """
    register = f"{layout.user_state()}/visits/{layout.file_name(hook.session)}"
    visited = [
        each for each in layout.read_text(register).split("\0")[:-1] if layout.is_recorded(each)
    ]
    home = [hook.home] if hook.home else []
    known = visited if hook.is_global else [*home, *visited]  # a global hook has no fixed home
    stores = list(dict.fromkeys([*known, *home, *sorted(touched)]))

    new = [store for store in stores if store not in known]
    for store in new:
        layout.append(register, os.fsencode(f"{store}\0"))
        if store != stores[0]:
            layout.append(f"{store}/neighbours", os.fsencode(f"{stores[0]}\0"))
    if hook.user_folder and stores:
        everywhere.claim_proxies(hook.user_folder, habits.pid_of(hook.agent), stores[0])
    return stores, new


def _claim_client(store: str, hook: Hook) -> None:
    """Say which session the agent's process is in, for the proxies that it started."""
    pid = habits.pid_of(hook.agent)
    path, name = f"{store}/clients/{layout.file_name(pid)}", layout.file_name(hook.session)
    if hook.event == habits.SESSION_START or not layout.read_text(path).endswith(f" {name}\n"):
        layout.append(path, f"{hook.time} {name}\n".encode())
