"""A run of lookups on a real pyright, in a real package, with and without the proxy."""

import random
import re
import statistics
import time
from collections import deque
from pathlib import Path

import rich

from tests.bench.measure import row
from tests.bench.relay import wait_for_decoders
from tests.support.wire import PYRIGHT, Client

ROUNDS, SYMBOLS = 12, 40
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
    """The wait for the server's start, and for each answer."""
    began, opened = time.perf_counter(), set()
    with Client(project, PYRIGHT, **how) as client:
        client.wait(lambda message: "source files" in str(message))
        waits = [time.perf_counter() - began]
        for op, path, line, character in lookups(files):
            time.sleep(PAUSE)
            began = time.perf_counter()
            if path not in opened:
                opened.add(path)
                client.open(path)
            client.ask(op, path, line, character)
            waits.append(time.perf_counter() - began)
    wait_for_decoders(project)
    return waits


def run(world):
    world.offer("pyright-langserver")
    files = {
        f"rich/{path.name}": path.read_text() for path in Path(rich.__file__).parent.glob("*.py")
    }
    project = world.project(files=files)
    proxy = [project.store / "launcher", "proxy", "--"]
    launchers = {"direct": [], "ours": proxy, "control": []}
    runs, order = {name: [] for name in launchers}, deque(launchers)
    for _ in range(ROUNDS):
        order.rotate()
        for name in order:
            runs[name].append(one_run(project, files, through=launchers[name]))
    # Whole runs differ by far more than the target allows, so each wait gets its own median.
    direct, ours, control = (
        sum(map(statistics.median, zip(*each, strict=True))) for each in runs.values()
    )
    count = len(list(lookups(files)))
    recorded = project.json("sessions", "-n", "1")["sessions"][0]["totals"]["lookups"]
    assert recorded == count, "some lookups were not recorded"
    row(f"{count} lookups on pyright / direct", ours, direct, 1.02, "s")
    row("  the noise: direct again / direct", control, direct, None, "s")
