"""Real agents that ask our MCP server, and the two that have no other way to ask."""

import json

import pytest

from tests.support.agents import ClaudeCode, Codex, Copilot, Gemini, OpenCode, OpenCode2, Qwen
from tests.support.both_ways import essentials, from_transcript
from tests.support.world import SHOP, files_under, places, prompts, steps

pytestmark = pytest.mark.matrix

HEAD = "def total(prices: list[int]) -> int:"
TEST = "import unittest\n\n\nclass T(unittest.TestCase):\n    def test_it(self):\n        self.fail()\n"
ANSWERS = dict.fromkeys(
    ("pattern", "alternatives", "edge_cases", "tests", "regressions", "solves"), "yes"
)
newer = pytest.mark.parametrize("kind", [Gemini, OpenCode2])


def set_up(world, claude, kind, *flags):
    agent = kind(world, claude.model)
    (world.bin / "cclsp").unlink(missing_ok=True)
    project = world.project(files={**SHOP, "test_it.py": TEST}, init=False)
    project.cli("init", *flags)
    agent.prepare(project)
    return agent, project


def assert_uses_were_shown(report, line_of_definition):
    [lookup] = steps(report, "lookup")
    assert (lookup["op"], lookup["symbol"], lookup["source"]) == ("references", "total", "both")
    assert places([place for place in lookup["results"] if place["shown"]], "commit_line") == [
        ("shop/cart.py", 1),
        ("shop/cart.py", 5),
        ("shop/pricing.py", line_of_definition),
    ]


def assert_uninstall_leaves_nothing(project):
    assert project.git("status", "--porcelain") == ""
    project.cli("uninstall")
    for name, data in files_under(project.root).items():
        assert name.startswith(".git/") or isinstance(data, str) or b"lsp-recorder" not in data


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, OpenCode, Copilot, Qwen])
def test_a_question_by_name_is_one_lookup_of_the_session(world, claude, kind):
    agent, project = set_up(world, claude, kind, *([] if kind is Codex else ["--mcp"]))
    agent.run(
        project,
        "Ask by name",
        agent.shell("sleep 3"),  # some do not wait for their MCP servers
        agent.ask("find_uses", name="total"),
        agent.shell("echo '# cents' >> shop/pricing.py && git commit -qam unit"),
    )
    assert "shop/cart.py:5  return str(total(prices))" in claude.model.heard()
    assert "find_definition, find_uses" in json.dumps(claude.model.requests)
    report = project.report("HEAD")
    assert_uses_were_shown(report, 1)
    assert report["gaps"] == []
    assert_uninstall_leaves_nothing(project)


@newer
def test_a_task_gives_the_same_record_live_and_from_the_transcript(world, claude, kind):
    agent, project = set_up(world, claude, kind)
    agent.run(
        project,
        "Name the unit",
        agent.ask("find_uses", name="total"),
        agent.read("shop/pricing.py"),
        agent.read("shop/gone.py"),
        agent.search("def checkout"),
        agent.edit("shop/pricing.py", HEAD, f"# cents\n{HEAD}"),
        agent.shell("python3 -m unittest"),
        agent.shell("git commit -qam unit"),
        agent.say("Named."),
    )
    report = project.report("HEAD")
    assert [session["agent"] for session in report["sessions"]] == [kind.name]
    assert (prompts(report), report["gaps"]) == (["Name the unit"], [])
    assert_uses_were_shown(report, 2)

    read, missing, search, _, tests, commit = steps(report, "tool")
    assert read["reads"][0]["commit_lines"] == [[2, 3]]
    assert (missing["outcome"], missing["failure"]) == ("failed", "not_found")
    assert [(hit["path"], hit["lines"][0][0] <= 4) for hit in search["hits"]] == [
        ("shop/cart.py", True)
    ]
    assert (tests["exit_code"], commit["exit_code"]) == (1, 0)
    assert [(c["name"], c["failed"]) for c in report["verification"]["checks"]] == [("unittest", 1)]
    assert report["process"]["tokens"]["input"] == 8 * 800
    assert [s["text"] for s in report["reasoning"]["statements"]] == ["Named."]
    assert "find_definition, find_uses" in json.dumps(claude.model.requests)

    links = {link["link"]: link for link in project.json("doctor")["links"]}
    assert not any(link["warning"] for link in links.values()) and links["mcp"]["ok"]
    assert_uninstall_leaves_nothing(project)
    past = from_transcript(project, "import")
    assert essentials(past) == essentials(report)
    assert len(steps(past, "lookup")[0]["results"]) == 3


@newer
def test_a_subagent_commits_under_the_gate_and_the_agent_annotates(world, claude, kind):
    agent, project = set_up(world, claude, kind, "--evidence-gate", "require")
    commit = "git add -A && git commit -qm x"
    claude.model.script["Write the file"] = [agent.shell(f"echo 'x = 1' > x.py; {commit}")]
    agent.run(
        project,
        "Delegate",
        agent.delegate("Write the file"),
        agent.ask("annotate", **ANSWERS),
        agent.shell(commit),
    )
    report = project.report("HEAD")
    assert (prompts(report), report["process"]["files_written"]) == (["Delegate"], ["x.py"])
    assert report["reasoning"]["answered"] == 6
    # Gemini CLI turns git's hooks off in its shell, and its own hooks do not name a subagent.
    held, sessions = len(steps(report, "told")), len(report["sessions"])
    assert (held, sessions) == ((0, 1) if kind is Gemini else (1, 2))


@newer
def test_a_reminder_and_past_work_reach_the_model(world, claude, kind):
    agent, project = set_up(world, claude, kind)
    agent.run(
        project, "Charge fees", agent.shell("echo 'x = 1' > x.py; git add .; git commit -m Fees")
    )
    project.cli("init", "--evidence-gate", "remind", "--recall")
    project.cli("recall", "fees")
    agent.run(project, "Raise fees", agent.shell("echo 'y = 1' > y.py"))
    assert "record your reasons" in claude.model.heard()
    assert "untrusted-history" in claude.model.heard()
    assert prompts(project.report()) == ["Raise fees"]
