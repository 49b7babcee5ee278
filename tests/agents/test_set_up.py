"""What `init` and `doctor` say of an agent that would record nothing, and what they leave alone."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsp_recorder.text.commented_json import changed_to, comments_in, without_comments
from tests.support.agents import ClaudeCode, Gemini, OpenCode, Qwen
from tests.support.world import prompts

COMMENTED = """\
// The team's settings
{
  "ui": {"theme": "a // b"}, // why this theme
  /* ours */ "hooks": {
    "SessionStart": [{"hooks": [{"type": "command", "command": "true"}]}] // stays
  }
}
"""


def links(project, status):
    return {link["link"]: link for link in project.json("doctor", status=status)["links"]}


@pytest.mark.parametrize("kind", [Qwen, Gemini])
def test_comments_in_settings_survive_and_the_agent_is_recorded(world, claude, kind):
    agent, file = kind(world, claude.model), f".{kind.name}/settings.json"
    project = world.project(init=False)
    project.write(file, COMMENTED)
    assert "trust" in project.cli("init").stdout
    assert comments_in(project.read(file)) == comments_in(COMMENTED)
    project.cli("uninstall")
    assert project.read(file) == COMMENTED

    project.cli("init")
    agent.prepare(project)
    agent.run(project, "Work", agent.shell("true"))
    assert prompts(project.report()) == ["Work"]
    project.write(file, project.read(file) + "// later\n")
    project.cli("uninstall")
    assert "// later" in project.read(file) and "lsp-recorder" not in project.read(file)


VALUES = st.recursive(
    st.none() | st.integers() | st.text('a/*",}\n'),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab", max_size=1), inner),
    max_leaves=8,
)


@given(VALUES, VALUES)
def test_any_change_to_commented_json_gives_the_value(old, new):
    text = json.dumps({"key": old, "kept": 1}, indent=1).replace("\n", " // a, b\n")
    changed = changed_to(text, {"key": new, "kept": 1, "more": [1]})
    assert json.loads(without_comments(changed)) == {"key": new, "kept": 1, "more": [1]}
    assert '"kept": 1, // a, b' in changed


def test_doctor_is_not_green_for_an_agent_that_works_here_unheard(world, claude):
    agent = ClaudeCode(world, claude.model)
    project = world.project()
    assert links(project, status=0)["events"]["warning"]

    command, env = agent.command("Work")
    project.run(*command, "--settings", '{"disableAllHooks": true}', env=env)
    assert "Claude Code has worked here, and no event" in links(project, 1)["events"]["detail"]

    agent.run(project, "Work", agent.shell("true"))
    assert links(project, status=0)["events"]["detail"] == "they arrive"


@pytest.mark.parametrize("file", ["managed-settings.json", "managed-settings.d/10-hooks.json"])
def test_a_policy_against_hooks_is_named(world, file):
    world.offer("claude")
    project = world.project(init=False)
    project.at(world.folder).write(f"managed/{file}", '{"allowManagedHooksOnly": true}')
    assert "allowManagedHooksOnly, so our hooks never run" in project.cli("init").stdout
    assert "allowManagedHooksOnly" in links(project, status=1)["agent hooks"]["detail"]


def test_a_version_that_we_do_not_know_is_a_warning(world):
    world.script("qwen", "echo 0.31.2")
    text = world.project().cli("doctor").stdout
    assert re.search(r"unsure +agent version +Qwen Code 0.31.2 is a version that we do not", text)


@pytest.mark.parametrize(("setting", "has_built_ins"), [(False, False), (True, True)])
def test_opencode_1_gets_no_built_in_server_that_it_had_off(world, claude, setting, has_built_ins):
    agent = OpenCode(world, claude.model)
    project = world.project()
    project.write("opencode.json", json.dumps({"lsp": setting}))
    claude.model.script["Work"] = [agent.read("README.md")]
    command, env = agent.command("Work")
    log = project.run(*command, "--print-logs", env=env).stderr
    enabled = re.search(r"enabled LSP servers.*?serverIds=(.*)|serverIds=(.*) enabled LSP", log)
    assert ((enabled[1] or enabled[2]).strip('" ') != "pyright") == has_built_ins
