"""An agent's hook: keep the event, with the state of the files that it is about."""

import os

from lsp_recorder.capture import agent_habits as habits
from lsp_recorder.capture import inbox, layout, locking
from lsp_recorder.capture.follow_up import follow_up
from lsp_recorder.capture.hook import Hook
from lsp_recorder.capture.spelling import real_path
from lsp_recorder.capture.watch import Watch

MAX_NAMED_PATHS = 40
_GLANCE_SECONDS = 0.1
_WORD_BREAKS = str.maketrans(dict.fromkeys("'\"<>|&;()=", " "))

Views = dict[str, list[dict[str, object]]]


def on_agent_hook(agent: str, data: bytes, home: str | None, event: str = "") -> None:
    if habits.is_borrowed_hook(agent):
        return
    hook = Hook(agent, data, home, event)
    marker = _mark_running(hook.home, hook.session) if hook.home else None
    stores = _keep(hook, _look(hook))
    if marker:
        os.unlink(marker[0])
        os.close(marker[1])
    follow_up(hook, stores)


def _look(hook: Hook) -> Views:
    """The files that the event is about, by store. After a prompt or a command, that is all."""
    command, tool = str(hook.arguments.get("command") or ""), str(hook.payload.get("tool_name"))
    runs_code = bool(command) or tool.startswith(habits.TOOLS_THAT_RUN_CODE)
    scans = hook.event == habits.PROMPT or (runs_code and hook.event in habits.AFTER_CALL)

    views: Views = {}
    for worktree, named in _by_worktree(_paths_of(hook, command), hook.home):
        with Watch(worktree, hook.session) as watch:
            hook.file_time = watch.file_time
            if scans:
                watch.scan(after_command=hook.is_call)
            for path in named:
                watch.look(path)
        views.setdefault(worktree.store, []).append(watch.findings())
    return views


def _paths_of(hook: Hook, command: str) -> list[str]:
    files = [file for key in habits.FILE_KEYS if isinstance(file := hook.arguments.get(key), str)]
    if files:
        return [os.path.join(hook.cwd, file) for file in files]
    return [hook.cwd, *_paths_in(command, hook.cwd)]


def _keep(hook: Hook, views: Views) -> set[str]:
    """Post the event to each store that needs it, and give those."""
    stores, joined = _stores_of(hook.session, set(views), hook.home)
    for store in stores:
        is_elsewhere = views.keys() - {store} or (store in joined and stores - {store})
        entry = {
            "agent": hook.agent,
            "session": hook.session,
            "time": hook.time,
            "file_time": hook.file_time,
            "payload": hook.data,
            "cwd": hook.cwd,
            "secrets": [value for value in inbox.secret_values() if _may_be_in(hook.text, value)],
            "views": views.get(store, []),
            "elsewhere": hook.is_call and bool(is_elsewhere),
        }
        inbox.post(f"{store}/inbox", entry)
        # After /clear, a session's end can come after the next session's start.
        if hook.event != habits.SESSION_END:
            _claim_client(store, hook)
    return stores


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


def _paths_in(command: str, cwd: str) -> list[str]:
    """The words of a command that name something on disk. No parser is cheap enough here."""
    found: list[str] = []
    folder = cwd
    previous = ""
    for word in command[:4000].translate(_WORD_BREAKS).split()[:200]:
        path = os.path.join(folder, word)
        if len(found) < MAX_NAMED_PATHS and os.path.lexists(path):
            found.append(path)
            if previous == "cd":
                folder = path
        previous = word
    return found


def _by_worktree(paths: list[str], home: str | None) -> list[tuple[layout.Worktree, list[str]]]:
    """The recorded worktrees that hold these paths, each with its files among them."""
    groups: dict[str, tuple[layout.Worktree, list[str]]] = {}
    for path in paths:
        worktree = layout.find_worktree(path)
        if worktree and (worktree.store == home or worktree.is_recorded()):
            named = groups.setdefault(worktree.root, (worktree, []))[1]
            if not os.path.isdir(path):
                named.append(worktree.relative(real_path(path)))
    return list(groups.values())


def _stores_of(session: str, touched: set[str], home: str | None) -> tuple[set[str], set[str]]:
    """Every store that the session has worked in, as each needs its prompts; and the new ones."""
    register = f"{layout.user_state()}/visits/{layout.file_name(session)}"
    visited = {store for store in layout.read_text(register).split("\0") if os.path.isdir(store)}
    new = touched - visited - {home}
    for store in new:
        layout.append(register, os.fsencode(f"{store}\0"))
        if home:  # the traffic of its proxies may be about this store's files
            layout.append(f"{store}/neighbours", os.fsencode(f"{home}\0"))
    return touched | visited | ({home} if home else set()), new


def _claim_client(store: str, hook: Hook) -> None:
    """Say which session the agent's process is in, for the proxies that it started."""
    pid = habits.pid_of(hook.agent)
    path, name = f"{store}/clients/{layout.file_name(pid)}", layout.file_name(hook.session)
    if hook.event == habits.SESSION_START or not layout.read_text(path).endswith(f" {name}\n"):
        layout.append(path, f"{hook.time} {name}\n".encode())
