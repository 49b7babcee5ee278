"""Transcripts in the forms of agents' older versions, which cannot be run here.

Each does its work in a real repository, on a clock of its own.
"""

import json
import re
import time
import uuid
from datetime import UTC, datetime


class Clock:
    def __init__(self, project):
        """It starts a day ago, and dates the project's first commit then."""
        self.now = int(time.time()) - 86400
        self.commit(project, "Open the shop", "--amend", "--reset-author")

    def stamp(self):
        self.now += 5
        return datetime.fromtimestamp(self.now, UTC).isoformat()

    def commit(self, project, message, *options):
        date = self.stamp()
        project.git("add", "-A")
        dates = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
        project.git("commit", "-qm", message, *options, env=dates)
        return project.head()


class Transcript:
    def __init__(self, project, clock, path):
        self.project, self.clock, self.path = project, clock, path
        path.parent.mkdir(parents=True, exist_ok=True)

    def add(self, **row):
        with self.path.open("a") as file:
            print(json.dumps({"timestamp": self.clock.stamp(), **row}), file=file)


class OldClaude(Transcript):
    """Claude Code 2.0: no `stop_reason`, and a subagent's rows within its parent's."""

    def __init__(self, project, clock, prompt=None):
        self.id = str(uuid.uuid4())
        folder = project.world.home / ".claude/projects" / re.sub(r"\W|_", "-", str(project.root))
        super().__init__(project, clock, folder / f"{self.id}.jsonl")
        self.child = None
        self.model = "old-model"
        if prompt:
            self.row("user", prompt)

    def row(self, kind, content, **more):
        name = uuid.uuid4().hex
        message = {"id": f"msg_{name}", "content": content}
        if kind == "assistant":
            message |= {"model": self.model, "usage": {"input_tokens": 10, "output_tokens": 1}}
        row = {"type": kind, "uuid": name, "message": message}
        if self.child:
            inner = {**row, "timestamp": self.clock.stamp()}
            data = {"type": "agent_progress", "agentId": self.child, "message": inner}
            row, more = {"type": "progress", "data": data}, {}
        self.add(**row, **more, cwd=str(self.project.root))

    def say(self, text):
        self.row("assistant", [{"type": "text", "text": text}])

    def call(self, tool, arguments, text="", result=None, during=None):
        name = uuid.uuid4().hex
        self.row("assistant", [{"type": "tool_use", "id": name, "name": tool, "input": arguments}])
        if during:
            during()
        answer = {"type": "tool_result", "tool_use_id": name, "content": text}
        self.row("user", [answer], toolUseResult=result)

    def read(self, path):
        lines = self.project.read(path).splitlines()
        text = "".join(f"{number:6}→{line}\n" for number, line in enumerate(lines, 1))
        file = {"content": "\n".join(lines), "startLine": 1, "numLines": len(lines)}
        self.call("Read", {"file_path": str(self.project.root / path)}, text, {"file": file})

    def edit(self, path, old, new):
        before = self.project.read(path)
        self.project.write(path, before.replace(old, new, 1))
        arguments = {"file_path": str(self.project.root / path), "old_string": old}
        self.call("Edit", arguments | {"new_string": new}, result={"originalFile": before})

    def bash(self, command):
        output = self.project.sh(command).stdout
        self.call("Bash", {"command": command}, output, {"stdout": output})

    def choose(self, question, labels, answer):
        asked = {
            "questions": [{"question": question, "options": [{"label": each} for each in labels]}]
        }
        self.call("AskUserQuestion", asked, result=asked | {"answers": {question: answer}})

    def commit(self, message):
        def make():
            self.clock.commit(self.project, message)

        self.call("Bash", {"command": f"git commit -am {message}"}, result={}, during=make)
        return self.project.head()


class OldCodex(Transcript):
    """Codex 0.14x."""

    def __init__(self, project, clock, prompt, **meta):
        self.id = str(uuid.uuid4())
        path = project.world.home / f".codex/sessions/2026/07/01/rollout-{self.id}.jsonl"
        super().__init__(project, clock, path)
        self.add(type="session_meta", payload={"id": self.id, "cwd": str(project.root), **meta})
        self.event("user_message", message=prompt)

    def event(self, kind, **fields):
        self.add(type="event_msg", payload={"type": kind, **fields})

    def item(self, kind, **fields):
        self.add(type="response_item", payload={"type": kind, **fields})

    def function(self, name, arguments, output):
        call = uuid.uuid4().hex
        self.item("function_call", name=name, arguments=json.dumps(arguments), call_id=call)
        self.item("function_call_output", call_id=call, output=output)


def work(project, clock, name):
    """A past session with one prompt, one edit and one commit."""
    agent = OldClaude(project, clock, f"Ask-{name}")
    agent.edit("shop/cart.py", "def checkout", f"{name} = 1\ndef checkout")
    agent.commit(name)
    return agent
