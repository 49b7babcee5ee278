"""Timing, and the table that every benchmark prints into."""

import ctypes
import os
import resource
import statistics
import subprocess
import sys
import time
from contextlib import suppress

_PR_SET_CHILD_SUBREAPER = 36


def row(what, measured, baseline, target, unit="ms"):
    scale = {"ms": 1e3, "µs": 1e6, "s": 1, "MB": 1e-6, "kB": 1e-3}[unit]
    ratio = measured / baseline
    verdict = (
        "" if target is None else f"target {target:g}× {'ok' if ratio <= target else 'MISSED'}"
    )
    print(
        f"{what:62}{measured * scale:9.1f} /{baseline * scale:8.1f} {unit:3}{ratio:6.2f}×  {verdict}",
        flush=True,
    )


def timed(action):
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def in_turns(rounds, **contenders):
    """The median of each contender's own figure. They take turns, so load hits all alike."""
    figures = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, measure in contenders.items():
            figures[name].append(measure())
    return {name: statistics.median(values) for name, values in figures.items()}


def run_time(project, *command, stdin=b"", env=None):
    options = {"cwd": project.root, "env": {**project.world.env, **(env or {})}, "input": stdin}
    return timed(lambda: subprocess.run(command, stdout=subprocess.PIPE, check=True, **options))


def python_start(project):
    return run_time(project, sys.executable, "-c", "pass")


def adopt_orphans():
    """Detached workers and a server's own children become ours, so that their time is counted."""
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)


def reap():
    with suppress(ChildProcessError):
        while True:
            os.wait()


def cpu_time(action):
    def used():
        reap()
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    action()
    return used() - before
