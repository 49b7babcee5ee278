"""A run of lookups on a real pyright, in a real package, with and without the proxy."""

import random
import re
import statistics
import time
from itertools import islice, permutations
from pathlib import Path

import rich

from tests.bench.measure import row
from tests.bench.relay import wait_for_decoders
from tests.support.wire import PYRIGHT, Client

SYMBOLS, TURN = 40, 6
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


def waits(project, files, through):
    """The wait for the server's start, and for each answer."""
    began, opened = time.perf_counter(), set()
    with Client(project, PYRIGHT, through=through) as client:
        client.wait(lambda message: "source files" in str(message))
        yield time.perf_counter() - began
        for op, path, line, character in lookups(files):
            time.sleep(PAUSE)
            began = time.perf_counter()
            if path not in opened:
                opened.add(path)
                client.open(path)
            client.ask(op, path, line, character)
            yield time.perf_counter() - began


def one_round(project, files, launchers):
    """The servers are up at once and take turns, as the machine's speed drifts within a minute."""
    runs = {name: waits(project, files, through) for name, through in launchers}
    figures = {name: [] for name in runs}
    for _ in range(len(list(lookups(files))) // TURN + 2):
        for name, each in runs.items():
            figures[name] += islice(each, TURN)
    wait_for_decoders(project)
    return figures


def run(world):
    world.offer("pyright-langserver")
    files = {
        f"rich/{path.name}": path.read_text() for path in Path(rich.__file__).parent.glob("*.py")
    }
    project = world.project(files=files)
    launchers = {"direct": [], "ours": [project.store / "launcher", "proxy", "--"], "control": []}
    rounds = [one_round(project, files, each) for each in 2 * [*permutations(launchers.items())]]
    direct, ours, control = (
        [*map(statistics.median, zip(*(figures[name] for figures in rounds), strict=True))]
        for name in launchers
    )
    count = len(list(lookups(files)))
    recorded = project.json("sessions", "-n", "1")["sessions"][0]["totals"]["lookups"]
    assert recorded == count, "some lookups were not recorded"
    row(f"{count} lookups on pyright / direct", sum(ours), sum(direct), 1.02, "s")
    row("  the noise: direct again / direct", sum(control), sum(direct), None, "s")
    for what, part in (("while the decoder loads", slice(TURN)), ("afterwards", slice(TURN, None))):
        row(f"  {what}", sum(ours[part]), sum(direct[part]), None, "s")
