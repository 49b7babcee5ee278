"""The real agents, each with its own words for the same few actions."""

import json
import subprocess
from contextlib import contextmanager

from tests.support import claude
from tests.support.world import AGENTS_BIN, NEWER_BIN


def tool(name, /, **arguments):
    return {"tool": name, "args": arguments}


class Agent:
    def __init__(self, world, model):
        self.world, self.model = world, model
        world.offer(*self.programs)

    def prepare(self, project):
        """Take the steps that `init` prints, as the user would."""

    def say(self, text):
        return text

    def saying(self, words, call):
        return call | {"words": words}

    def ask(self, question, **arguments):
        """A call to our MCP server."""
        return tool(self.mcp_prefix + question, **arguments)

    def run(self, project, prompt, *turns):
        self.model.script[prompt] = list(turns)
        command, env = self.command(prompt)
        return project.run(*command, env=env)


class ClaudeCode(Agent):
    name, programs = "claude-code", ["claude"]
    shell, say = staticmethod(claude.bash), staticmethod(claude.say)

    def command(self, prompt):
        env = {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": "scripted-model-key"}
        return [
            "claude",
            "-p",
            prompt,
            "--permission-mode",
            "acceptEdits",
            "--allowedTools",
            "Bash,mcp__plugin_lsp-recorder_lsp-recorder",
        ], env

    def saying(self, words, call):
        return claude.say(words) + call

    def ask(self, question, **arguments):
        return claude.call(f"mcp__plugin_lsp-recorder_lsp-recorder__{question}", **arguments)

    def read(self, path):
        return claude.call("Read", file_path=path)

    def edit(self, path, old, new):
        return claude.call("Edit", file_path=path, old_string=old, new_string=new)

    def references(self, path):
        return claude.lsp("findReferences", path, 1, 5)

    def delegate(self, prompt):
        return claude.subagent(prompt)


class OpenCode(Agent):
    name, programs = "opencode", ["opencode"]
    mcp_prefix = "lsp-recorder_"

    def command(self, prompt):
        options = {"baseURL": f"{self.model.url}/v1", "apiKey": "x"}
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": options,
            "models": {"scripted": {}},
        }
        config = {"model": "mock/scripted", "provider": {"mock": provider}}
        switches = ["npm_config_offline", "OPENCODE_EXPERIMENTAL_LSP_TOOL"]
        switches += [
            f"OPENCODE_DISABLE_{what}" for what in ("MODELS_FETCH", "AUTOUPDATE", "LSP_DOWNLOAD")
        ]
        return ["opencode", "run", *prompt.split()], {
            **dict.fromkeys(switches, "true"),
            "OPENCODE_CONFIG_CONTENT": json.dumps(config),
        }

    @contextmanager
    def served(self, project):
        """The server behind its terminal interface. `opencode run` alone ends with the turn."""
        env = {**self.world.env, **self.command("")[1]}
        with subprocess.Popen(
            ["opencode", "serve", "--hostname", "127.0.0.1", "--port", "0"],
            cwd=project.root,
            env=env,
            text=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
        ) as server:
            try:
                yield next(row for row in server.stdout if "http://" in row).split()[-1]
            finally:
                server.terminate()

    def shell(self, command):
        return tool("bash", command=command, description="Run")

    def read(self, path):
        return tool("read", filePath=path)

    def edit(self, path, old, new):
        return tool("edit", filePath=path, oldString=old, newString=new)

    def references(self, path):
        return tool("lsp", operation="findReferences", filePath=path, line=1, character=5)

    def delegate(self, prompt):
        return tool("task", description="Help", prompt=prompt, subagent_type="general")


class OpenCode2(OpenCode):
    programs = []

    def __init__(self, world, model):
        super().__init__(world, model)
        (world.bin / "opencode").symlink_to(NEWER_BIN / "opencode")
        # Without one on PATH, it would download one.
        (world.bin / "rg").symlink_to(next(AGENTS_BIN.parent.glob("@openai/codex-*/vendor/*/*/rg")))

    def command(self, prompt):
        command, env = super().command(prompt)
        return [*command, "--standalone", "--auto"], env

    def shell(self, command):
        return tool("shell", command=command)

    def read(self, path):
        return tool("read", path=path)

    def search(self, pattern):
        return tool("grep", pattern=pattern)

    def edit(self, path, old, new):
        return tool("edit", path=path, oldString=old, newString=new)

    def delegate(self, prompt):
        return tool("subagent", description="Help", prompt=prompt, agent="general")


class Gemini(Agent):
    name, programs = "gemini", ["gemini"]
    mcp_prefix = "mcp_lsp-recorder_"

    def prepare(self, project):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        home = project.at(self.world.home)
        home.write(".gemini/settings.json", json.dumps(settings))
        home.write(".gemini/trustedFolders.json", json.dumps({str(project.root): "TRUST_FOLDER"}))

    def command(self, prompt):
        env = {"GOOGLE_GEMINI_BASE_URL": self.model.url, "GEMINI_API_KEY": "x"}
        return ["gemini", "--yolo", "-m", "gemini-2.5-pro", "-p", prompt], env

    def shell(self, command):
        return tool("run_shell_command", command=command)

    def read(self, path):
        return tool("read_file", file_path=path)

    def search(self, pattern):
        return tool("grep_search", pattern=pattern, dir_path="shop")

    def edit(self, path, old, new):
        return tool("replace", file_path=path, old_string=old, new_string=new, instruction="Edit")

    def delegate(self, prompt):
        return tool("invoke_agent", agent_name="generalist", prompt=prompt)


class AppServer:
    def __init__(self, process):
        self._process, self._heard, self._count = process, [], 0

    def ask(self, method, **params):
        self._count += 1
        message = {"id": self._count, "method": method, "params": params}
        print(json.dumps(message), file=self._process.stdin, flush=True)
        return self.wait(lambda m: m.get("id") == self._count and "method" not in m)["result"]

    def wait(self, matches):
        while not (found := next(filter(matches, self._heard), None)):
            self._heard.append(json.loads(self._process.stdout.readline()))
        self._heard.remove(found)
        return found


class Codex(Agent):
    name, programs = "codex", ["codex", "cclsp"]
    sandbox, MODEL = "danger-full-access", "gpt-6.3-astra"

    def prepare(self, project):
        home = self.world.home / ".codex"
        home.mkdir(exist_ok=True)
        config = (
            f'model_provider = "mock"\n[model_providers.mock]\nname = "mock"\nbase_url = "{self.model.url}/v1"\n'
            f'wire_api = "responses"\n[analytics]\nenabled = false\n[projects."{project.root}"]\ntrust_level = "trusted"\n'
        )
        (home / "config.toml").write_text(config)
        self.trust_hooks(project)

    def trust_hooks(self, project):
        home = self.world.home / ".codex"
        config = (home / "config.toml").read_text()
        for hook in self._hooks(project):
            config += f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n'
        (home / "config.toml").write_text(config)

    def _hooks(self, project):
        with self.daemon(project) as server:
            return server.ask("hooks/list", cwds=[str(project.root)])["data"][0]["hooks"]

    @contextmanager
    def daemon(self, project):
        """The server behind Codex's terminal interface, in which all sessions share one process."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(
            ["codex", "app-server"], cwd=project.root, env=self.world.env, text=True, **pipes
        ) as process:
            server = AppServer(process)
            server.ask("initialize", clientInfo={"name": "test", "version": "1"})
            yield server

    def command(self, prompt):
        return [
            "codex",
            "exec",
            "--skip-git-repo-check",
            "-s",
            self.sandbox,
            "-m",
            self.MODEL,
            prompt,
        ], {}

    def delegate(self, prompt):
        spawn = tool("spawn_agent", task_name="helper", message=prompt, fork_turns="none")
        return [
            call | {"namespace": "collaboration"}
            for call in (spawn, tool("wait_agent", timeout_ms=120_000))
        ]

    def _code(self, name, argument):
        return {"tool": "exec", "input": f"text(await tools.{name}({json.dumps(argument)}))"}

    def shell(self, command):
        return self._code("exec_command", {"cmd": command, "login": False})

    def read(self, path):
        return self.shell(f"cat {path}")

    def edit(self, path, old, new):
        return self._code(
            "apply_patch",
            f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new.replace(chr(10), chr(10) + '+')}\n*** End Patch\n",
        )

    def ask(self, question, **arguments):
        return self._code(f"mcp__lsp_recorder__{question}", arguments)

    def references(self, path, symbol="total"):
        return self._code("mcp__cclsp__find_references", {"file_path": path, "symbol_name": symbol})


class Copilot(Agent):
    name, programs = "copilot", ["copilot"]
    mcp_prefix = "lsp-recorder-"

    def command(self, prompt):
        env = {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{self.model.url}/v1",
            "COPILOT_MODEL": "scripted",
        }
        return ["copilot", "-p", prompt, "--allow-all-tools", "--trust-folder"], env

    def shell(self, command):
        return tool("bash", command=command, description="Run")

    def read(self, path):
        return tool("view", path=path)

    def edit(self, path, old, new):
        return tool("edit", path=path, old_str=old, new_str=new)

    def references(self, path):
        return tool("lsp", operation="findReferences", file=path, line=1, character=5)

    def delegate(self, prompt):
        return tool(
            "task",
            description="Help",
            prompt=prompt,
            agent_type="general-purpose",
            name="helper",
            mode="sync",
        )


class Qwen(Agent):
    name, programs = "qwen", ["qwen"]
    mcp_prefix = "mcp__lsp-recorder__"

    def command(self, prompt):
        env = {
            "OPENAI_API_KEY": "x",
            "OPENAI_BASE_URL": f"{self.model.url}/v1",
            "OPENAI_MODEL": "scripted",
            "QWEN_USAGE_STATISTICS_ENABLED": "false",
        }
        return [
            NEWER_BIN / "node",
            NEWER_BIN / "qwen",
            "--experimental-lsp",
            "--yolo",
            "--auth-type",
            "openai",
            "-p",
            prompt,
        ], env

    def shell(self, command):
        return tool("run_shell_command", command=command)

    def read(self, path):
        return tool("read_file", file_path=path)

    def edit(self, path, old, new):
        return tool("edit", file_path=path, old_string=old, new_string=new)

    def references(self, path):
        return tool("lsp", operation="findReferences", filePath=path, line=1, character=5)

    def delegate(self, prompt):
        return tool(
            "agent",
            description="Help",
            prompt=prompt,
            subagent_type="general-purpose",
            run_in_background=False,
        )


AGENTS = [ClaudeCode, OpenCode, Codex, Copilot, Qwen]
