"""What differs between versions of git and of Python, and between systems."""

import os
import subprocess
import sys

import pytest

from lsp_recorder.capture import programs, spelling
from tests.support.sharing import work
from tests.support.toolchains import FOLDER
from tests.support.world import ROOT, SHOP, eventually, prompts

NEWEST = FOLDER / "git-newest/bin"


@pytest.mark.matrix
def test_with_reftable_a_record_follows_a_pick_a_reset_and_git_history(world, use_git):
    use_git("newest")
    world.env["GIT_DEFAULT_REF_FORMAT"] = "reftable"
    project = world.project()
    project.git("checkout", "-qb", "topic")
    work(project, "one")
    project.sh(
        "git checkout -q main && git commit -q --allow-empty -m other && git cherry-pick topic"
    )
    assert "Ask-one" in project.note()
    project.sh("git reset -q --soft HEAD~ && git commit -qm again")
    assert "Ask-one" in project.note()

    work(project, "two")
    project.git("history", "reword", "HEAD~", env={"GIT_EDITOR": "sed -i 1s/^/Reworded/"})
    assert [prompts(project.report(each)) for each in ("HEAD~", "HEAD")] == [
        ["Ask-one"],
        ["Ask-two"],
    ]


@pytest.mark.matrix
def test_hooks_from_gits_settings_do_not_fire_for_our_own_calls(world, use_git):
    use_git("newest")
    project, log = world.project(), world.folder / "refs"
    project.git("config", "hook.spy.event", "reference-transaction")
    project.git("config", "hook.spy.command", f"cat >> {log}; :")
    project.sh(f"git remote add origin {world.bare().root}")
    work(project, "one")
    project.sh("git push -q origin main && lsp-recorder sync")
    assert "refs/heads/main" in log.read_text() and "lsp-recorder" not in log.read_text()


def test_a_git_that_is_too_old_is_refused_by_name(world, project):
    real = (world.bin / "git").resolve()
    (world.bin / "git").unlink()
    world.script(
        "git", f'case "$*" in *" version") echo git version 2.30.2;; *) exec {real} "$@";; esac'
    )
    assert "git 2.30 is too old: lsp-recorder needs 2.34" in project.cli("init", status=2).stderr
    assert "needs 2.34" in project.cli("doctor", status=1).stdout


@pytest.mark.matrix
def test_init_says_how_to_install_git_lfs_afterwards(world):
    (world.bin / "git-lfs").symlink_to(NEWEST / "git-lfs")
    project = world.project(init=False)
    [advice] = [row for row in project.cli("init").stdout.split("\n") if "LFS" in row]
    assert "LFS" not in project.sh(advice.partition("run: ")[2]).stdout.partition("initialized")[2]
    project.configure("")
    work(project, "one")
    assert "Ask-one" in project.note() and "git lfs" in project.read(".git/hooks/post-commit")


def test_one_stray_file_makes_no_language_of_the_projects(world):
    files = {**SHOP, **{f"m{n}.py": "" for n in range(40)}, "fixture.go": "package fixture\n"}
    assert world.project(files=files).json("doctor")["ok"]


def test_windows_gets_one_line(project):
    start = (
        "import sys; sys.modules['fcntl'] = None; from lsp_recorder.__main__ import main; main()"
    )
    said = project.run(sys.executable, "-c", start, "init", status=2).stderr
    assert said.count("\n") == 1 and "WSL" in said


def test_background_work_starts_where_posix_spawn_has_no_setsid(project, monkeypatch):
    def as_in_condas_python(*_, **__):
        raise NotImplementedError

    monkeypatch.setattr(os, "posix_spawn", as_in_condas_python)
    monkeypatch.setattr(os, "environ", project.world.env)
    programs.start_work("rest", str(project.store))
    eventually((project.store / "pruned").exists)


def test_a_name_gets_the_spelling_that_its_folder_lists(tmp_path):
    (tmp_path / "Shop").mkdir()
    (tmp_path / "Shop/caf\u00e9.py").touch()
    assert spelling.as_listed(f"{tmp_path}/shop/CAFE\u0301.py") == f"{tmp_path}/Shop/caf\u00e9.py"
    assert spelling.as_listed(f"{tmp_path}/SHOP/New.py") == f"{tmp_path}/Shop/New.py"


@pytest.mark.matrix
def test_the_workflow_passes_actionlint():
    done = subprocess.run([NEWEST / "actionlint"], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
