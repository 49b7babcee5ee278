"""Every input that once crashed a target, and the inputs that the fuzzer starts from."""

from pathlib import Path

import pytest

from tests.fuzz.targets import SEEDS, Targets


@pytest.mark.parametrize("name", SEEDS)
def test_no_known_input_crashes(world, monkeypatch, name):
    for variable in ("HOME", "COPILOT_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(variable, str(world.home))
    target = getattr(Targets(world.project(init=False).root), name)
    crashes = sorted(Path(__file__).with_name("crashes").glob(f"{name}-*"))
    for data in [*SEEDS[name], *map(Path.read_bytes, crashes)]:
        target(data)
