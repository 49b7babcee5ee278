"""A store that is really full, read-only or locked."""

import fcntl
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.player import Player
from tests.support.wire import PUPPET, Client
from tests.support.world import eventually, prompts


@pytest.fixture
def disk(world, project):
    """Moves the store to a small file system of its own, and runs commands where that is mounted."""
    if sys.platform != "linux":
        pytest.skip("only Linux has user namespaces")
    (mount := world.folder / "small").mkdir()
    command = ["unshare", "--map-root-user", "--mount", "sh"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as shell:

        def run(line):
            print(f"{line.format(mount)}; echo $?", file=shell.stdin, flush=True)
            return shell.stdout.readline().strip()

        assert run("mount -t tmpfs -o size=4m none {}") == "0", "this needs user namespaces"
        outside = Path(f"/proc/{shell.pid}/root{mount}/store")
        shutil.move(project.store, outside)
        project.store.symlink_to(outside)
        yield run


@pytest.mark.parametrize(
    ("harm", "cure", "cause"),
    [
        ("cat /dev/zero > {}/ballast 2>/dev/null", "rm {}/ballast", "No space left"),
        ("mount -o remount,ro,bind {}", "mount -o remount,rw,bind {}", "Read-only"),
    ],
)
@pytest.mark.matrix
def test_the_agent_and_git_work_on_and_status_says_what_was_missed(
    project, disk, harm, cure, cause
):
    agent = Player(project, "Before")
    agent.write("a.py", "a = 1\n")
    disk(harm)
    with Client(project, PUPPET) as client:
        assert client.ask("hover", "a.py", 0, 0, result={"contents": "a"}) == {"contents": "a"}
    assert agent.prompt("During") == ""
    assert agent.bash("echo 'b = 1' > b.py && git add -A && git commit -qm Work").returncode == 0
    assert agent.stop() == ""
    eventually(
        lambda: any("traffic was not recorded" in each for each in project.json("status")["missed"])
    )
    assert any(
        each.startswith("hook") and cause in each for each in project.json("status")["missed"]
    )
    broken = {link["link"] for link in project.json("doctor", status=1)["links"] if not link["ok"]}
    assert broken & {"store", "agent hooks"}
    for command in ("log", "report", "insights activity", "recall a"):
        project.cli(*command.split())

    disk(cure)
    agent.prompt("After")
    agent.write("c.py", "c = 1\n")
    agent.commit()
    assert "Before" in prompts(project.report("HEAD^"))
    assert "After" in prompts(project.report("HEAD"))


def test_a_locked_store_holds_up_neither_the_server_nor_a_hook(project):
    with (project.store / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        agent = Player(project)
        with Client(project, PUPPET) as client:
            client.ask("definition", "shop/cart.py", 0, 0)
        agent.write("a.py", "a = 1\n")
    project.commit()
    totals = project.report("HEAD")["process"]["totals"]
    assert (totals["tool_calls"], totals["files_written"]) == (1, 1)
