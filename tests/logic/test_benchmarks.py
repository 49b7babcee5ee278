"""CI runs no benchmark, so a move in the source could break one unnoticed."""

import pkgutil
from importlib import import_module

import pytest

from tests import bench

# `__main__` runs on import, and `secrets` needs a package that only `make bench` installs.
LEFT_OUT = {"__main__", "secrets"}
NAMES = [each.name for each in pkgutil.iter_modules(bench.__path__) if each.name not in LEFT_OUT]


@pytest.mark.parametrize("name", NAMES)
def test_a_benchmark_can_be_loaded(name):
    assert import_module(f"tests.bench.{name}").__doc__
