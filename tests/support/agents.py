"""The five real agents, each with its own words for the same few actions."""

import json
import subprocess

from tests.support import claude
from tests.support.world import NEWER_BIN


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
            "Bash",
        ], env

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


class Codex(Agent):
    name, programs = "codex", ["codex", "cclsp"]

    def prepare(self, project):
        home = self.world.home / ".codex"
        home.mkdir(exist_ok=True)
        config = (
            f'model_provider = "mock"\n[model_providers.mock]\nname = "mock"\nbase_url = "{self.model.url}/v1"\n'
            f'wire_api = "responses"\n[analytics]\nenabled = false\n[projects."{project.root}"]\ntrust_level = "trusted"\n'
        )
        (home / "config.toml").write_text(config)
        for hook in self._hooks(project):
            config += f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n'
        (home / "config.toml").write_text(config)

    def _hooks(self, project):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(
            ["codex", "app-server"], cwd=project.root, env=self.world.env, text=True, **pipes
        ) as server:
            asked = [
                ("initialize", {"clientInfo": {"name": "test", "version": "1"}}),
                ("hooks/list", {"cwds": [str(project.root)]}),
            ]
            for number, (method, params) in enumerate(asked):
                print(
                    json.dumps({"id": number, "method": method, "params": params}),
                    file=server.stdin,
                    flush=True,
                )
                answer = next(m for m in map(json.loads, server.stdout) if m.get("id") == number)
        return answer["result"]["data"][0]["hooks"]

    def command(self, prompt):
        return ["codex", "exec", "-s", "danger-full-access", "-m", "gpt-6.3-astra", prompt], {}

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

    def references(self, path):
        return self._code(
            "mcp__cclsp__find_references", {"file_path": path, "symbol_name": "total"}
        )


class Copilot(Agent):
    name, programs = "copilot", ["copilot"]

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
