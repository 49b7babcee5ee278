"""A task's commands run the task's code, wherever the environment points."""

import subprocess
import sys

import pytest

from tests.support.tasks import FILES, FIX, new_task, started, state

LIBRARY = {
    "src/shop/__init__.py": "CAP = 10\n",
    "src/shop/old.py": "",
    ".gitignore": ".venv\n__pycache__\n",
}
FINDER = """
import importlib.util, sys

class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name == "shop":
            return importlib.util.spec_from_file_location(name, "{root}/src/shop/__init__.py")

sys.meta_path.append(Finder)
"""
ASSERT_CAP = "python -c 'import shop, library; assert shop.CAP == 10'"


def install_editable(project, way):
    """In the two ways that installers do it, or as people do by hand. Gives the variables."""
    subprocess.run(
        [sys.executable, "-m", "venv", "--without-pip", project.root / ".venv"], check=True
    )
    [site] = project.root.glob(".venv/lib/*/site-packages")
    (site / "library.py").touch()
    env = {"PATH": f"{project.root}/.venv/bin:{project.world.env['PATH']}"}
    if way == "folder":
        (site / "shop.pth").write_text(f"{project.root}/src\n")
    elif way == "finder":
        (site / "shop_finder.py").write_text(FINDER.format(root=project.root))
        (site / "shop.pth").write_text("import shop_finder\n")
    else:
        env["PYTHONPATH"] = f"{project.root}/src"
    return env


@pytest.mark.parametrize("way", ["folder", "finder", "PYTHONPATH"])
@pytest.mark.matrix
def test_an_editable_install_leads_into_the_task(world, way):
    project = world.project(files=LIBRARY)
    env = install_editable(project, way)
    project.cli("task", "new", "cap", "--acceptance", ASSERT_CAP)
    project.cli("task", "start", "cap")
    worktree = project.at("../shop-tasks/cap")
    project.cli("task", "check", "cap", env=env)

    worktree.sh("echo 'CAP = 0' > src/shop/__init__.py && git commit -qam broken")
    assert "exited 1" in project.cli("task", "check", "cap", env=env, status=1).stdout
    worktree.write("uncommitted.txt", "The gates now run in a fresh clone.\n")
    assert "exited 1" in project.cli("task", "check", "cap", env=env, status=1).stdout

    worktree.sh("git rm -q src/shop/old.py")
    agent = ["python", "-c", "import shop; print(shop.CAP); import shop.old"]
    done = project.cli("task", "start", "cap", "--", *agent, env=env, status=1)
    assert "\n0\n" in f"\n{done.stdout}" and "No module named 'shop.old'" in done.stderr


@pytest.mark.parametrize(("link_from", "status"), [("../../shop", 1), ("own", 0)])
def test_a_workspace_link_into_another_checkout_fails_the_gate(world, link_from, status):
    files = {
        "package.json": "{}",
        "cart/index.js": "exports.cap = 10\n",
        ".gitignore": "node_modules\n",
    }
    project = world.project(files=files)
    linking = "mkdir -p node_modules/@shop && ln -s ../../cart node_modules/@shop/cart"
    project.sh(linking)
    setup = linking if link_from == "own" else f"ln -s {link_from}/node_modules"
    worktree = started(project, "--setup", setup, acceptance="node -e \"require('@shop/cart')\"")

    said = worktree.cli("task", "check", status=status).stdout
    assert ("node_modules/@shop/cart leads into the checkout shop" in said) == bool(status)


def test_setup_prepares_each_checkout_once_and_the_goal_is_told(project):
    setup = "mkdir -p build && echo once >> build/ready && test -z $BREAK"
    worktree = new_task(
        project, "--goal", "Cap the cart", "--setup", setup, acceptance="test -e build/ready"
    )
    failed = project.cli("task", "start", "cap", env={"BREAK": "1"}, status=2)
    assert "setup command" in failed.stderr and "exited 1" in failed.stderr

    project.cli("task", "start", "cap")
    told = project.cli("task", "start", "cap", "--", "echo", "{brief}").stdout
    assert "The goal:\n- Cap the cart" in told
    assert worktree.read("build/ready") == "once\n" * 2

    worktree.sh(FIX)
    worktree.write("uncommitted.txt", "The gates now run in a fresh clone.\n")
    worktree.cli("task", "check")
    assert "goal: Cap the cart" in worktree.read(f"{FILES}/review.md")
    assert "Cap the cart" in project.cli("report", "cap").stdout

    assert "00-setup.log" in worktree.cli("task", "check", env={"BREAK": "1"}, status=1).stdout
    assert state(project)["status"] == "running"
