"""A bare LSP client that talks through the real proxy."""

import json
import os
import queue
import subprocess
import sys
import threading
from pathlib import Path

from tests.support.world import RECORDER

PUPPET = [sys.executable, str(Path(__file__).with_name("puppet.py"))]
PYRIGHT = ["pyright-langserver", "--stdio"]
TYPESCRIPT = ["typescript-language-server", "--stdio"]


def frame(message):
    body = (
        message
        if isinstance(message, bytes)
        else json.dumps({"jsonrpc": "2.0", **message}).encode()
    )
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


def span(line, character, length=1):
    return {
        "start": {"line": line, "character": character},
        "end": {"line": line, "character": character + length},
    }


def read_frame(stream):
    length = None
    while header := stream.readline():
        if header.lower().startswith(b"content-length:"):
            length = int(header.split(b":")[1])
        elif not header.strip() and length is not None:
            return stream.read(length)
    return None


class Client:
    def __init__(
        self, project, server, capabilities=None, through=(RECORDER, "proxy", "--"), **hello
    ):
        self.project = project
        self.process = subprocess.Popen(
            [*through, *server],
            cwd=project.root,
            env=project.world.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._messages = queue.Queue()
        self._writing = threading.Lock()
        self._count = 0
        self._versions = {}
        self.heard = []
        threading.Thread(target=self._listen, daemon=True).start()
        root = project.root.as_uri()
        folders = [{"uri": root, "name": "project"}]
        hello = {"processId": os.getpid(), "rootUri": root, "workspaceFolders": folders, **hello}
        self.hello = self.request("initialize", {**hello, "capabilities": capabilities or {}})
        self.notify("initialized", {})

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        try:
            if self.process.poll() is None and not failure[0]:
                self.request("shutdown", None)
                self.notify("exit", None)
            self.process.stdin.close()
            self.process.wait(30)
        except BrokenPipeError:
            pass
        finally:
            self.process.kill()

    def _listen(self):
        with self.process.stdout as stream:
            while (body := read_frame(stream)) is not None:
                message = json.loads(body) if body.startswith(b"{") else {"raw": body}
                if "method" in message and "id" in message:
                    asked = (message.get("params") or {}).get("items")
                    self.send({"id": message["id"], "result": asked and [None] * len(asked)})
                self._messages.put(message)

    def send(self, message):
        with self._writing:
            self.process.stdin.write(frame(message))
            self.process.stdin.flush()

    def notify(self, method, params):
        self.send({"method": method, **({} if params is None else {"params": params})})

    def post(self, method, params):
        self._count += 1
        self.send(
            {"id": self._count, "method": method, **({} if params is None else {"params": params})}
        )
        return self._count

    def request(self, method, params):
        number = self.post(method, params)
        return self.wait(lambda m: m.get("id") == number and "method" not in m).get("result")

    def wait(self, matches):
        while True:
            found = next((message for message in self.heard if matches(message)), None)
            if found:
                self.heard.remove(found)
                return found
            self.heard.append(self._messages.get(timeout=90))

    def uri(self, path):
        return (self.project.root / path).as_uri()

    def at(self, path, line, character):
        position = {"line": line, "character": character}
        return {"textDocument": {"uri": self.uri(path)}, "position": position}

    def ask(self, op, path, line, character, **more):
        context = {"context": {"includeDeclaration": True}} if op == "references" else {}
        return self.request(
            f"textDocument/{op}", {**self.at(path, line, character), **context, **more}
        )

    def open(self, path, text=None, language=None):
        self._versions[path] = 1
        languages = {".py": "python", ".ts": "typescript", ".rs": "rust", ".go": "go", ".c": "c"}
        item = {
            "uri": self.uri(path),
            "languageId": language or languages.get(Path(path).suffix, "text"),
            "version": 1,
            "text": self.project.read(path) if text is None else text,
        }
        self.notify("textDocument/didOpen", {"textDocument": item})

    def change(self, path, *changes):
        self._versions[path] += 1
        document = {"uri": self.uri(path), "version": self._versions[path]}
        self.notify("textDocument/didChange", {"textDocument": document, "contentChanges": changes})

    def save(self, path, text):
        self.project.write(path, text)
        self.change(path, {"text": text})

    def close(self, path):
        self.notify("textDocument/didClose", {"textDocument": {"uri": self.uri(path)}})

    def diagnostics(self, path, errors=None):
        """Wait for a publish for the file's present version, or with this many errors."""

        def matches(message):
            params = message.get("params") or {}
            return (
                message.get("method") == "textDocument/publishDiagnostics"
                and params["uri"].endswith(Path(path).name)
                and params.get("version") in (None, self._versions.get(path))
                and errors in (None, sum(d.get("severity") == 1 for d in params["diagnostics"]))
            )

        return self.wait(matches)["params"]["diagnostics"]

    def make_server(self, *messages):
        """Have the puppet send these now."""
        self.request("puppet/say", {"first": messages})

    def publish(self, path, *complaints, **version):
        items = [
            {"range": span(line, 0), "message": text, "severity": 1} for line, text in complaints
        ]
        params = {"uri": self.uri(path), "diagnostics": items, **version}
        self.make_server({"method": "textDocument/publishDiagnostics", "params": params})
