"""What a commit and a report cost after a long session, and how large its notes are."""

import json
import os
import random
import shutil
import subprocess
import sys
import time
import zlib
from unittest.mock import patch

from lsp_recorder.capture.agent_hook import on_agent_hook
from tests.bench.measure import in_turns, python_start, row, run_time
from tests.support.history import add_history
from tests.support.player import Player
from tests.support.wire import PUPPET, Client, span
from tests.support.world import eventually

CALLS, FILES, LINES = 500, 60, 200
DENSE, PLAIN = "rrerlbrelb", "rrerbrrebr"  # only the first has a server, and searches
ONE_MODEL = "import os, pydantic\nclass A(pydantic.BaseModel): a: int\nos._exit(0)"
MODULES = {
    f"app/m{n}.py": "".join(f"value_{n}_{line} = compute({line})\n" for line in range(LINES))
    for n in range(FILES)
}


class QuickPlayer(Player):
    """Runs the hook in this process. Thousands of starts of Python would measure nothing."""

    def hook(self, event, **fields):
        payload = {"session_id": self.id, "cwd": str(self.cwd.root), "hook_event_name": event}
        with patch.dict(os.environ, self.project.world.env | self.env, clear=True):
            on_agent_hook(
                "claude-code",
                json.dumps(payload | self.child | fields).encode(),
                str(self.project.store),
            )


def work(project, calls, mix=DENSE, before_call=lambda *_: None):
    """One turn, of reads, edits, bash commands and lookups in this order."""
    chance, agent = random.Random(1), QuickPlayer(project)
    with Client(project, PUPPET) as client:
        for path in MODULES:
            client.open(path)
        for number in range(calls):
            path, line = chance.choice(list(MODULES)), chance.randrange(LINES - 40)
            kind = mix[number % 10]
            before_call(agent, number, path)
            if kind == "r":
                agent.read(path, line + 1, 40)
            elif kind == "e":
                agent.edit(path, f"compute({line})\n", f"compute({line})\nmore_{number} = {line}\n")
                if mix == PLAIN:
                    continue
                client.change(path, {"text": project.read(path)})
                client.publish(path, *[(line, f"more_{number} is unused")] * (number % 20 == 2))
            elif kind == "b":
                agent.bash(
                    f"grep -n 'value_.*_{line} ' app/m1*.py"
                    if number % 20 == 5
                    else f"sed -n 1,30p {path}"
                )
            else:
                others = chance.sample(list(MODULES), 4)
                with agent.call(
                    "LSP", operation="findReferences", filePath=path, line=line + 1, character=1
                ) as result:
                    places = [
                        {"uri": client.uri(other), "range": span(line, 0)} for other in others
                    ]
                    client.ask("references", path, line, 0, result=places)
                    text = "".join(f"{other}:\n  Line {line + 1}:1\n" for other in others)
                    result["tool_response"] = {"result": text, "resultCount": 4}
    eventually(lambda: not list(project.store.glob("spool/*")), 900)
    time.sleep(5)  # a model takes longer than this to decide on the commit
    project.git("add", "-A")


def peak(project, *command):
    """The time, and the largest memory of any process that it waited for."""
    script = (
        "import resource, subprocess, sys, time; began = time.perf_counter(); "
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
        "print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    seconds, kilobytes = project.run(
        sys.executable, "-c", script, *command, timeout=3600
    ).stdout.split()
    return float(seconds), int(kilobytes) * 1024


def commit_again(project, *options):
    """From the same state each time."""
    git_dir, saved = project.root / ".git", project.root.with_suffix(".saved")
    if not saved.exists():
        shutil.copytree(git_dir, saved)
    shutil.rmtree(git_dir)
    shutil.copytree(saved, git_dir)
    project.git("status")
    subprocess.run("sync", check=True)
    return peak(project, "git", *options, "commit", "-qm", "Work")


def with_old_sessions(project):
    """Each has a commit with a note, and a tenth of them also left work behind."""
    add_history(project, [{"files": [f"old/{n}.py"], "entry": {}} for n in range(500)])
    for number in range(500):
        agent = QuickPlayer(project)
        agent.read(f"old/{number}.py")
        if number % 10 == 0:
            agent.write(f"left{number}.py", "x = 1\n")
    project.cli("status")
    project.sh("rm left*.py")


def idle_commit(project, label=""):
    def commit(*options):
        project.write("by_hand.txt", f"{time.time()}\n")
        project.git("add", "by_hand.txt")
        return run_time(project, "git", *options, "commit", "-qm", "Work")

    times = in_turns(
        60,
        python=lambda: python_start(project),
        ours=commit,
        bare=lambda: commit("-c", "core.hooksPath=/dev/null"),
    )
    row(
        f"Added to a commit with no agent's work{label} / a start",
        times["ours"] - times["bare"],
        times["python"],
        1,
    )


def run(world):
    idle_commit(world.project("idle"))
    projects = {name: world.project(name, MODULES) for name in ("dense", "aged", "plain")}
    short, long = projects["dense"], world.project("long", MODULES)
    with_old_sessions(projects["aged"])
    idle_commit(projects["aged"], ", 500 old sessions")
    for name, project in projects.items():
        work(project, CALLS, PLAIN if name == "plain" else DENSE)
    times = in_turns(
        9,
        python=lambda: sorted(python_start(short) for _ in range(5))[2],
        pydantic=lambda: run_time(short, sys.executable, "-c", ONE_MODEL),
        bare=lambda: commit_again(short, "-c", "core.hooksPath=/dev/null")[0],
        **{name: lambda p=project: commit_again(p)[0] for name, project in projects.items()},
    )
    for name in projects:
        row(
            f"Added to a commit after {CALLS} calls, {name} / a start",
            times[name] - times["bare"],
            times["python"],
            30,
        )
    row("  the floor: Python with one pydantic model", times["pydantic"], times["python"], None)
    for name in ("dense", "plain"):
        project = projects[name]
        assert project.report("HEAD")["process"]["totals"]["tool_calls"] == CALLS
        summary, steps = (
            project.note(ref=ref).encode() for ref in ("lsp-recorder", "lsp-recorder-process")
        )
        row(f"The summary note, {name} / its limit", len(summary), 4e3, 1, "kB")
        row(f"The steps note, {name} / its calls", len(steps), CALLS, None, "kB")
        row("  compressed, as git stores it", len(zlib.compress(steps)), len(steps), None, "kB")

    work(long, 10 * CALLS)
    for what, measure in (
        ("Attach", commit_again),
        ("Report", lambda p: peak(p, "lsp-recorder", "report", "HEAD")),
    ):
        few, many = (min(measure(project) for _ in range(3)) for project in (short, long))
        row(f"{what}, ten times the session", many[0], few[0], 12, "s")
        row(f"{what}, ten times the session: memory", many[1], few[1], 12, "MB")
