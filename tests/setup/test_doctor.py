import json

import pytest

from tests.support.player import Player

PLUGIN = ".git/lsp-recorder/agents/claude-code/plugin"
BREAKS = {
    "settings": "echo 'privacy = ' > .git/lsp-recorder/settings.toml",
    "launcher": "sed -i 's|^python=.*|python=/gone|' .git/lsp-recorder/launcher",
    "agent configuration": "rm .claude/settings.local.json",
    "agent hooks": f"rm {PLUGIN}/hooks/hooks.json",
    "server": "rm ../bin/pyright-langserver; printf '#!/bin/sh\\nexit 1\\n' > ../bin/pyright-langserver; chmod +x ../bin/pyright-langserver",
    "proxy": 'sed -i \'5a [ "$1" = proxy ] && shift 2 && exec "$@"\' .git/lsp-recorder/launcher',
    "git hooks": "rm .git/lsp-recorder/git-hook",
    "notes": "mkdir -p .git/refs/notes && touch .git/refs/notes/lsp-recorder.lock",
    "sync": "git remote add origin ../gone.git",
}


@pytest.fixture
def project(world, claude):
    world.offer("pyright-langserver")
    return world.project()


def broken(project):
    return [link for link in project.json("doctor", status=1)["links"] if not link["ok"]]


def test_a_healthy_set_up_passes_and_nothing_is_left_behind(world, project):
    result = project.json("doctor")
    assert {link["link"] for link in result["links"]} >= {*BREAKS, "rival plugin", "traffic"} - {
        "launcher"
    }
    assert project.json("sessions")["sessions"] == []
    assert project.git("for-each-ref", "refs/notes") == project.git("status", "--porcelain") == ""


@pytest.mark.parametrize("link", BREAKS)
def test_a_broken_link_is_named_with_its_fix(world, project, link):
    project.sh(BREAKS[link])
    [found] = broken(project)
    assert (found["link"], bool(found["fix"])) == (link, True)
    assert str(world.folder) not in json.dumps(found)


def test_it_notices_a_session_with_tool_calls_and_no_traffic(project):
    Player(project).read("shop/cart.py")
    [traffic] = [link for link in project.json("doctor")["links"] if link["link"] == "traffic"]
    assert "1 recent session(s) had tool calls and no proxy traffic" in traffic["detail"]


def test_it_notices_lookups_that_went_past_the_proxy(project):
    with Player(project).call(
        "LSP", operation="hover", filePath="shop/cart.py", line=1, character=1
    ):
        pass
    assert [link["link"] for link in broken(project)] == ["traffic"]
