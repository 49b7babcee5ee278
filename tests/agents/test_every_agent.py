"""One task through each real agent, with all five connected at once."""

import json
import os
import shutil

import pytest

from tests.support.agents import AGENTS, Codex
from tests.support.player import Player
from tests.support.wire import PUPPET, Client, span
from tests.support.world import SHOP, files_under, places, prompts, steps

TEST = "import unittest\n\n\nclass T(unittest.TestCase):\n    def test_it(self):\n        self.fail()\n"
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
    assert [(c["name"], c["failed"]) for c in report["verification"]["checks"]] == [("unittest", 1)]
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
    shutil.rmtree(project.store)
    project.sh("git for-each-ref --format='delete %(refname)' refs/notes | git update-ref --stdin")
    project.cli("attach", "--session", report["sessions"][0]["id"])
    past = project.report("HEAD")
    assert (prompts(past), past["process"]["files_written"]) == (
        ["Name the unit"],
        ["shop/pricing.py"],
    )
    assert [step["op"] for step in steps(past, "lookup")] == ["references"] * 2
    assert "the wire and shell edits were not recorded" in past["gaps"][0]


@each([kind for kind in AGENTS[1:] if kind is not Codex])
def test_a_subagent_is_a_child_session_and_the_gate_holds_a_commit(world, claude, kind):
    agent, project = set_up(world, claude, kind)
    project.cli("init", "--evidence-gate", "require")
    claude.model.script["Write the file"] = [
        agent.shell("echo 'x = 1' > x.py"),
        agent.say("Written."),
    ]
    answers = " ".join(
        f"--{name} yes"
        for name in ("pattern", "alternatives", "edge-cases", "tests", "regressions", "solves")
    )
    commit = "git add -A && git commit -qm x"
    agent.run(
        project,
        "Delegate",
        agent.delegate("Write the file"),
        agent.shell(commit),
        agent.shell(f"lsp-recorder annotate {answers} && {commit}"),
    )
    report = project.report("HEAD")
    [root] = [session["id"] for session in report["sessions"] if not session["parent"]]
    [writer] = [step["session"] for step in steps(report, "tool") if step["edits"]]
    assert {session["id"]: session["parent"] for session in report["sessions"]}[writer] == root
    assert (len(steps(report, "told")), report["reasoning"]["answered"]) == (1, 6)


@each(AGENTS[2:])
def test_a_reminder_reaches_the_model(world, claude, kind):
    agent, project = set_up(world, claude, kind)
    project.cli("init", "--evidence-gate", "remind")
    agent.run(project, "Work", agent.shell("echo 'x = 1' > x.py"))
    assert "record your reasons" in claude.model.heard()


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
