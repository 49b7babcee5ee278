"""The real agents under the global set-up, in repositories that never had `init`."""

import json

import pytest

from tests.support.agents import ClaudeCode, Codex, Copilot, Gemini, OpenCode, OpenCode2, Qwen
from tests.support.claude import install_pyright_plugin
from tests.support.world import files_under, places, prompts, steps

pytestmark = pytest.mark.matrix

HEAD = "def total(prices: list[int]) -> int:"


def set_up(world, claude, kind):
    world.offer("pyright-langserver")
    agent = kind(world, claude.model)
    (world.bin / "cclsp").unlink(missing_ok=True)
    above = world.project("work/first", init=False).at("..")
    agent.prepare(above)
    world.set_up_globally()
    if kind is Codex:
        agent.trust_hooks(above)
    return agent, above


def name_the_unit(agent, start, project, commit):
    pricing = str(project.root / "shop/pricing.py")
    has_lsp_tool = type(agent) in (ClaudeCode, OpenCode, Copilot)
    agent.run(
        start,
        f"Name the unit in {project.root.name}",
        agent.read(pricing),
        *([agent.references(pricing)] if has_lsp_tool else []),
        agent.edit(pricing, HEAD, f"# cents\n{HEAD}"),
        agent.shell(f"cd {project.root} && {commit}"),
        agent.say("Named."),
    )
    report = project.report("HEAD")
    assert [session["agent"] for session in report["sessions"]] == [agent.name]
    assert prompts(report) == [f"Name the unit in {project.root.name}"]
    assert (report["gaps"], report["process"]["files_read"]) == ([], ["shop/pricing.py"])
    assert len(steps(report, "tool", action="edit")) == 1
    if has_lsp_tool:
        [lookup] = steps(report, "lookup", by_client=False)
        assert lookup["source"] == "both"
        assert ("shop/pricing.py", 2) in places([lookup["at"]], "commit_line")


@pytest.mark.parametrize("kind", [ClaudeCode, OpenCode, Codex])
def test_one_set_up_records_three_repositories(world, claude, kind):
    agent, above = set_up(world, claude, kind)
    world.offer_jujutsu()
    first = above.at("first")
    second, third = (world.project(f"work/{name}", init=False) for name in ("second", "third"))
    second.run("jj", "git", "init", "--colocate")

    name_the_unit(agent, first, first, "git commit -qam unit")
    name_the_unit(agent, second, second, "jj commit -m unit")
    name_the_unit(agent, above, third, "git commit -qam unit")


@pytest.mark.parametrize("kind", [Copilot, Qwen, Gemini, OpenCode2])
def test_the_other_agents_take_it_too(world, claude, kind):
    agent, above = set_up(world, claude, kind)
    name_the_unit(agent, above.at("first"), above.at("first"), "git commit -qam unit")


@pytest.mark.parametrize("kind", [ClaudeCode, OpenCode])
def test_beside_a_repositorys_own_init_each_thing_counts_once(world, claude, kind):
    agent, above = set_up(world, claude, kind)
    project = above.at("first")
    project.cli("init")
    name_the_unit(agent, project, project, "git commit -qam unit")
    assert project.json("status")["problems"] == []


def test_the_users_own_plugin_and_hook_stay_on(world, claude):
    world.offer("pyright-langserver")
    project = world.project(init=False)
    market = project.at("../market")
    hook = {"type": "command", "command": f": > {world.folder}/ran"}
    settings = world.home / ".claude/settings.json"
    market.write(settings, json.dumps({"hooks": {"Stop": [{"hooks": [hook]}]}}))
    install_pyright_plugin(market)
    before = settings.read_bytes()

    above = world.set_up_globally()
    name_the_unit(ClaudeCode(world, claude.model), project, project, "git commit -qam unit")
    assert json.loads(settings.read_text())["enabledPlugins"]["pyright-lsp@m"] is True
    assert (world.folder / "ran").exists()

    above.cli("uninstall", "--global")
    assert settings.read_bytes() == before
    assert files_under(world.launcher.parent) == {}
