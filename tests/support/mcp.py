"""A plain MCP client, which starts the real server and can have several calls on their way."""

import json
import subprocess
from itertools import count

import psutil


class McpClient:
    def __init__(self, project, *command, cwd=None):
        self._numbers, self._answers = count(1), {}
        self.process = subprocess.Popen(
            command or ["lsp-recorder", "mcp"],
            cwd=cwd or project.root,
            env=project.world.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
        self.result(self.send("initialize", **hello, clientInfo={"name": "test", "version": "1"}))
        self.tell("notifications/initialized")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self.process.communicate(timeout=30)
        finally:
            self.process.kill()

    def tell(self, method, id=None, **params):
        message = {"jsonrpc": "2.0", "method": method, "params": params}
        print(json.dumps(message | ({"id": id} if id else {})), file=self.process.stdin, flush=True)

    def send(self, method, **params):
        self.tell(method, number := next(self._numbers), **params)
        return number

    def result(self, number):
        while number not in self._answers:
            message = json.loads(self.process.stdout.readline())
            self._answers[message.get("id")] = message
        return self._answers[number]["result"]

    def tools(self):
        return self.result(self.send("tools/list"))["tools"]

    def begin(self, tool, /, **arguments):
        return self.send("tools/call", name=tool, arguments=arguments)

    def text(self, number, is_error=False):
        result = self.result(number)
        assert result.get("isError", False) == is_error, result
        return result["content"][0]["text"]

    def ask(self, tool, /, **arguments):
        return self.text(self.begin(tool, **arguments))

    def refused(self, tool, /, **arguments):
        return self.text(self.begin(tool, **arguments), is_error=True)

    def ask_as(self, agent, tool, /, **arguments):
        """With the hook events that a real agent sends around the call."""
        with agent.call(f"mcp__lsp-recorder__{tool}", **arguments) as result:
            text = self.ask(tool, **arguments)
            result["tool_response"] = [{"type": "text", "text": text}]
        return text

    def servers(self):
        return psutil.Process(self.process.pid).children()


def places_in(text):
    """`path:line` of each row that has one."""
    firsts = [row.partition("  ")[0] for row in text.split("\n")]
    return [each for each in firsts if " " not in each and each.rpartition(":")[2].isdecimal()]
