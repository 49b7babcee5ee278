import json
import os
import sys

import pytest

from lsp_recorder.store.store import Store, team_settings
from tests.support.claude import bash, install_pyright_plugin, lsp
from tests.support.player import Player
from tests.support.world import ROOT, files_under, steps

OWN_HOOKS = {
    "sh": '#!/bin/sh\nset -eu\necho "$(basename "$0")" >> ran\n',
    "python": "#!/usr/bin/env python3\nimport os, sys\nprint(os.path.basename(sys.argv[0]), file=open('ran', 'a'))\n",
}
WORK = (
    lsp("goToDefinition", "shop/cart.py", 5, 16),
    bash("echo 'x = 1' > x.py; git add x.py; git commit -qm x"),
)


def users_files(project):
    ours = (".git/lsp-recorder/", ".git/objects/", ".git/logs/", ".git/refs/", ".git/index")
    return {
        name: data for name, data in files_under(project.root).items() if not name.startswith(ours)
    }


@pytest.mark.parametrize("language", OWN_HOOKS)
def test_init_twice_then_uninstall_puts_every_byte_back(world, claude, language):
    project = world.project(init=False)
    own = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}, "env": {}}
    project.write(".claude/settings.local.json", json.dumps(own, indent="\t"))
    project.write(".git/hooks/post-commit", OWN_HOOKS[language])
    (project.root / ".git/hooks/post-commit").chmod(0o755)
    before = users_files(project)

    said = project.cli("init").stdout
    assert "Connected Claude Code" in said
    assert "ty through the proxy" in said
    once = users_files(project)
    project.cli("init")
    assert users_files(project) == once
    assert project.git("status", "--porcelain") == ""
    assert json.loads(project.read(".claude/settings.local.json"))["hooks"] == own["hooks"]
    assert project.json("status")["recording"]

    project.cli("uninstall")
    assert users_files(project) == before
    assert (
        "lsp-recorder" not in (world.home / ".claude/plugins/known_marketplaces.json").read_text()
    )
    assert not project.json("status")["recording"]

    project.cli("init")
    Player(project).write("new.py", "new = 1\n")
    project.commit()
    project.cli("uninstall")
    assert project.read("ran") == "post-commit\n"
    assert project.report("HEAD")["sessions"], "the records stay"


def test_settings_that_the_user_changed_after_init_are_kept(world, claude):
    project = world.project()
    settings = json.loads(project.read(".claude/settings.local.json"))
    project.write(".claude/settings.local.json", json.dumps({**settings, "model": "mine"}))
    project.cli("uninstall")
    assert json.loads(project.read(".claude/settings.local.json")) == {"model": "mine"}


@pytest.mark.matrix
def test_the_users_own_hook_that_runs_the_recorder_outlives_init_and_uninstall(world):
    world.offer("codex")
    project = world.project(init=False)
    own = [{"hooks": [{"type": "command", "command": "lsp-recorder sync"}]}]
    project.write(".codex/hooks.json", json.dumps({"hooks": {"Stop": own}}))
    for _ in range(2):
        project.cli("init")
        settings = json.loads(project.read(".codex/hooks.json"))
        assert settings["hooks"]["Stop"][:-1] == own
    project.write(".codex/hooks.json", json.dumps({**settings, "changed": True}))
    project.cli("uninstall")
    assert json.loads(project.read(".codex/hooks.json")) == {
        "hooks": {"Stop": own},
        "changed": True,
    }


def test_a_rival_plugin_is_turned_off_here_and_on_again_afterwards(world, claude):
    world.offer("pyright-langserver")
    project = world.project()
    install_pyright_plugin(project.at("../market"))

    assert "pyright-lsp@m takes .py files" in project.cli("status").stdout
    assert "BROKEN  rival plugin" in project.cli("doctor", status=1).stdout
    claude.run(project, "Past the proxy", *WORK)
    report = project.report("HEAD")
    assert steps(report, "lookup")[0]["results"][0]["path"] == "shop/pricing.py"
    assert "did not pass through the proxy" in report["gaps"][0]

    assert "Turned off the plugin pyright-lsp@m" in project.cli("init").stdout
    claude.run(project, "Through the proxy", WORK[0])
    assert steps(project.report(), "lookup")[0]["source"] == "both"
    project.cli("uninstall")
    assert not (project.root / ".claude").exists()


def test_the_hint_can_be_turned_off_and_two_repositories_do_not_disturb_each_other(world, claude):
    world.offer("pyright-langserver")
    first, _ = world.project("first"), world.project("second")
    first.cli("init", "--no-hint")
    first.cli("init")
    claude.run(first, "Work", *WORK)
    assert "prefer it to text search" not in claude.model.heard()
    assert steps(first.report("HEAD"), "lookup")


def test_a_tracked_settings_file_is_refused_not_changed(world, claude):
    project = world.project(files={".claude/settings.local.json": "{}"}, init=False)
    assert "git rm --cached" in project.cli("init", status=2).stderr
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout_then_removed(world, claude, source):
    """Dependencies come from the test environment, so that this needs no network."""
    world.offer("pyright-langserver")
    copy = world.project("source", files={}, init=False)
    copy.sh(f"cp -r {ROOT}/lsp_recorder {ROOT}/pyproject.toml {ROOT}/README.md {ROOT}/.gitignore .")
    copy.commit()
    package = f"git+{copy.root.as_uri()}"
    if source == "wheel":
        copy.run(sys.executable, "-m", "build", "--wheel", "--no-isolation")
        [package] = (copy.root / "dist").iterdir()
    venv = world.folder / "venv"
    copy.run(sys.executable, "-m", "venv", venv)
    [site] = venv.glob("lib/*/site-packages")
    (site / "dependencies.pth").write_text(os.path.dirname(pytest.__path__[0]))
    copy.run(
        venv / "bin/pip",
        "install",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--ignore-installed",
        package,
    )
    copy.sh("rm -rf lsp_recorder")
    (world.bin / "lsp-recorder").unlink()
    (world.bin / "lsp-recorder").symlink_to(venv / "bin/lsp-recorder")

    project = world.project()
    assert str(site) in (project.store / "launcher").read_text()
    claude.run(project, "Work", *WORK)
    assert "total → shop/pricing.py:1" in project.cli("report", "HEAD").stdout

    venv.rename(world.folder / "gone")
    claude.model.requests.clear()
    claude.run(project, "Go on", WORK[0], bash("echo more >> x.py; git commit -qam more"))
    assert "Defined in shop/pricing.py:1:5" in claude.model.heard()
    assert project.git("log", "-1", "--format=%s") == "more"
    assert project.run("git", "commit", "-q", "--amend", "-m", "quiet").stderr == ""


def test_the_team_file_gets_every_shared_key_so_a_teammates_server_is_confined(project):
    project.configure(
        "symbols = false\nmcp = true\nredact = ['ACME']\n"
        "[[servers]]\nname = 'own'\ncommand = ['own']\nextensions = {'.own' = 'own'}\n"
        "reads = ['own.toml']\nharmless_keys = ['style']\nruns_tsserver = true\n"
        "dialect = {ready_on_status = true}\n"
    )

    project.cli("init", "--team")

    team, own = team_settings(project.root), Store(project.store).local_settings()
    assert team.servers == own.servers and team.servers[0].is_confined
    assert (team.symbols, team.mcp, team.redact) == (False, True, [])


def test_a_server_with_our_name_in_its_path_is_a_rival_and_outlives_uninstall(world):
    world.script("qwen", "echo 0.24.4")
    project = world.project(init=False)
    own = {"command": "/srv/lsp-recorder/agents/pylsp", "extensionToLanguage": {".py": "python"}}
    project.write(".lsp.json", json.dumps({"own": own}))

    assert "the server 'own' takes files past the recorder" in project.cli("init").stdout

    project.cli("uninstall")
    assert json.loads(project.read(".lsp.json")) == {"own": own}
