"""One scenario, from `init` to a teammate's review, on each kind of machine."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.player import Player
from tests.support.toolchains import FOLDER, PYTHONS
from tests.support.wire import PUPPET, Client
from tests.support.world import (
    ROOT,
    SHOP,
    eventually,
    helper_of,
    is_running,
    places,
    prompts,
    steps,
)

pytestmark = pytest.mark.matrix
COMPOSED, DECOMPOSED = "shop/caf\u00e9.py", "shop/cafe\u0301.py"


def whole_scenario(world, folder="shop", pricing="shop/pricing.py", accented=COMPOSED):
    """The agent's spellings of two files can be given."""
    world.symbols = True
    files = {**SHOP, COMPOSED: "CUPS = 1\n", "shop/pricing.py": "\n\n\n" + SHOP["shop/pricing.py"]}
    project, remote = world.project(folder, files), world.bare()
    project.sh(f"git remote add origin {remote.root} && git push -qu origin main")
    project.git("checkout", "-qb", "tax")

    agent = Player(project, "Charge tax")
    agent.read(pricing)
    with Client(project, PUPPET):
        agent.edit(pricing, "list[int])", "list[int], tax: int)")
    agent.edit(accented, "1", "2")
    agent.commit("Tax")
    agent.stop()
    project.wait_for_symbols()  # in the background
    eventually(lambda: not helper_of(project, "proxy"))

    project.sh(
        "git checkout -q main && sed -i '1i # cents' shop/pricing.py && git commit -qam Cents"
    )
    project.sh("git checkout -q tax && git rebase -q main && git push -q origin main tax")
    assert "Charge tax" in project.note()
    project.cli("sync")
    assert project.json("status")["missed"] == []
    assert project.json("doctor")["ok"]

    teammate = world.clone(remote.root, "teammate", "--branch", "tax")
    teammate.cli("sync", "--fetch")
    report = teammate.report("HEAD")
    assert (prompts(report), report["gaps"], report["unexplained_files"]) == (
        ["Charge tax"],
        [],
        [],
    )
    edits = [edit for step in steps(report, "tool") for edit in step["edits"]]
    assert places(edits, "commit_lines") == [(COMPOSED, [[1, 1]]), ("shop/pricing.py", [[5, 5]])]
    assert report["process"]["files_read"] == ["shop/pricing.py"]
    assert "total" in [symbol["name"] for symbol in report["process"]["symbols"]]
    unseen = [f for f in teammate.json("review")["findings"] if f["kind"] == "unseen-caller"]
    assert places(unseen) == [("shop/cart.py", 5)]


@pytest.mark.parametrize(
    ("git", "hash", "refs"),
    [
        ("oldest", "sha1", "files"),
        ("newest", "sha256", "reftable"),
        pytest.param("oldest", "sha256", "files", marks=pytest.mark.rare),
        pytest.param("newest", "sha1", "files", marks=pytest.mark.rare),
        pytest.param("newest", "sha1", "reftable", marks=pytest.mark.rare),
        pytest.param("newest", "sha256", "files", marks=pytest.mark.rare),
    ],
)
def test_with_each_git(world, use_git, git, hash, refs):
    use_git(git)
    world.env |= {"GIT_DEFAULT_HASH": hash, "GIT_DEFAULT_REF_FORMAT": refs}
    whole_scenario(world)


@pytest.mark.rare
@pytest.mark.parametrize("python", PYTHONS)
def test_with_each_python_of_conda_forge(world, python):
    (world.bin / "lsp-recorder").unlink()
    (world.bin / "lsp-recorder").symlink_to(FOLDER / python / "bin/lsp-recorder")
    whole_scenario(world)


@pytest.mark.skipif(sys.platform != "linux", reason="it imitates macOS on Linux")
def test_with_the_poll_and_killpg_of_macos(world):
    library = world.folder / "macos.so"
    source = Path(__file__).with_name("macos.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
    world.env["LD_PRELOAD"] = str(library)
    world.forks = False
    world.start_for_real()
    whole_scenario(world)

    project = world.project("other")
    with Client(project, PUPPET) as client:
        relay = eventually(lambda: helper_of(project, "proxy"))
        client.process.kill()
        client.process.wait()
        eventually(lambda: not is_running(relay.pid), seconds=10)


@pytest.mark.rare
def test_on_a_disk_that_ignores_case_and_accents(world):
    backing, mount = world.folder / "backing", world.folder / "mount"
    backing.mkdir()
    mount.mkdir()
    command = [sys.executable, "-m", "tests.support.caseless_disk", backing, mount]
    env = {**os.environ, "FUSE_LIBRARY_PATH": str(FOLDER / "fuse/lib/libfuse3.so")}
    with subprocess.Popen(command, cwd=ROOT, env=env) as disk:
        try:
            eventually(lambda: disk.poll() is not None or mount.is_mount())
            assert mount.is_mount(), "this needs the right to mount a FUSE file system"
            whole_scenario(world, "mount/shop", "Shop/Pricing.py", DECOMPOSED)
        finally:
            disk.terminate()
