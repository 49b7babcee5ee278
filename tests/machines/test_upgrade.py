"""The first release is installed and used, and then upgraded in place, with no `init` after it."""

import shutil

from tests.support.claude import bash, lsp
from tests.support.player import Player
from tests.support.released import on_released
from tests.support.tasks import FIX, started, state
from tests.support.world import ROOT, files_under, prompts, steps


def test_everything_opens_and_the_old_hooks_go_on_recording(world, claude):
    world.offer("pyright-langserver")
    project = on_released(world.project(init=False))
    project.cli("init", "--trailers")
    claude.run(project, "Before", bash("echo 'a = 1' > a.py && git add -A && git commit -qm a"))
    before = project.report("HEAD")
    Player(project, "Waiting").write("b.py", "b = 1\n")
    worktree = started(project)
    Player(worktree, "In the task").write("shop/cap.py", "CAP = 1\n")
    hooks = files_under(project.root / ".git/hooks"), (project.store / "launcher").read_bytes()

    [package] = world.folder.glob("released-*/lib/*/site-packages/lsp_recorder")
    shutil.rmtree(package)
    shutil.copytree(ROOT / "lsp_recorder", package)
    project.configure(f"symbols = false\n{(project.store / 'settings.toml').read_text()}")

    after = project.report("HEAD")
    assert "symbols" in after["process"] and "symbols" not in before["process"]
    assert [s["id"] for s in after["process"]["steps"]] == [
        s["id"] for s in before["process"]["steps"]
    ]
    assert prompts(project.report(project.commit("b", "b.py"))) == ["Waiting"]

    worktree.sh(f"git add shop && {FIX}")
    project.cli("task", "check", "cap")
    assert state(project)["status"] == "needs-review"
    assert prompts(project.report("cap")) == ["In the task"]

    edit = bash("echo 'c = 1' > c.py && git add c.py && git commit -qm c")
    claude.run(project, "After", lsp("goToDefinition", "shop/cart.py", 5, 16), edit)
    report = project.report("HEAD")
    assert (prompts(report), steps(report, "lookup")[0]["source"]) == (["After"], "both")
    assert "Session-Duration" in project.git("log", "-1")
    assert project.json("doctor")["ok"]
    assert hooks == (
        files_under(project.root / ".git/hooks"),
        (project.store / "launcher").read_bytes(),
    )
