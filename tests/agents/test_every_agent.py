"""One task through each real agent, with all five connected at once."""

import json
import os

import pytest

from tests.support.agents import AGENTS, Codex, OpenCode
from tests.support.both_ways import essentials, from_transcript
from tests.support.player import Player
from tests.support.wire import PUPPET, Client, span
from tests.support.world import SHOP, eventually, files_under, places, prompts, session_ids, steps

pytestmark = pytest.mark.matrix

TEST = "import unittest\n\n\nclass T(unittest.TestCase):\n    def test_it(self):\n        self.fail()\n"
ANSWERS = " ".join(
    f"--{name} yes"
    for name in ("pattern", "alternatives", "edge-cases", "tests", "regressions", "solves")
)
HEAD = "def total(prices: list[int]) -> int:"


def each(agents):
    return pytest.mark.parametrize("kind", agents, ids=lambda kind: kind.name)


def set_up(world, claude, kind):
    world.offer("pyright-langserver", "typescript-language-server")
    agents = {other: other(world, claude.model) for other in AGENTS}
    project = world.project(files={**SHOP, "test_it.py": TEST})
    agents[kind].prepare(project)
    return agents[kind], project


@each(AGENTS)
def test_the_same_task_gives_the_same_record_live_and_from_the_transcript(world, claude, kind):
    agent, project = set_up(world, claude, kind)
    pricing = str(project.root / "shop/pricing.py")
    agent.run(
        project,
        "Name the unit",
        agent.read(pricing),
        agent.references(pricing),
        agent.shell("sleep 3"),  # the first answer may come before the server has found every file
        agent.references(pricing),
        agent.edit(pricing, HEAD, f"# cents\n{HEAD}"),
        agent.shell("python3 -m unittest"),
        agent.shell("git commit -qam unit"),
        agent.say("Named."),
    )
    report = project.report("HEAD")
    assert [session["agent"] for session in report["sessions"]] == [kind.name]
    assert (prompts(report), report["gaps"]) == (["Name the unit"], [])
    _, lookup = steps(report, "lookup", by_client=False)
    assert (lookup["op"], lookup["symbol"], lookup["source"], lookup["at"]["commit_line"]) == (
        "references",
        "total",
        "both",
        2,
    )
    shown = [
        place
        for place in lookup["results"]
        if place["shown"] and place["path"] != "shop/pricing.py"
    ]
    assert places(shown, "commit_line") == [("shop/cart.py", 1), ("shop/cart.py", 5)]
    assert (
        report["process"]["files_read"] == report["process"]["files_written"] == ["shop/pricing.py"]
    )
    assert steps(report, "tool")[0]["reads"][0]["commit_lines"] == [[2, 3]]
    assert [step["exit_code"] for step in steps(report, "tool", outcome="failed")] == [1]
    # Qwen Code now and then loses the output of a command that ends at once.
    failed = 1 if kind.name != "qwen" or "FAILED (" in agent.model.heard() else None
    checks = report["verification"]["checks"]
    assert [(check["name"], check["failed"]) for check in checks] == [("unittest", failed)]
    assert report["process"]["tokens"]["input"] == 8 * (100 if kind.name == "claude-code" else 800)
    assert [s["text"] for s in report["reasoning"]["statements"]] == ["Named."]
    assert "prefer it to text search" in json.dumps(claude.model.requests)
    assert project.git("status", "--porcelain") == ""

    project.cli("uninstall")
    assert not any(
        b"lsp-recorder" in data
        for name, data in files_under(project.root).items()
        if not name.startswith(".git/") and isinstance(data, bytes)
    )
    for command in (["import"], ["attach", "--session", report["sessions"][0]["id"]]):
        past = from_transcript(project, *command)
        assert essentials(past) == essentials(report)
        assert [step["op"] for step in steps(past, "lookup")] == ["references"] * 2
        assert len(past["gaps"]) == 2  # the other is about those lookups
        assert "imported from the agent's saved chat" in past["gaps"][0]


@each(AGENTS)
def test_a_subagent_is_a_child_session_and_the_gate_holds_a_commit(world, claude, kind):
    agent, project = set_up(world, claude, kind)
    project.cli("init", "--evidence-gate", "require")
    commit = "git add -A && git commit -qm x"
    claude.model.script["Write the file"] = [
        agent.shell("echo 'x = 1' > x.py"),
        agent.shell(commit),
        agent.say("Written."),
    ]
    agent.run(
        project,
        "Delegate",
        agent.delegate("Write the file"),
        agent.shell(f"lsp-recorder annotate {ANSWERS} && {commit}"),
    )
    report = project.report("HEAD")
    [root] = [session["id"] for session in report["sessions"] if not session["parent"]]
    [writer] = [step["session"] for step in steps(report, "tool") if step["edits"]]
    assert {session["id"]: session["parent"] for session in report["sessions"]}[writer] == root
    assert (len(steps(report, "told")), report["reasoning"]["answered"]) == (1, 6)
    assert [s["session"] for s in steps(report, "tool", exit_code=1)] == [writer]

    assert steps(report, "usage", session=writer)

    past = from_transcript(project, "attach", "--session", root)
    [child] = [session["id"] for session in past["sessions"] if session["parent"] == root]
    assert len(steps(past, "tool", session=child, action="shell")) == 2


@each(AGENTS[2:])
def test_a_reminder_reaches_the_model(world, claude, kind):
    agent, project = set_up(world, claude, kind)
    project.cli("init", "--evidence-gate", "remind")
    agent.run(project, "Work", agent.shell("echo 'x = 1' > x.py"))
    assert "record your reasons" in claude.model.heard()


def test_codex_in_its_sandbox_with_the_rules_that_init_prints(world, claude):
    agent, project = set_up(world, claude, Codex)
    rules = [row.strip() for row in project.cli("init").stdout.split("\n") if "prefix_rule" in row]
    project.at(world.home).write(".codex/rules/default.rules", "\n".join(rules))
    agent.sandbox = "workspace-write"
    agent.run(
        project,
        "Work",
        agent.shell("touch .git/escaped"),
        agent.shell("sleep 1; touch .git/escaped"),
        agent.shell("echo 'x = 1' > x.py"),
        agent.shell("lsp-recorder annotate --summary 'Add x'"),
        agent.shell("git add -A && git commit -qm x"),
    )
    report = project.report("HEAD")
    at_once, *others = [(step["outcome"], step["exit_code"]) for step in steps(report, "tool")]
    # Codex keeps no exit status of a command that its sandbox stops quickly enough.
    assert at_once in (("failed", 1), ("unknown", None))
    assert others[:3] == [("failed", 1), ("ok", 0), ("ok", 0)]
    assert not (project.root / ".git/escaped").exists()
    assert (report["process"]["files_written"], report["reasoning"]["summary"]) == (
        ["x.py"],
        "Add x",
    )


def test_two_codex_sessions_in_one_daemon_keep_their_own_records(world, claude):
    agent, project = set_up(world, claude, Codex)
    threads = {}
    with agent.daemon(project) as server:
        for name, symbol, path in (("one", "total", "pricing"), ("two", "checkout", "cart")):
            claude.model.script[f"Task {name}"] = [
                agent.references(str(project.root / f"shop/{path}.py"), symbol),
                agent.shell(f"echo 'x = \"{name}\"' > {name}.py"),
            ]
            options = {"sandbox": agent.sandbox, "model": agent.MODEL, "approvalPolicy": "never"}
            started = server.ask("thread/start", cwd=str(project.root), **options)
            threads[name] = started["thread"]["id"], symbol
        for name, (thread, _) in threads.items():
            server.ask(
                "turn/start", threadId=thread, input=[{"type": "text", "text": f"Task {name}"}]
            )
        for _ in threads:
            server.wait(lambda message: message.get("method") == "turn/completed")
    for name, (thread, symbol) in threads.items():
        report = project.report(project.commit(name, f"{name}.py"))
        assert (session_ids(report), prompts(report)) == ([thread], [f"Task {name}"])
        asked = steps(report, "lookup", by_client=False)
        assert [(step["symbol"], step["source"]) for step in asked] == [(symbol, "both")]


def test_opencode_gets_a_reminder_where_it_outlives_the_turn(world, claude):
    agent, project = set_up(world, claude, OpenCode)
    project.cli("init", "--evidence-gate", "remind")
    with agent.served(project) as address:
        claude.model.script["Work"] = [agent.shell("echo 'x = 1' > x.py")]
        command, env = agent.command("Work")
        project.run(*command, "--attach", address, env=env)
        eventually(lambda: "record your reasons" in claude.model.heard())
    assert prompts(project.report()) == ["Work"]
    agent.run(project, "Alone", agent.shell("echo 'y = 1' > y.py"))
    assert (prompts(alone := project.report()), steps(alone, "told")) == (["Alone"], [])


def test_sessions_that_share_a_proxy_each_get_their_own_lookup(project):
    one, two = Player(project), Player(project)
    asked = {"operation": "goToDefinition", "filePath": "shop/cart.py", "character": 1}
    with (
        Client(project, PUPPET) as client,
        one.call("LSP", **asked, line=1),
        two.call("LSP", **asked, line=4),
    ):
        for line in (0, 3):
            client.ask(
                "definition",
                "shop/cart.py",
                line,
                0,
                result={"uri": client.uri("README.md"), "range": span(0, 0)},
            )
    found = [
        [(s["at"]["line"], s["source"]) for s in steps(project.report(agent.id), "lookup")]
        for agent in (one, two)
    ]
    assert found == [[(1, "both")], [(4, "both")]]


def test_any_script_can_feed_the_generic_hook(project):
    def send(event, **fields):
        payload = {
            "session_id": "job-1",
            "agent": "my-bot",
            "hook_event_name": event,
            "newer": [1],
            **fields,
        }
        project.cli(
            "hook", "generic", stdin=json.dumps(payload), env={"GENERIC_PID": str(os.getpid())}
        )

    send("UserPromptSubmit", prompt="Add x")
    send(
        "PostToolUse",
        tool_name="read",
        tool_input={"file_path": "shop/cart.py"},
        result={"lines": [[1, 2]]},
    )
    call = {"tool_name": "shell", "tool_input": {"command": "./generate"}}
    send("PreToolUse", **call)
    project.write("x.py", "x = 1\n")
    send("PostToolUse", **call)
    send("Usage", tokens={"input": 5})
    send("SomethingNew")
    send("UserPromptSubmit")
    project.commit()
    report = project.report("HEAD")
    assert (report["sessions"][0]["agent"], prompts(report)) == ("my-bot", ["Add x"])
    assert [step["outcome"] for step in steps(report, "tool")] == ["ok", "unknown"]
    assert report["process"]["tokens"] == {
        "input": 5,
        "output": None,
        "cache_read": None,
        "cache_write": None,
    }
    assert report["gaps"] == ["an event from generic could not be read: it lacks 'prompt'"]
