import pytest


@pytest.fixture(autouse=True)
def _with_symbols(world):
    world.symbols = True
