import pytest


@pytest.fixture
def world(world):
    world.symbols = True
    return world
