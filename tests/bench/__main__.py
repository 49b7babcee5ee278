"""Runs the benchmarks: all of them, or those that are named."""

import sys
import tempfile
from importlib import import_module

from tests.support.world import World

BENCHMARKS = (
    "relay",
    "pyright",
    "memory",
    "hooks",
    "session",
    "large",
    "patterns",
    "history",
    "importing",
    "insights",
    "cochange",
    "callers",
    "commits",
    "mcp",
    "editor",
    "python_servers",
    "real",
    "reasons",
    "secrets",
)

for name in sys.argv[1:] or BENCHMARKS:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        import_module(f"tests.bench.{name}").run(World(folder, forks=False))
