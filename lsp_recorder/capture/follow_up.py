"""Which of the worker's jobs a hook starts, once its event is kept. Most start none."""

import os

from lsp_recorder.capture import agent_habits as habits
from lsp_recorder.capture import layout, programs
from lsp_recorder.capture.hook import Hook

_EVENTS_AT_ONCE = 100  # a long turn is digested as it goes, so that its commit need not wait
_WRITING_KEYS = {
    "content",
    "new_string",
    "new_str",
    "newString",
    "new_source",
    "file_text",
    "edits",
}
_WRITING_SIGNS = (
    *(">", " -i", "*** ", "rm ", "mv ", "cp ", "tee ", "touch ", "perl ", "truncate "),
    *("sed -Ei", "sed -ri", "--in-place", "unlink ", "ln ", "install "),
)


def follow_up(hook: Hook, stores: set[str]) -> None:
    if hook.here and hook.home and os.path.exists(f"{hook.here.git_dir}/{layout.TASK_FILE}"):
        _in_task(hook, hook.here)
    if hook.event == habits.PROMPT and hook.payload.get("prompt") and _is_on(hook, "recall"):
        _speak("before-prompt", str(hook.home), hook.agent, hook.session, stdin=hook.data)
    elif hook.event in (habits.STOP, habits.SESSION_END) and not hook.payload.get("agent_id"):
        _end_turn(hook, stores)
    else:
        for store in stores:
            if len(layout.names_in(f"{store}/inbox")) % _EVENTS_AT_ONCE == _EVENTS_AT_ONCE - 1:
                programs.start_work("settle", store)


def _in_task(hook: Hook, worktree: layout.Worktree) -> None:
    """A new session gets the contract, and a call that may write is held against its scope."""
    command = str(hook.arguments.get("command"))
    writes = _WRITING_KEYS & hook.arguments.keys() or any(s in command for s in _WRITING_SIGNS)
    if hook.event == habits.SESSION_START:
        _speak("before-session", worktree.store, hook.agent, worktree.git_dir)
    elif hook.event == habits.BEFORE_CALL and writes:
        _speak("before-edit", worktree.store, hook.agent, stdin=hook.data)


def _end_turn(hook: Hook, stores: set[str]) -> None:
    """Only a turn whose note must be completed is waited for."""
    has_spoken = hook.payload.get("stop_hook_active") or hook.payload.get("loop_count")
    was_stopped = hook.payload.get("status") in ("aborted", "error")  # as Cursor tells it
    may_speak = hook.event == habits.STOP and not has_spoken and not was_stopped
    speaker = hook.home if may_speak and _is_on(hook, "tell_agent", "evidence_gate") else None
    for store in stores - {speaker}:
        committed = f"{store}/sessions/{layout.file_name(hook.session)}/committed"
        if hook.event == habits.STOP and os.path.exists(committed):
            programs.work("settle", store)
        else:
            programs.start_work("rest", store)
    if speaker:
        _speak("before-stop", speaker, hook.agent, hook.session)
        programs.start_work("rest", speaker)


def _is_on(hook: Hook, *keys: str) -> bool:
    return hook.home is not None and layout.may_be_on(hook.home, *keys)


def _speak(job: str, *arguments: str, stdin: bytes = b"") -> None:
    os.write(1, programs.work(job, *arguments, stdin=stdin))
