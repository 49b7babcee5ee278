"""SIGKILL at random points. `make kills` runs many more than `make test`."""

import json
import os
import random
import shutil
import signal
import sys
import time
from pathlib import Path

import pytest

from tests.support.player import Player
from tests.support.wire import PUPPET, Client, span
from tests.support.world import eventually, helper_of, is_running, prompts, session_ids, steps

seeds = pytest.mark.parametrize("seed", range(int(os.environ.get("KILLS", 15)) // 5))


def killed_somewhere(project, seed, *arguments, **options):
    """Run it once to count its effects, put everything back, and kill it at one of them."""
    tally, saved = project.world.folder / "effects", project.world.folder / "saved"
    command = [sys.executable, Path(__file__).with_name("killed.py")]
    places = [project.root / ".git", *project.world.folder.glob("*.git")]
    for place in places:
        shutil.copytree(place, saved / place.name)
    project.run(*command, 0, tally, *arguments, **options)
    for place in places:
        shutil.rmtree(place)
        shutil.copytree(saved / place.name, place)
    point = random.Random(seed).randint(1, tally.stat().st_size)
    project.run(*command, point, tally, *arguments, status=-signal.SIGKILL, **options)
    return point


def is_healthy(project):
    status = project.json("status")
    return status["recording"] and not status["missed"] and not project.git("fsck", "--no-dangling")


@seeds
def test_a_hook(project, seed):
    agent = Player(project, "First")
    agent.write("a.py", "a = 1\n")
    call = {"tool_name": "Bash", "tool_input": {"command": "./make b.py"}, "tool_use_id": "cut"}
    agent.hook("PreToolUse", **call)
    project.write("b.py", "b = 2\n")
    payload = {"session_id": agent.id, "cwd": str(project.root), "hook_event_name": "PostToolUse"}
    killed_somewhere(
        project, seed, "hook", "claude-code", stdin=json.dumps(payload | call), env=agent.env
    )
    agent.write("c.py", "c = 3\n")
    agent.commit()

    report = project.report("HEAD")
    first, cut, last, _ = steps(report, "tool")
    assert [[edit["path"] for edit in step["edits"]] for step in (first, last)] == [
        ["a.py"],
        ["c.py"],
    ]
    assert [edit["path"] for edit in cut["edits"]] == ["b.py"] or "a hook was cut short" in report[
        "gaps"
    ][0]
    assert is_healthy(project)


@seeds
def test_attach(project, seed):
    agents = [Player(project, f"Task {n}") for n in range(2)]
    for number, agent in enumerate(agents):
        agent.read("shop/cart.py")
        agent.write(f"{number}.py", f"x = {number}\n")
    project.sh("git add -A && git -c core.hooksPath=/dev/null commit -qm Work")
    killed_somewhere(project, seed, "attach")
    project.cli("attach")

    report = project.report("HEAD")
    assert (session_ids(report), prompts(report), report["gaps"]) == (
        [a.id for a in agents],
        ["Task 0", "Task 1"],
        [],
    )
    assert [(s["tool"], len(s["edits"])) for s in steps(report, "tool")] == [
        ("Read", 0),
        ("Write", 1),
    ] * 2
    assert [s["commits"] for s in project.json("sessions")["sessions"]] == [[project.head()]] * 2
    assert project.json("status")["waiting"] == [] and is_healthy(project)


@seeds
@pytest.mark.matrix
def test_sync(world, project, seed):
    project.git("remote", "add", "origin", world.bare().root)
    Player(project, "Ours").write("a.py", "a = 1\n")
    project.commit()
    project.git("push", "-q", "origin", "main")
    other = world.clone("remote.git", "other")
    other.cli("init")
    Player(other, "Theirs").write("b.py", "b = 1\n")
    other.commit()
    other.sh("git push -q && lsp-recorder sync")
    project.git("pull", "-q", "origin", "main")
    killed_somewhere(project, seed, "sync")
    for clone in (project, other):
        clone.cli("sync")
        report = clone.report("HEAD~2..HEAD")
        assert (prompts(report), len(steps(report, "tool")), report["gaps"]) == (
            ["Ours", "Theirs"],
            2,
            [],
        )
    assert is_healthy(project)


@seeds
@pytest.mark.parametrize("victim", ["proxy", "decode"])
def test_the_relay_or_the_decoder(project, seed, victim):
    chance, asked = random.Random(seed), []
    project.write("long.py", "name = 1\n" * 100_000)

    def recorded():
        return [step["at"]["line"] for step in steps(project.report(), "lookup", status="answered")]

    def ask(seconds):
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            answer = [{"uri": client.uri("shop/cart.py"), "range": span(0, 0)}] * 20
            client.ask("references", "long.py", len(asked), 0, result=answer)
            asked.append(len(asked) + 1)
            time.sleep(0.005)

    with Client(project, PUPPET) as client:
        ask(0.1)
        eventually(lambda: list(project.store.glob("spool/*/checkpoint")))
        written = len(asked)
        eventually(lambda: len(recorded()) == written)
        target = helper_of(project, victim)
        ask(chance.uniform(0, 1))
        time.sleep(chance.uniform(0, 0.05))
        target.kill()
        if victim == "decode":
            ask(0.1)
        else:
            eventually(lambda: client.process.poll() is not None)  # no server is left behind
    eventually(lambda: not is_running(target.pid) and not helper_of(project, "proxy"))

    lines, gaps = recorded(), project.report()["gaps"]
    if victim == "decode":
        assert (lines, gaps) == (asked, [])
    else:
        assert lines == asked[: len(lines)] and len(lines) >= written
        assert any("cut short" in gap for gap in gaps)
    assert is_healthy(project) and not list(project.store.glob("spool/*"))


@pytest.mark.matrix
def test_the_locks_of_a_git_that_was_killed_need_no_hand(world, project):
    project.git("remote", "add", "origin", world.bare().root)
    for name in ("notes/lsp-recorder-process", "lsp-recorder/outgoing/lsp-recorder"):
        project.write(f".git/refs/{name}.lock", "")
    Player(project).write("a.py", "a = 1\n")
    project.commit()
    project.git("push", "-q", "origin", "main")
    assert project.json("sync")["sent"] == [project.head()]
