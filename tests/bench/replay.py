"""Plays a saved session through the installed hook. It applies the edits, and runs no command."""

import json
from collections import deque
from pathlib import Path

from lsp_recorder.agents.file_writes import writes_of
from lsp_recorder.agents.registry import ADAPTERS


class Replay:
    def __init__(self, project, session):
        self._project = project
        self._session = session
        self._adapter = ADAPTERS[session.agent]
        self._events = deque(session.events(project.root))
        self._begun = None

    def until(self, time, plant=None):
        """Play up to a commit. `plant` may change the payloads first, and what it says is given."""
        payloads = []
        while self._events and self._events[0][0] <= time:
            payloads.append(self._events.popleft()[1])
        committing = self._call_in_progress(time)
        planted = plant(payloads, committing, self._writes) if plant else None

        for payload in payloads:
            self._play(payload)
        self._begun = committing
        return planted

    def begin_commit(self):
        if self._begun:
            self._begin(self._begun)

    def _call_in_progress(self, time):
        """A transcript has a call when it ends, which for `git commit` is after the commit."""
        for ended, payload in list(self._events)[:1]:
            if "git commit" in str(payload.get("tool_input")):
                return payload if ended - payload.get("duration_ms", 0) / 1000 <= time else None
        return None

    def finish_turn(self):
        """What follows a commit, up to the next prompt or edit."""
        while self._events:
            payload = self._events[0][1]
            if payload["hook_event_name"] == "UserPromptSubmit" or self._writes(payload):
                break
            self._play(self._events.popleft()[1])

    def _play(self, payload):
        if "tool_name" not in payload:
            self._hook(payload)
            return

        writes = self._writes(payload)
        for write in writes:
            if write.before is not None:  # commands that we do not run have changed the file
                self._put(write.path, write.before)
        if payload is not self._begun:
            self._begin(payload)
        for write in writes:
            self._apply(write)
        self._hook(payload)

    def _begin(self, payload):
        asked = {key: payload[key] for key in payload.keys() - {"tool_response", "error"}}
        self._hook(asked | {"hook_event_name": "PreToolUse"})

    def _writes(self, payload):
        if payload["hook_event_name"] != "PostToolUse":
            return []
        call = self._adapter.call(self._session.id, payload)
        writes = writes_of(call, payload) if call.action == "edit" else []
        return [write for write in writes if self._may_write(write.moved_to or write.path)]

    def _may_write(self, path):
        return Path(path).is_relative_to(self._project.root) and ".git" not in Path(path).parts

    def _apply(self, write):
        path = Path(write.path)
        text = write.applied_to(path.read_text(errors="replace") if path.is_file() else "")
        if (write.deletes or write.moved_to) and self._may_write(path):
            path.unlink(missing_ok=True)
        if text is not None:
            self._put(write.moved_to or path, text)

    def _put(self, path, text):
        if self._may_write(path) and not Path(path).is_dir():
            self._project.write(path, text.encode(errors="replace"))

    def _hook(self, payload):
        cwd = payload.get("cwd") or str(self._project.root)
        whole = json.dumps({**payload, "session_id": self._session.id, "cwd": cwd})
        launcher = self._project.store / "launcher"
        self._project.run(launcher, "hook", self._adapter.name, stdin=whole)
