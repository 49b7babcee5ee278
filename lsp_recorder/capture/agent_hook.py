"""An agent's hook: keep the event, with the state of the files that it is about.

This reads only the few keys that agents' payloads have in common. What an event means is decided
later, by the agent's adapter.
"""

import _json
import fcntl
import os
import time

from lsp_recorder.capture import inbox, layout
from lsp_recorder.capture.watch import Watch, file_clock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_EVENT_BYTES = 64 << 20
MAX_NAMED_PATHS = 40
_EVENTS_AT_ONCE = 100  # a long turn is digested as it goes, so that its commit need not wait
_FILE_KEYS = ("file_path", "filePath", "notebook_path", "path", "file")
_WRITING_KEYS = {
    "content",
    "new_string",
    "new_str",
    "newString",
    "new_source",
    "file_text",
    "edits",
}
_WRITING_SIGNS = (">", " -i", "*** ", "rm ", "mv ", "cp ", "tee ", "touch ")
_WORD_BREAKS = str.maketrans(dict.fromkeys("'\"<>|&;()=", " "))


class _Json:
    """What the C scanner behind `json.loads` needs; importing `json` would double our cost."""

    strict = False
    object_hook = object_pairs_hook = None
    parse_int = int
    parse_float = parse_constant = float


def on_agent_hook(agent: str, data: bytes, home: str | None) -> None:
    is_borrowed = "COPILOT_CLI" in os.environ and os.environ.get("CLAUDE_PID") != str(os.getppid())
    if agent == "claude-code" and is_borrowed:
        return  # Copilot also runs Claude Code's hooks and plugins, and has hooks of its own
    if len(data) > MAX_EVENT_BYTES:
        raise ValueError(f"an event over the limit of {MAX_EVENT_BYTES >> 20} MB")
    now, file_now = time.time(), file_clock()
    text = data.decode(errors="replace").strip()
    payload: Any = _json.make_scanner(_Json)(text, 0)[0]  # type: ignore[arg-type]
    session = payload.get("parent_agent_id") or payload["session_id"]
    event = payload["hook_event_name"]
    cwd = payload.get("cwd") or os.getcwd()
    here = layout.find_worktree(cwd)
    home = home or (here.store if here else None)

    marker = _mark_running(home, session) if home else None

    arguments = payload.get("tool_input")
    arguments = arguments if isinstance(arguments, dict) else {}
    command = str(arguments.get("command") or "")
    runs_code = bool(command) or str(payload.get("tool_name")).startswith(("mcp__", "apply_patch"))
    files = [arguments[key] for key in _FILE_KEYS if isinstance(arguments.get(key), str)]
    paths = [os.path.join(cwd, file) for file in files] or [cwd, *_paths_in(command, cwd)]
    touched = _by_worktree(paths, home)
    is_call = "tool_name" in payload
    scans = event == "UserPromptSubmit" or (runs_code and event.startswith("PostToolUse"))

    views: dict[str, list[dict[str, object]]] = {}
    for worktree, named in touched:
        with Watch(worktree, session) as watch:
            if scans:
                watch.scan(after_command=is_call)
            for path in named:
                watch.look(path)
        views.setdefault(worktree.store, []).append(watch.findings())

    stores, joined = _stores_of(session, set(views), home)
    for store in stores:
        entry = {
            "agent": agent,
            "session": session,
            "time": now,
            "file_time": file_now,
            "payload": data,
            "secrets": [value for value in inbox.secret_values() if value in text],
            "views": views.get(store, []),
            "elsewhere": is_call
            and bool(views.keys() - {store} or (store in joined and stores - {store})),
        }
        inbox.post(f"{store}/inbox", entry)
        if len(os.listdir(f"{store}/inbox")) % _EVENTS_AT_ONCE == 0:
            from lsp_recorder.capture.programs import start_work

            start_work("settle", store)
        if event != "SessionEnd":  # after /clear it can come later than the next session's start
            _claim_client(store, agent, session, now, anew=event == "SessionStart")
    if marker:
        os.unlink(marker[0])
        os.close(marker[1])

    if here and os.path.exists(f"{here.git_dir}/{layout.TASK_FILE}"):
        _in_task(here, agent, event, arguments, text)
    if event == "UserPromptSubmit" and payload.get("prompt") and home and _is_on(home, "recall"):
        from lsp_recorder.capture.programs import work

        os.write(1, work("before-prompt", home, agent, session, stdin=text.encode())[1])
    if event in ("Stop", "SessionEnd") and not payload.get("agent_id"):
        may_speak = event == "Stop" and not payload.get("stop_hook_active")
        speaker = (
            home if may_speak and home and _is_on(home, "tell_agent", "evidence_gate") else None
        )
        _end_turn(stores - {speaker}, session, may_wait=event == "Stop")
        if speaker:
            from lsp_recorder.capture.programs import work

            os.write(1, work("before-stop", speaker, agent, session)[1])


def _mark_running(store: str, session: str) -> tuple[str, int]:
    """A marker that outlives its lock tells the worker that an event was lost."""
    path = f"{store}/sessions/{layout.file_name(session)}/running.{os.getpid()}"
    descriptor = layout.open_private(path, os.O_WRONLY)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    os.ftruncate(descriptor, 1)  # it needs no room on a full disk
    return path, descriptor


def _in_task(
    worktree: layout.Worktree, agent: str, event: str, arguments: "dict[str, Any]", payload: str
) -> None:
    """A new session gets the contract, and a call that may write is held against its scope."""
    from lsp_recorder.capture.programs import work

    command = str(arguments.get("command"))
    writes = not _WRITING_KEYS.isdisjoint(arguments) or any(
        sign in command for sign in _WRITING_SIGNS
    )
    if event == "SessionStart":
        os.write(1, work("before-session", worktree.store, agent, worktree.git_dir)[1])
    elif event == "PreToolUse" and writes:
        os.write(1, work("before-edit", worktree.store, agent, stdin=payload.encode())[1])


def _is_on(store: str, *keys: str) -> bool:
    """A rough look, to spare everyone else the worker. Only the user's own file can opt in."""
    rows = (row.partition("#")[0] for row in layout.read_text(f"{store}/settings.toml").split("\n"))
    return any(key in row and ("true" in row or "remind" in row) for row in rows for key in keys)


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
                named.append(worktree.relative(os.path.realpath(path)))
    return list(groups.values())


def _stores_of(session: str, touched: set[str], home: str | None) -> tuple[set[str], set[str]]:
    """Every store that the session has worked in, as each needs its prompts; and the new ones."""
    register = f"{layout.user_state()}/visits/{layout.file_name(session)}"
    visited = {store for store in layout.read_text(register).split("\0") if os.path.isdir(store)}
    if new := touched - visited - {home}:
        layout.append(register, os.fsencode("\0".join([*new, ""])))
    return touched | visited | ({home} if home else set()), new


def _claim_client(store: str, agent: str, session: str, now: float, anew: bool) -> None:
    """Say which session the agent's process is in, for the proxies that it started."""
    # The launcher is sourced by the agent's own shell, so our parent is the agent.
    pid = os.environ.get(f"{agent.partition('-')[0].upper()}_PID") or str(os.getppid())
    path = f"{store}/clients/{layout.file_name(pid)}"
    name = layout.file_name(session)
    if anew or not layout.read_text(path).endswith(f" {name}\n"):
        layout.append(path, f"{now} {name}\n".encode())


def _end_turn(stores: set[str], session: str, may_wait: bool) -> None:
    """Only a turn whose note must be completed is waited for."""
    from lsp_recorder.capture import programs

    for store in stores:
        committed = os.path.exists(f"{store}/sessions/{layout.file_name(session)}/committed")
        if committed and may_wait:
            programs.work("settle", store)
        else:
            programs.start_work("rest", store)
