"""A run of lookups on a real pyright, in a real package, with and without the proxy."""

import random
import re
import statistics
import time
from pathlib import Path

import rich

from tests.bench.measure import row
from tests.bench.relay import wait_for_decoders
from tests.support.wire import PYRIGHT, Client

PAIRS, SYMBOLS = 6, 40
PAUSE = 0.1  # between lookups; a model takes much longer


def lookups(files):
    chance = random.Random(1)
    for path in chance.choices(sorted(files), k=SYMBOLS):
        defined = [
            (n, row.index("def ") + 4)
            for n, row in enumerate(files[path].split("\n"))
            if re.match(r" *def [a-z]", row)
        ]
        if defined:
            place = chance.choice(defined)
            yield from ((op, path, *place) for op in ("definition", "hover", "references"))


def one_run(project, files, **how):
    """The time spent waiting for answers, from the server's start on."""
    began, opened = time.perf_counter(), set()
    with Client(project, PYRIGHT, **how) as client:
        client.wait(lambda message: "source files" in str(message))
        waited = time.perf_counter() - began
        for op, path, line, character in lookups(files):
            time.sleep(PAUSE)
            began = time.perf_counter()
            if path not in opened:
                opened.add(path)
                client.open(path)
            client.ask(op, path, line, character)
            waited += time.perf_counter() - began
    wait_for_decoders(project)
    return waited


def run(world):
    world.offer("pyright-langserver")
    files = {
        f"rich/{path.name}": path.read_text() for path in Path(rich.__file__).parent.glob("*.py")
    }
    project = world.project(files=files)
    launchers = {"direct": [], "ours": [project.store / "launcher", "proxy", "--"]}
    times = {name: [] for name in launchers}
    for number in range(PAIRS):
        for name in sorted(launchers, reverse=number % 2):
            times[name].append(one_run(project, files, through=launchers[name]))
    count = project.json("sessions", "-n", "1")["sessions"][0]["totals"]["lookups"]
    direct, ours = map(statistics.median, times.values())
    row(f"{count} lookups on pyright / direct", ours, direct, 1.02, "s")
    for name, each in times.items():
        print(f"  {name}: {min(each):.2f} to {max(each):.2f} s")
