"""Sets the Python servers that pip can install against each other, on the seeds of `callers`.

Truth is pyright's list of broken calls, which favours basedpyright.
"""

import subprocess
import sys

from lsp_recorder.capture.programs import worker_command
from lsp_recorder.pruning.prune import size_of
from lsp_recorder.record.symbol_queue import enqueue
from lsp_recorder.record.workspace import Workspace
from tests.bench import callers
from tests.bench.measure import adopt_orphans, cpu_time
from tests.support.world import Project

SERVERS = ("ty", "basedpyright")


def install(world, name):
    folder = world.folder / f"only-{name}"
    scratch = Project(world, world.folder)
    scratch.run(sys.executable, "-m", "venv", "--without-pip", folder)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "-q", name]
    subprocess.run(pip, check=True, capture_output=True)
    print(f"{name}: {size_of(folder / 'lib') / 1e6 + size_of(folder / 'bin' / name) / 1e6:.0f} MB")
    return folder / "bin"


def measure(project, chosen, truth):
    numbers = {(path, found.at[0]): number for number, (path, found) in enumerate(chosen)}
    enqueue(Workspace.at(project.root), [project.head()])
    job = cpu_time(lambda: project.run(*worker_command("symbols", str(project.store))))
    listed = {
        (numbers.get((symbol["at"]["path"], symbol["at"]["line"])), use["path"], use["line"])
        for symbol in project.report("HEAD")["process"]["symbols"]
        for use in symbol["uses"]
    }

    reviews = []
    review = cpu_time(lambda: reviews.append(project.json("review", timeout=900)))
    reviewed = {
        (numbers[symbol["path"], symbol["line"]], caller["path"], caller["line"])
        for symbol in reviews[0]["symbols"]
        for caller in symbol["callers"]
    }

    calls = sum(call[4] for call in truth)
    for what, places, seconds in (("symbols", listed, job), ("review", reviewed, review)):
        found = calls - len(callers.score(places, truth)[0])
        print(f"  {what:8} finds {found} of {calls} broken calls, in {seconds:.1f} s of CPU")


def run(world):
    adopt_orphans()
    world.offer("pyright")
    folders = {name: install(world, name) for name in SERVERS}
    path = world.env["PATH"]
    for package in ("click", "rich"):
        project = callers.fetch(world, package)
        chosen = callers.seed(project, callers.PACKAGES[package][1])
        truth, seconds = callers.broken_calls(project, package)
        print(f"{package}: one run of pyright takes {seconds:.1f} s")

        (project.store / "settings.toml").write_text("")
        for name, folder in folders.items():
            print(f"{package} with {name}")
            world.env["PATH"] = f"{folder}:{path}"
            measure(project, chosen, truth)
