"""Does real work in a repository and reports it through the installed hook, as Claude Code does.

Scenarios about git use this where hundreds of runs of the real agent would add nothing. The tests
in tests/agents hold the real agent to the same payloads.
"""

import json
import os
import uuid
from contextlib import contextmanager


class Player:
    def __init__(
        self, project, prompt="Do the work", session=None, env=None, cwd=None, launcher=None
    ):
        self.project = project
        self.id = session or str(uuid.uuid4())
        self.cwd = cwd or project
        self.child = {}
        self.env = {
            "CLAUDE_CODE_SESSION_ID": self.id,
            "CLAUDE_PID": str(os.getpid()),
            **(env or {}),
        }
        self.times = 1  # how often each event comes
        self.launcher = launcher
        if launcher is None:
            common = project.git("rev-parse", "--path-format=absolute", "--git-common-dir")
            self.launcher = f"{common}/lsp-recorder/launcher"
        if prompt:
            self.prompt(prompt)

    def hook(self, event, **fields):
        payload = {"session_id": self.id, "cwd": str(self.cwd.root), "hook_event_name": event}
        payload = json.dumps({**payload, **self.child, **fields})
        for _ in range(self.times):
            done = self.cwd.run(self.launcher, "hook", "claude-code", stdin=payload, env=self.env)
            assert not done.stderr
        return done.stdout

    def prompt(self, text):
        return self.hook("UserPromptSubmit", prompt=text)

    def stop(self, words="Done."):
        return self.hook("Stop", last_assistant_message=words)

    @contextmanager
    def call(self, tool, **arguments):
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": uuid.uuid4().hex}
        result = {"tool_response": {}}
        self.hook("PreToolUse", **call)
        yield result
        self.hook("PostToolUseFailure" if "error" in result else "PostToolUse", **call, **result)

    def bash(self, command):
        with self.call("Bash", command=command) as result:
            done = self.cwd.sh(f"{{ {command}\n}} 2>&1", status=None, env=self.env)
            if done.returncode:
                result["error"] = f"Exit code {done.returncode}\n{done.stdout}"
            else:
                result["tool_response"] = {"stdout": done.stdout.strip()}
        return done

    def ran(self, command, output="", status=0):
        """Report a command that is not run, with what it is to have printed."""
        with self.call("Bash", command=command) as result:
            if status:
                result["error"] = f"Exit code {status}\n{output}"
            else:
                result["tool_response"] = {"stdout": output}

    def read(self, path, first=1, count=None):
        with self.call("Read", file_path=str(self.cwd.root / path)) as result:
            count = count or self.cwd.read(path).count("\n") + 2 - first
            result["tool_response"] = {"file": {"startLine": first, "numLines": count}}

    def grep(self, pattern):
        self.bash(f"git grep -nE '{pattern}'")

    def write(self, path, text):
        with self.call("Write", file_path=str(self.cwd.root / path)):
            self.cwd.write(path, text)

    def edit(self, path, old, new):
        assert old in self.cwd.read(path)
        with self.call("Edit", file_path=str(self.cwd.root / path)):
            self.cwd.write(path, self.cwd.read(path).replace(old, new, 1))

    def commit(self, message="Work", paths="-A"):
        done = self.bash(f"git add {paths} && git commit -qm '{message}'")
        assert done.returncode == 0, done.stdout
        return self.cwd.head()
