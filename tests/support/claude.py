"""Runs the real Claude Code against the scripted model."""

import json
import subprocess
import uuid

from tests.support.model import ScriptedModel


def call(name, /, **arguments):
    return [{"name": name, "input": arguments}]


def bash(command, **options):
    return call("Bash", command=command, **options)


def lsp(operation, path, line=1, character=1, **options):
    return call(
        "LSP", operation=operation, filePath=path, line=line, character=character, **options
    )


def say(text):
    return [{"text": text}]


def subagent(prompt, background=False):
    return call(
        "Agent",
        description="Help",
        prompt=prompt,
        subagent_type="general-purpose",
        run_in_background=background,
    )


def until_diagnosed(word):
    """Claude Code does not wait for diagnostics. This waits until a journal has them."""
    journals = '"$(git rev-parse --git-common-dir)"/lsp-recorder/sessions/*/????????????????.jsonl'
    return bash(
        f"for i in $(seq 600); do cat {journals} "
        f"| awk '/{word}/{{f=1}} END{{exit !f}}' && break; sleep 0.1; done"
    )


def install_pyright_plugin(market):
    """As a user would have it, from a marketplace in this folder."""
    server = {
        "command": "pyright-langserver",
        "args": ["--stdio"],
        "extensionToLanguage": {".py": "python"},
    }
    plugin = {
        "name": "pyright-lsp",
        "source": "./p",
        "strict": False,
        "lspServers": {"pyright": server},
    }
    market.write(
        ".claude-plugin/marketplace.json",
        json.dumps({"name": "m", "owner": {"name": "m"}, "plugins": [plugin]}),
    )
    market.write("p/README.md", "")
    market.run("claude", "plugin", "marketplace", "add", market.root)
    market.run("claude", "plugin", "install", "pyright-lsp@m")


class Claude:
    def __init__(self, world):
        world.offer("claude")
        self.world = world
        self.model = ScriptedModel()

    def read(self, project, path, **options):
        return call("Read", file_path=str(project.root / path), **options)

    def edit(self, project, path, old, new):
        return call("Edit", file_path=str(project.root / path), old_string=old, new_string=new)

    def write(self, project, path, text):
        return call("Write", file_path=str(project.root / path), content=text)

    def command(self, *options):
        return [
            "claude",
            "-p",
            "--permission-mode",
            "acceptEdits",
            *options,
            "--allowedTools",
            "Bash,Read,Edit,Write,Skill,Grep",
        ]

    def environment(self):
        return {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": "scripted-model-key"}

    def run(self, project, prompt, *turns, options=(), env=None):
        """Play one prompt, and give the session's id."""
        self.model.script[prompt] = list(turns)
        command = self.command("--output-format", "json", *options)
        done = project.run(*command, stdin=prompt, env={**self.environment(), **(env or {})})
        return json.loads(done.stdout)["session_id"]

    def start(self, project, *options):
        """A session that stays open for more prompts."""
        streams = ("--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
        return Live(
            self, project, self.command(*streams, "--session-id", str(uuid.uuid4()), *options)
        )


class Live:
    def __init__(self, claude, project, command):
        self._model = claude.model
        self.process = subprocess.Popen(
            command,
            cwd=project.root,
            env={**project.world.env, **claude.environment()},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self.process.communicate(timeout=60)
        finally:
            self.process.kill()

    def send(self, prompt, *turns):
        if turns:
            self._model.script[prompt] = list(turns)
        message = {"type": "user", "message": {"role": "user", "content": prompt}}
        print(json.dumps(message), file=self.process.stdin, flush=True)

    def ask(self, prompt, *turns, permit=None):
        """`permit` answers each request for permission, with `--permission-prompt-tool stdio`."""
        self.send(prompt, *turns)
        for row in map(json.loads, self.process.stdout):
            if row["type"] == "control_request":
                answer = {
                    "subtype": "success",
                    "request_id": row["request_id"],
                    "response": permit(row["request"]),
                }
                message = {"type": "control_response", "response": answer}
                print(json.dumps(message), file=self.process.stdin, flush=True)
            elif row["type"] == "result":
                return row["session_id"]
        raise AssertionError("it ended with no result")
